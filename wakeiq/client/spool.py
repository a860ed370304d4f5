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


def send(connection: Connection, timeout: float) -> None:
    """Oldest first. The server takes a repeat as nothing new."""
    folder = _folder(connection)
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        if name.endswith(".json") and (entry := local.read_json(path := os.path.join(folder, name))):
            try:
                connection.post(entry["path"], entry["arguments"], timeout)
            except ServerError as error:
                if error.status not in (413, 422):
                    raise
                os.replace(path, f"{path}.refused")  # kept, but out of the way of those behind it
            with suppress(FileNotFoundError):
                os.remove(path)


def _folder(connection: Connection) -> str:
    """One for each server, so that nothing meant for one goes to another."""
    server = "local" if connection.is_ours else f"{zlib.crc32(connection.url.encode()):08x}"
    return os.path.join(connection.folder, "spool", server)
