"""The `wakeiq` command. Most subcommands are Django management commands."""

import os
import sys

from wakeiq_client import cli as client

USAGE = f"""\
{client.USAGE}
The server
  serve     Run the dashboard, REST API, MCP server and jobs
  stop      Stop the local server
  login     Print a fresh sign-in link
  token     Create, list or revoke tokens for agents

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
OF_THE_CLIENT = client.COMMANDS


def main() -> None:
    client.main(USAGE, _run_in_django)


def _run_in_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "wakeiq.settings"
    # Our matrices are small; a pool of BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from django.core.management import execute_from_command_line

    execute_from_command_line(["wakeiq", *sys.argv[1:]])
