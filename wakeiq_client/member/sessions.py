"""`wakeiq sessions`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from wakeiq_client.member.acting import Actor, Definition, shown_time
from wakeiq_client.wording import clip, counted, one_line, printable


def _add_actions(parser: ArgumentParser) -> Iterable[ArgumentParser]:
    actions = parser.add_subparsers(dest="action", required=True)
    listing = actions.add_parser("list", help="the latest first")
    listing.add_argument("--project")
    listing.add_argument("--limit", type=int, default=20)
    actions.add_parser("show", help="print one").add_argument("name", metavar="id")
    actions.add_parser("share", help="let the workspace read yours").add_argument("name", metavar="project")
    actions.add_parser("unshare", help="make them private again").add_argument("name", metavar="project")
    actions.add_parser("erase", help="erase one for good").add_argument("name", metavar="id")
    return actions.choices.values()


def _run(act: Actor, options: Namespace) -> Iterable[str]:
    if options.action == "list":
        return _list(act, options.project, options.limit)
    if options.action == "show":
        return _show(act, options.name)
    if options.action == "erase":
        erased = act("DELETE /sessions/{session_id}", session_id=options.name)["erased"]
        return [f"Erased the session, with {counted(erased, 'turn')}."]
    done = act("POST /sessions/share", project=options.name, shared=options.action == "share")
    state = "shared" if done["shared"] else "private"
    return [f"Your sessions in {done['project']} are {state}: {done['sessions']} so far, and future ones."]


def _list(act: Actor, project: str | None, limit: int) -> Iterator[str]:
    found = act("GET /sessions", project=project, limit=limit)
    for one in found["sessions"]:
        ended = shown_time(act, one["ended_at"])
        columns = (one["id"], ended, one["project"], one["branch"], one["client"], clip(one["title"], 80))
        yield "\t".join(printable(one_line(column)) for column in columns)
    if found["next_cursor"]:
        print("There are older ones. Raise --limit, or give --project.", file=sys.stderr)


def _show(act: Actor, name: str) -> Iterator[str]:
    offset = 0
    while page := act("GET /sessions/{session_id}", session_id=name, offset=offset)["contexts"]:
        offset += len(page)
        for said in page:
            yield printable(f"{said['source']}, {shown_time(act, said['timestamp'])}:")
            yield from (f"  {printable(line)}" for line in said["content"].splitlines())
            yield ""


COMMAND = Definition("List, show, share or erase the conversations that WakeIQ has kept.", _add_actions, _run)
