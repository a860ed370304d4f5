"""The `wakeiq` command. Its subcommands are Django management commands."""

import os
import sys

from wakeiq import __version__

USAGE = """\
usage: wakeiq COMMAND [--help]

  serve     Run the dashboard, REST API, MCP server and jobs
  login     Print a fresh sign-in link
  token     Create, list or revoke tokens for agents
"""


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command in ("--help", "-h"):
        print(USAGE, end="")
    elif command == "--version":
        print(__version__)
    else:
        _run_in_django()


def _run_in_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "wakeiq.settings"
    # Our matrices are small; a pool of BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(["wakeiq", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"wakeiq: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
