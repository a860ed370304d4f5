"""`wakeiq review`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from wakeiq_client.member.acting import Actor, Definition, Misuse, as_asked, shown_time
from wakeiq_client.wording import clip, one_line

_LINE_CHARS = 300


def _add_actions(parser: ArgumentParser) -> Iterable[ArgumentParser]:
    actions = parser.add_subparsers(dest="action", required=True)
    listing = actions.add_parser("list", help="what waits, with each item's choices")
    listing.add_argument("--project")
    which = listing.add_mutually_exclusive_group()
    which.add_argument("--kind", help="such as flag, pair, proposal, bullets or alert")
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
    return actions.choices.values()


def _run(act: Actor, options: Namespace) -> list[str]:
    listing = _list_settled if getattr(options, "settled", False) else _list
    return as_asked(options, *{"list": listing, "settle": _settle, "undo": _undo}[options.action](act, options))


def _list(act: Actor, options: Namespace) -> tuple[dict, list[str]]:
    found = act("GET /review", project=options.project, kind=options.kind, limit=options.limit, cursor=options.cursor)
    lines = [line for entry in found["items"] for line in _described(entry)]
    return found, [*lines, _tally(found, "waiting")]


def _list_settled(act: Actor, options: Namespace) -> tuple[dict, list[str]]:
    found = act("GET /review/settled", project=options.project, limit=options.limit, cursor=options.cursor)
    lines = []
    for one in found["items"]:
        facts = f"{one['project']}, {one['settled_by']}, {shown_time(act, one['settled_at'])}"
        titles = [f"Earlier: {one['title']}", f"Later: {one['later_title']}"] if one["later_id"] else [one["title"]]
        lines += [f"{one['id']}  {one['outcome']}  ({facts})", *map(_indented, titles), ""]
    return found, [*lines, _tally(found, "settled")]


def _settle(act: Actor, options: Namespace) -> tuple[dict, list[str]]:
    if options.choice == "replace" and not options.text:
        raise Misuse("Say what holds now, in --text.")
    done = act("POST /review/{item_id}/settle", item_id=options.item_id, choice=options.choice, text=options.text)
    return done, [f"{done['outcome']} To take that back: wakeiq review undo {done['id']}"]


def _undo(act: Actor, options: Namespace) -> tuple[dict, list[str]]:
    done = act("POST /review/{item_id}/undo", item_id=options.item_id)
    state = f"It waits again, as {done['item']['id']}." if done["item"] else "It no longer needs review."
    return done, [f"Undone. {state}"]


def _described(entry: dict) -> list[str]:
    lines = [entry["title"]] if all(excerpt["text"] != entry["title"] for excerpt in entry["excerpts"]) else []
    if entry["reason"]:
        lines.append(entry["reason"])
    for excerpt in entry["excerpts"]:
        speaker = f" ({excerpt['said_by']})" if excerpt["said_by"] else ""
        lines.append(f"{excerpt['role']}{speaker}: {excerpt['text']}")
    if entry["more_excerpts"]:
        lines.append(f"And {entry['more_excerpts']:,} more.")
    lines.append(f"Choices: {', '.join(choice['name'] for choice in entry['choices'])}")
    return [f"{entry['id']}  {entry['label']}  ({entry['project']})", *map(_indented, lines), ""]


def _indented(text: str) -> str:
    return f"  {clip(one_line(text), _LINE_CHARS)}"


def _tally(found: dict, state: str) -> str:
    if not found["total"]:
        return f"Nothing is {state}."
    more = f" For more, add --cursor {found['next_cursor']}" if found["next_cursor"] else ""
    return f"{len(found['items']):,} of {found['total']:,} {state}.{more}"


COMMAND = Definition("List what waits for review, settle an item, or undo that.", _add_actions, _run)
