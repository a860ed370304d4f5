"""Whom a member's command acts as, and where: in this machine's database, or on the server that their agents use."""

import json
import string
import sys
from datetime import tzinfo
from typing import Any, Protocol
from urllib.parse import quote, urlencode

from dateutil import tz

from wakeiq.api.operations import A, Operation, R
from wakeiq.management import base
from wakeiq_client.shared import Connection, ServerError, elsewhere

_SECONDS = 60


class Actor(Protocol):
    zone: tzinfo

    def __call__(self, operation: Operation[A, R], /, **arguments: Any) -> R: ...


def actor(user: str | None) -> Actor:
    """Only the operator can name a user, so that always means this machine's database."""
    if not user and (connection := elsewhere.server()):
        print(f"Using {connection.url}, as your agents do.", file=sys.stderr)
        return _ThroughServer(connection)
    return _InDatabase(user)


class _InDatabase:
    def __init__(self, user: str | None) -> None:
        self._caller = base.caller_named(user)
        self.zone: tzinfo = self._caller.zone

    def __call__(self, operation: Operation[A, R], /, **arguments: Any) -> R:
        return operation(self._caller, **arguments)


class _ThroughServer:
    def __init__(self, connection: Connection) -> None:
        connection.ensure_token()
        connection.ensure_up()
        self._connection = connection
        self.zone: tzinfo = tz.tzlocal()

    def __call__(self, operation: Operation[A, R], /, **arguments: Any) -> R:
        given = {name: value for name, value in arguments.items() if value is not None}
        in_path = [name for _, name, _, _ in string.Formatter().parse(operation.path) if name]
        path = "/api/v1" + operation.path.format_map({name: quote(given.pop(name), safe="") for name in in_path})
        if operation.method == "POST":
            status, body = self._connection.request("POST", path, json.dumps(given).encode(), _SECONDS)
        else:
            status, body = self._connection.request(operation.method, f"{path}?{urlencode(given)}", None, _SECONDS)
        if status != 200:
            raise ServerError(status, body)
        return operation.result.model_validate_json(body)
