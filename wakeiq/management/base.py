"""What WakeIQ's commands share: a ready database, a caller, and plain error messages."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from wakeiq.accounts.access import Caller, caller_for_member
from wakeiq.errors import NotFound, Refused, nearest
from wakeiq.jobs import background
from wakeiq.models import Member, Role
from wakeiq.storage import db
from wakeiq.team.members import stored_name
from wakeiq.upkeep import carry_over, installation
from wakeiq_client.shared import printable as printable


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }
    needs_database = True

    def execute(self, *arguments: Any, **options: Any) -> Any:
        try:
            with db.explained_errors():
                if self.needs_database:
                    installation.prepare()
                output = super().execute(*arguments, **options)
                background.stop()  # writes what reads left for later; jobs stay for the server
                if self.needs_database:
                    with suppress(OSError):  # a full disk must not fail a command that has done its work
                        carry_over.keep_spare()
                return output
        except Refused as error:
            raise CommandError(error) from None


@contextmanager
def progress(doing: str) -> Iterator[Callable[[int], object]]:
    """A bar on a terminal, and nothing elsewhere. Yields what to call with each number of rows done."""
    if not sys.stderr.isatty():
        yield lambda count: None
        return
    from rich import console, progress

    rows = progress.TextColumn("{task.fields[rows]}")
    with progress.Progress(
        doing,
        progress.BarColumn(),
        rows,
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task(doing, total=None, rows="")
        yield lambda count: bar.update(task, advance=count, rows=f"{bar.tasks[0].completed + count:,.0f} rows")


def add_user_option(parser: ArgumentParser) -> None:
    parser.add_argument("--user", help="act as this member, in their workspace (default: the first owner)")


def member_named(name: str | None) -> Member:
    members = Member.objects.filter(user__is_active=True).select_related("user", "workspace").order_by("id")
    if member := (
        members.filter(user__username=stored_name(name)) if name else members.filter(role=Role.OWNER)
    ).first():
        return member
    raise NotFound(
        f"No active member is named `{name}`.{nearest(name or '', (member.user.username for member in members))}"
    )


def caller_named(name: str | None) -> Caller:
    return caller_for_member(member_named(name))
