"""An agent's tools from a shell, for the repository at hand: `wakeiq search`, `save`, `brief` and the like."""

import argparse
import json
import os
import sys

from wakeiq_client import blame, limits, working_copy
from wakeiq_client.connection import Connection, for_a_command
from wakeiq_client.masking import mask
from wakeiq_client.member.acting import ThroughServer, as_asked
from wakeiq_client.private import without_private
from wakeiq_client.repository import Repository
from wakeiq_client.wording import one_line

_SECONDS = 60
_WHOLE_TEXT_CHARS = 2_000_000


def search(arguments: list[str]) -> None:
    parser = _parser_in_a_project("search", "Search this repository's memory.")
    parser.add_argument("query", nargs="+")
    parser.add_argument("--limit", type=int)
    options = parser.parse_args(arguments)
    asked = {"query": _fit_to_send(" ".join(options.query)), "limit": options.limit}
    print(_call_in_project("search_context", options.project, asked, as_json=options.json))


def save(arguments: list[str]) -> None:
    parser = _parser_in_a_project("save", "Save a note to this repository's memory.")
    parser.add_argument("text", nargs="+", help="or - to read it from stdin")
    parser.add_argument("--why", default="", help="the reason for a decision")
    parser.add_argument("--replaces", action="append", metavar="ID", help="an earlier note that no longer holds")
    parser.add_argument("--pin", action="store_true", help="make it a standing note, which every briefing has")
    options = parser.parse_args(arguments)
    text = sys.stdin.buffer.read().decode(errors="replace") if options.text == ["-"] else " ".join(options.text)
    # The server masks it, and says what it masked.
    note = {"content": without_private(text).strip(), "rationale": without_private(options.why).strip() or None}
    note |= {"supersedes": options.replaces, "pinned": options.pin or None, "source": "shell"}
    result = _call_in_project("save_context", options.project, note, as_json=True)
    print(result if options.json else _saved_text(json.loads(result)))


def brief(arguments: list[str]) -> None:
    parser = _parser_in_a_project("brief", "Print the briefing that an agent would get here.")
    parser.add_argument("task", nargs="*", help="what you are about to do")
    options = parser.parse_args(arguments)
    work: dict = {"task": _fit_to_send(" ".join(options.task))}
    if not options.project:
        repository = Repository(".")
        work |= {"files": working_copy.changed_files(repository, _SECONDS), "branch": repository.branch}
    print(_call_in_project("prime_context", options.project, work, as_json=options.json))


def digest(arguments: list[str]) -> None:
    parser = _parser_in_a_project("digest", "Sum up a period's sessions: what was done, dropped and left open.")
    parser.add_argument("--since", metavar="TIME", help='such as 2026-03-09 or "last week"; default: seven days')
    parser.add_argument("--until", metavar="TIME", help="default: now")
    parser.add_argument("--full", action="store_true", help="every piece of work, not only what an agent is told")
    options = parser.parse_args(arguments)
    connection = for_a_command()
    asked = {"since": options.since, "until": options.until, "full": options.full}
    result = ThroughServer(connection)("GET /digest", project=_project(connection, options.project), **asked)
    print(*as_asked(options, result, result["text"].splitlines()), sep="\n")


def show(arguments: list[str]) -> None:
    options = _parser_of_a_note("show", "Print a note or a turn whole.").parse_args(arguments)
    print(_call(for_a_command(), "get_context", {"id": options.id}, as_json=options.json, max_chars=_WHOLE_TEXT_CHARS))


def why(arguments: list[str]) -> None:
    parser = _parser_in_a_project("why", "Find the commit, the request and the reasons behind some code.")
    parser.add_argument("place", metavar="FILE[:LINE]")
    options = parser.parse_args(arguments)
    file, _, number = options.place.rpartition(":")
    if not number.isdecimal() or os.path.exists(options.place):
        file, number = options.place, ""
    if not os.path.isfile(file):
        sys.exit(f"wakeiq: `{file}` is not a file.")
    changes, scope = ([blame.of_line(file, int(number))], "") if number else blame.of_file(file)
    folder = os.path.dirname(os.path.realpath(file))
    told = _call_in_project("explain_code", options.project, {"changes": changes}, as_json=options.json, folder=folder)
    print(f"{scope}\n\n{told}" if scope and not options.json else told)


def pin(arguments: list[str]) -> None:
    options = _parser_of_a_note("pin", "Make a note a standing one, which every briefing has.").parse_args(arguments)
    _change(options, "Pinned", pinned=True)


def unpin(arguments: list[str]) -> None:
    options = _parser_of_a_note("unpin", "Make a standing note an ordinary one.").parse_args(arguments)
    _change(options, "Unpinned", pinned=False)


def forget(arguments: list[str]) -> None:
    parser = _parser_of_a_note("forget", "Move a note or a turn to the trash.")
    parser.add_argument("--undo", action="store_true", help="take it out again")
    options = parser.parse_args(arguments)
    _change(options, "Restored" if options.undo else "Moved to the trash", forget=not options.undo)


def _parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"wakeiq {command}", description=description)
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    return parser


def _parser_in_a_project(command: str, description: str) -> argparse.ArgumentParser:
    parser = _parser(command, description)
    parser.add_argument("--project", help="default: this repository's")
    return parser


def _parser_of_a_note(command: str, description: str) -> argparse.ArgumentParser:
    parser = _parser(command, description)
    parser.add_argument("id", help="as `wakeiq search` and `wakeiq brief` show it")
    return parser


def _fit_to_send(text: str) -> str:
    return mask(without_private(text))[0]


def _saved_text(saved: dict) -> str:
    verb = "Already saved" if saved["repeated"] else "Saved"
    lines = [f"{verb} in `{saved['project']}` as {saved['id']}: {one_line(saved['summary'])}", *saved["notes"]]
    if saved["related"]:
        lines += ["", "Similar earlier notes:"]
        lines += [f"- {one_line(other['summary'])} (id: {other['id']})" for other in saved["related"]]
    return "\n".join(lines)


def _change(options: argparse.Namespace, done: str, **changes: bool) -> None:
    result = _call(for_a_command(), "update_context", {"id": options.id, **changes}, as_json=True)
    changed = json.loads(result)
    print(result if options.json else "\n".join([f"{done}: {one_line(changed['summary'])}", *changed["notes"]]))


def _call_in_project(tool: str, project: str | None, arguments: dict, *, as_json: bool, folder: str = ".") -> str:
    connection = for_a_command()
    return _call(connection, tool, arguments | {"project": _project(connection, project, folder)}, as_json=as_json)


def _project(connection: Connection, named: str | None, folder: str = ".") -> str:
    return named or connection.post("/projects/resolve", Repository(folder).identity())["project"]


def _call(
    connection: Connection, tool: str, arguments: dict, *, as_json: bool, max_chars: int = limits.REPLY_CHARS
) -> str:
    return connection.call_tool(tool, arguments, "format=json" if as_json else f"max_chars={max_chars}")
