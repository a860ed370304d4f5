"""A member's commands where the client is installed alone. In the full product they are Django's commands."""

import sys
from argparse import ArgumentParser

from wakeiq_client.connection import of_the_agents
from wakeiq_client.member import acting, lessons, review, rules, sessions
from wakeiq_client.transcripts import past, upload
from wakeiq_client.wording import printable

_DEFINED = {"review": review.COMMAND, "sessions": sessions.COMMAND, "lessons": lessons.COMMAND, "rules": rules.COMMAND}


def run(name: str, arguments: list[str]) -> None:
    if name in _DEFINED:
        acting.run_alone(name, _DEFINED[name], arguments)
    elif name == "import":
        _import(arguments)
    else:
        sys.exit(
            f"wakeiq: `{name}` is not a command of the client, which is all that is installed here. "
            "`wakeiq --help` lists those that are. The rest run on the server's machine."
        )


def _import(arguments: list[str]) -> None:
    parser = ArgumentParser("wakeiq import", description="Send past conversations to the server that your agents use.")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("path", nargs="?", help="only the full product takes one")
    what.add_argument("--sessions", action="store_true", help="find the agents' transcripts on this machine")
    parser.add_argument("--project", default="", help="default: the repository where each one began")
    parser.add_argument("--dry-run", action="store_true", help="list the projects, and send nothing")
    parser.add_argument("--no-errors", action="store_true", help="leave out the failed commands")
    parser.add_argument("--capture-conversations", action="store_true", help="agree to send conversations there")
    parser.add_argument("--yes", action="store_true", help="do not ask after listing the projects")
    given = vars(parser.parse_args(arguments))
    server = of_the_agents()
    server.ensure_token()
    if given.pop("path"):
        sys.exit(f"wakeiq: The client alone imports only --sessions. {server.url}/settings/data takes files.")
    del given["sessions"]
    remarks = past.Remarks(
        skip=lambda place, why: print(printable(f"Not taken: {place}: {why}"), file=sys.stderr),
        notice=lambda what: print(printable(f"Note: {what}"), file=sys.stderr),
    )
    print(upload.upload(server, upload.Choices(**given), remarks))
