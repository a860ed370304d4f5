"""Saves from hooks are written here first and removed once the server has them, so a timeout loses none."""

import json
import os
import time
import zlib
from contextlib import suppress

from wakeiq.client import local
from wakeiq.client.connection import Connection, ServerError


def add(connection: Connection, path: str, arguments: dict) -> None:
    name = os.path.join(_folder(connection), f"{time.time_ns()}.json")
    local.write_private(name, json.dumps({"path": path, "arguments": arguments}))


def is_waiting(connection: Connection) -> bool:
    return bool(local.json_names(_folder(connection)))


def send(connection: Connection, timeout: float) -> None:
    """Oldest first. The server takes a repeat as nothing new."""
    folder = _folder(connection)
    for name in local.json_names(folder):
        path = os.path.join(folder, f"{name}.json")
        if entry := local.read_json(path):
            try:
                connection.post(entry["path"], entry["arguments"], timeout)
            except ServerError as error:
                if error.status in (413, 422):
                    os.replace(path, f"{path}.refused")  # kept, but out of the way of those behind it
                raise
            with suppress(FileNotFoundError):
                os.remove(path)


def _folder(connection: Connection) -> str:
    """One for each server, so that nothing meant for one goes to another."""
    server = "local" if connection.is_ours else f"{zlib.crc32(connection.url.encode()):08x}"
    return os.path.join(connection.folder, "spool", server)
