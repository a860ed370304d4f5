from typing import Any

from django.core.management.base import CommandParser

from brain.reviews import queue
from brain.reviews.operations.review import list_review, list_settled, settle_review_item, undo_review_item
from wakeiq.api.operations import Result
from wakeiq.api.replies import clip, one_line
from wakeiq.errors import Refused
from wakeiq.management import base
from wakeiq.management.acting import Actor, actor

_LINE_CHARS = 300


class Command(base.Command):
    help = "List what waits for review, settle an item, or undo that."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        listing = actions.add_parser("list", help="what waits, with each item's choices")
        listing.add_argument("--project")
        which = listing.add_mutually_exclusive_group()
        which.add_argument("--kind", choices=list(queue.LABELS))
        which.add_argument("--settled", action="store_true", help="what was settled instead, the latest first")
        listing.add_argument("--limit", type=int, default=20)
        listing.add_argument("--cursor", help="go on from an earlier list")
        settling = actions.add_parser("settle", help="settle one item")
        settling.add_argument("item_id", metavar="id")
        settling.add_argument("choice")
        settling.add_argument("--text", help="with the choice `replace`: what holds now")
        actions.add_parser("undo", help="take back how an item was settled").add_argument("item_id", metavar="id")
        for action in actions.choices.values():
            action.add_argument("--json", action="store_true", help="print the whole result as JSON")
            base.add_user_option(action)

    def handle(self, action: str, user: str | None, **options: Any) -> None:
        run = {"list": _list_settled if options.get("settled") else _list, "settle": _settle, "undo": _undo}[action]
        result, lines = run(actor(user), options)
        if options["json"]:
            self.stdout.write(result.model_dump_json())
        else:
            self.stdout.write("\n".join(map(base.printable, lines + result.notes)))


def _list(act: Actor, options: dict[str, Any]) -> tuple[Result, list[str]]:
    found = act(list_review, **{name: options[name] for name in ("project", "kind", "limit", "cursor")})
    lines = [line for entry in found.items for line in _described(entry)]
    return found, [*lines, _tally(len(found.items), found.total, "waiting", found.next_cursor)]


def _list_settled(act: Actor, options: dict[str, Any]) -> tuple[Result, list[str]]:
    found = act(list_settled, **{name: options[name] for name in ("project", "limit", "cursor")})
    lines = []
    for one in found.items:
        when = f"{one.settled_at.astimezone(act.zone):%Y-%m-%d %H:%M %Z}"
        titles = [f"Earlier: {one.title}", f"Later: {one.later_title}"] if one.later_id else [one.title]
        lines += [f"{one.id}  {one.outcome}  ({one.project}, {one.settled_by}, {when})", *map(_indented, titles), ""]
    return found, [*lines, _tally(len(found.items), found.total, "settled", found.next_cursor)]


def _settle(act: Actor, options: dict[str, Any]) -> tuple[Result, list[str]]:
    try:
        done = act(settle_review_item, **{name: options[name] for name in ("item_id", "choice", "text")})
    except Refused as error:
        if "text" in error.fields and not options["text"]:
            raise Refused("Say what holds now, in --text.") from None
        raise
    return done, [f"{done.outcome} To take that back: wakeiq review undo {done.id}"]


def _undo(act: Actor, options: dict[str, Any]) -> tuple[Result, list[str]]:
    done = act(undo_review_item, item_id=options["item_id"])
    return done, [f"Undone. It waits again, as {done.item.id}." if done.item else "Undone. It no longer needs review."]


def _described(entry: queue.Entry) -> list[str]:
    lines = [entry.title] if all(excerpt.text != entry.title for excerpt in entry.excerpts) else []
    if entry.reason:
        lines.append(entry.reason)
    lines += [f"{one.role}{f' ({one.said_by})' if one.said_by else ''}: {one.text}" for one in entry.excerpts]
    if entry.more_excerpts:
        lines.append(f"And {entry.more_excerpts:,} more.")
    lines.append(f"Choices: {', '.join(choice.name for choice in entry.choices)}")
    return [f"{entry.id}  {entry.label}  ({entry.project})", *map(_indented, lines), ""]


def _indented(text: str) -> str:
    return f"  {clip(one_line(text), _LINE_CHARS)}"


def _tally(shown: int, total: int, state: str, cursor: str | None) -> str:
    if not total:
        return f"Nothing is {state}."
    return f"{shown:,} of {total:,} {state}." + (f" For more, add --cursor {cursor}" if cursor else "")
