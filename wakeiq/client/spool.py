"""Saves from hooks are written here first and removed once the server has them, so a timeout loses none."""

import json
import os
import time
import zlib
from contextlib import suppress

from wakeiq.client import events, local
from wakeiq.client.connection import Connection, ServerError


def add(connection: Connection, hook: str, path: str, arguments: dict) -> None:
    """`hook` is the kind of event under which its success or failure is shown."""
    name = os.path.join(folder(connection), f"{time.time_ns()}-{hook}.json")
    local.write_private(name, json.dumps({"path": path, "arguments": arguments}))


def waiting(connection: Connection) -> list[str]:
    """Oldest first."""
    return local.json_names(folder(connection))


def hook_of(entry: str) -> str:
    return entry.partition("-")[2] or events.COMPACTION


def send(connection: Connection, entry: str, timeout: float = 60) -> None:
    """Another hook may be sending it too. The server takes a repeat as nothing new."""
    path = os.path.join(folder(connection), f"{entry}.json")
    with suppress(FileNotFoundError):
        if stored := local.read_json(path):
            try:
                connection.post(stored["path"], stored["arguments"], timeout)
            except ServerError as error:
                if error.status in (413, 422):
                    os.replace(path, f"{path}.refused")  # kept, but out of the way of those behind it
                raise
        os.remove(path)


def folder(connection: Connection) -> str:
    """One for each server, so that nothing meant for one goes to another."""
    server = "local" if connection.is_ours else f"{zlib.crc32(connection.url.encode()):08x}"
    return os.path.join(connection.folder, "spool", server)
