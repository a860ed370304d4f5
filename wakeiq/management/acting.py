"""Whom a member's command acts as, and where: in this machine's database, or on the server that their agents use."""

from argparse import Namespace
from datetime import tzinfo
from typing import Any

from django.core.management.base import CommandError, CommandParser

from wakeiq.api.operations import all_operations
from wakeiq.management import base
from wakeiq_client.shared import acting, elsewhere, ready_for_a_command


class Command(base.Command):
    """Runs one of the commands that the client has too."""

    definition: acting.Definition

    def add_arguments(self, parser: CommandParser) -> None:
        parser.description = self.definition.description
        for action in self.definition.add_actions(parser):
            base.add_user_option(action)

    def handle(self, user: str | None, **options: Any) -> None:
        try:
            for line in self.definition.run(_actor(user), Namespace(**options)):
                self.stdout.write(line)
        except acting.Misuse as error:
            raise CommandError(error) from None


def _actor(user: str | None) -> acting.Actor:
    """Only the operator can name a user, so that always means this machine's database."""
    if not user and (connection := elsewhere.server()):
        return acting.ThroughServer(ready_for_a_command(connection))
    return _InDatabase(user)


class _InDatabase:
    def __init__(self, user: str | None) -> None:
        self._caller = base.caller_named(user)
        self.zone: tzinfo | None = self._caller.zone

    def __call__(self, route: str, /, **arguments: Any) -> dict:
        operation = next(one for one in all_operations().values() if f"{one.method} {one.path}" == route)
        return operation(self._caller, **arguments).model_dump(mode="json")
