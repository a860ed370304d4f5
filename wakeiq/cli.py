"""The `wakeiq` command. Most subcommands are Django management commands."""

import os
import sys

from wakeiq import __version__

USAGE = """\
usage: wakeiq COMMAND [--help]

The server
  serve     Run the dashboard, REST API, MCP server and jobs
  status    Say whether the server runs, and how each agent's hooks are doing
  stop      Stop the local server
  login     Print a fresh sign-in link
  token     Create, list or revoke tokens for agents

Agents
  connect   Set up the agents that are installed, or the one that you name
  mcp       Serve MCP over stdio, by way of the server
  hook      What an agent's hooks run
  observe   Record values from a pipe, or a repository's versions

Memory
  search    Search this repository's memory
  save      Save a note to it
  brief     Print the briefing that an agent would get here
  show      Print a note or a turn whole
  pin       Make a note a standing one, which every briefing has
  unpin     Make it an ordinary note again
  forget    Move a note or a turn to the trash
  sessions  List, show, share or erase kept conversations
  lessons   List, keep, reword or dismiss what sessions have taught
  review    List, settle or undo what waits for review

Data
  import    Bring in a repository, notes, another tool's memories or an export
  export    Write everything to a file
  backup    Make a verified copy of the database
  restore   Put a backup in its place
  doctor    Check the installation, and say how to mend it
  demo      Fill a sample project

Teams
  member    Add, list or remove members and workspaces
  worker    Run jobs from Redis
  beat      Put scheduled jobs on Redis
"""
# These must start quickly, so they never load Django.
OF_THE_CLIENT = {
    "hook": "hook",
    "mcp": "bridge",
    "connect": "setup.connect",
    "observe": "observe",
    **dict.fromkeys(("search", "save", "brief", "show", "pin", "unpin", "forget"), "memory"),
    "status": "control",
    "stop": "control",
}


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command != "hook":  # a hook loads nothing before it must, and guards its own reply
        from wakeiq_client.output import Output

        sys.stdout = Output(sys.stdout, is_json="--json" in sys.argv)
    try:
        if command in ("--help", "-h", "help"):
            print(USAGE, end="")
        elif command == "--version":
            print(__version__)
        elif command in OF_THE_CLIENT:
            # Not importlib, which is slow to load.
            module = __import__(f"wakeiq_client.{OF_THE_CLIENT[command]}", fromlist=[command])
            getattr(module, command)(sys.argv[2:])
        else:
            _run_in_django()
    except OSError as error:
        sys.exit(f"wakeiq: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run_in_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "wakeiq.settings"
    # Our matrices are small; a pool of BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from django.core.management import execute_from_command_line

    execute_from_command_line(["wakeiq", *sys.argv[1:]])
