"""The `wakeiq` command of the client alone. The full product's is this one, with the server's commands added."""

import sys
from _collections_abc import Callable

from wakeiq_client import __version__

USAGE = """\
usage: wakeiq COMMAND [--help]

Agents
  connect   Set up the agents that are installed, or the one that you name
  status    Say whether the server runs, and how each agent's hooks are doing
  mcp       Serve MCP over stdio, by way of the server
  hook      What an agent's hooks run
  observe   Record values from a pipe, or a repository's versions

Memory
  search    Search this repository's memory
  save      Save a note to it
  brief     Print the briefing that an agent would get here
  digest    Sum up the last seven days of work, or another period
  show      Print a note or a turn whole
  why       Find the conversation behind a file or one of its lines
  pin       Make a note a standing one, which every briefing has
  unpin     Make it an ordinary note again
  forget    Move a note or a turn to the trash
  sessions  List, show, share or erase kept conversations
  lessons   List, keep, reword or dismiss what sessions have taught
  rules     List, keep or dismiss the rules that you repeat, or write them to AGENTS.md
  review    List, settle or undo what waits for review
"""
_USAGE_ALONE = f"{USAGE}  import    With --sessions: send past conversations to the server\n"
# The module that has each command, as a function of the same name.
COMMANDS = {
    "hook": "hook",
    "mcp": "bridge",
    "connect": "setup.connect",
    "observe": "observe",
    **dict.fromkeys(("search", "save", "brief", "digest", "show", "why", "pin", "unpin", "forget"), "memory"),
    "status": "control",
    "stop": "control",
}


def _run_alone() -> None:
    from wakeiq_client.member import alone

    alone.run(sys.argv[1], sys.argv[2:])


def main(usage: str = _USAGE_ALONE, run_another: Callable[[], None] = _run_alone) -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command != "hook":  # a hook loads nothing before it must, and guards its own reply
        from wakeiq_client.output import Output

        sys.stdout = Output(sys.stdout, is_json="--json" in sys.argv)
    try:
        if command in ("--help", "-h", "help"):
            print(usage, end="")
        elif command == "--version":
            print(__version__)
        elif command in COMMANDS:
            # Not importlib, which is slow to load.
            module = __import__(f"wakeiq_client.{COMMANDS[command]}", fromlist=[command])
            getattr(module, command)(sys.argv[2:])
        else:
            run_another()
    except OSError as error:
        sys.exit(f"wakeiq: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
