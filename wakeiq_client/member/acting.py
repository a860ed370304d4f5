"""What a member's command is made of, and how it calls a server."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from datetime import datetime, tzinfo
from typing import Any, NamedTuple, Protocol

from wakeiq_client.connection import Connection, for_a_command
from wakeiq_client.wording import printable


class Actor(Protocol):
    zone: tzinfo | None  # None: this machine's

    def __call__(self, route: str, /, **arguments: Any) -> dict:
        """`route` is an operation's, such as "GET /review". The result is its JSON."""


class Definition(NamedTuple):
    description: str
    # Returns the parser of each action.
    add_actions: Callable[[ArgumentParser], Iterable[ArgumentParser]]
    # Gives the lines to print.
    run: Callable[[Actor, Namespace], Iterable[str]]


class Misuse(OSError):
    """The command line lacks something."""


class ThroughServer:
    zone: tzinfo | None = None

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __call__(self, route: str, /, **arguments: Any) -> dict:
        return self._connection.call(route, arguments)


def run_alone(name: str, command: Definition, arguments: list[str]) -> None:
    parser = ArgumentParser(f"wakeiq {name}", description=command.description)
    command.add_actions(parser)
    options = parser.parse_args(arguments)
    for line in command.run(ThroughServer(for_a_command()), options):
        print(line)


def shown_time(act: Actor, time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone(act.zone):%Y-%m-%d %H:%M %Z}"


def as_asked(options: Namespace, result: dict, lines: list[str]) -> list[str]:
    """For a command that has --json."""
    if options.json:
        return [json.dumps(result, ensure_ascii=False, separators=(",", ":"))]
    return [printable(line) for line in lines + result["notes"]]
