"""`wakeiq search`, `wakeiq save` and `wakeiq brief`: an agent's tools from a shell, for the repository at hand."""

import argparse
import json
import re
import sys

from wakeiq.client import working_copy
from wakeiq.client.connection import Connection, ServerError
from wakeiq.client.repository import Repository
from wakeiq.text.masking import mask
from wakeiq.text.private import without_private

_SECONDS = 60
# It ends a line of the server's own. The first line and the items of a list quote stored text.
_HINT_FOR_AGENTS = re.compile(r"(\n(?!- ).*) If [^.\n]*, call update_context .*")


def search(arguments: list[str]) -> None:
    parser = _parser("search", "Search this repository's memory.")
    parser.add_argument("query", nargs="+")
    parser.add_argument("--limit", type=int)
    options = parser.parse_args(arguments)
    _call("search_context", options, {"query": _fit_to_send(" ".join(options.query)), "limit": options.limit})


def save(arguments: list[str]) -> None:
    parser = _parser("save", "Save a note to this repository's memory.")
    parser.add_argument("text", nargs="+", help="or - to read it from stdin")
    parser.add_argument("--pin", action="store_true", help="make it a standing note, which every briefing has")
    options = parser.parse_args(arguments)
    text = sys.stdin.buffer.read().decode(errors="replace") if options.text == ["-"] else " ".join(options.text)
    # The server masks it, and says what it masked.
    _call("save_context", options, {"content": without_private(text).strip(), "pinned": options.pin or None})


def brief(arguments: list[str]) -> None:
    parser = _parser("brief", "Print the briefing that an agent would get here.")
    parser.add_argument("task", nargs="*", help="what you are about to do")
    options = parser.parse_args(arguments)
    repository, work = Repository("."), {"task": _fit_to_send(" ".join(options.task))}
    here = {"files": working_copy.changed_files(repository, _SECONDS), "branch": repository.branch}
    _call("prime_context", options, work if options.project else work | here)


def _parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"wakeiq {command}", description=description)
    parser.add_argument("--project", help="default: this repository's")
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    return parser


def _fit_to_send(text: str) -> str:
    return mask(without_private(text))[0]


def _call(tool: str, options: argparse.Namespace, arguments: dict) -> None:
    connection = Connection()
    connection.ensure_token()
    connection.ensure_up()
    project = options.project or connection.post("/projects/resolve", Repository(".").identity())["project"]
    given = {name: value for name, value in arguments.items() if value is not None}
    call = {"name": tool, "arguments": given | {"project": project}}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).encode()
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
    path = "/mcp?format=json" if options.json else "/mcp"
    status, body = connection.request("POST", path, message, _SECONDS, **headers)
    if status != 200:
        raise ServerError(status, body)
    reply = json.loads(body)
    if "error" in reply:
        sys.exit(f"wakeiq: {reply['error']['message']}")
    text = reply["result"]["content"][0]["text"]
    if reply["result"].get("isError"):
        sys.exit(f"wakeiq: {text}")
    print(_HINT_FOR_AGENTS.sub(r"\1", text) if tool == "save_context" else text)
