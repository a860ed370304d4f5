"""Saves from hooks are written here first and removed once the server has them, so a timeout loses none."""

import json
import os
import time
import zlib
from contextlib import suppress

from wakeiq_client import events, health, local
from wakeiq_client.connection import Connection, ServerError

# The token does not reach its project, or it is too large or malformed.
_WILL_BE_REFUSED_AGAIN = (403, 413, 422)
_SET_ASIDE = ".refused"


def add(connection: Connection, hook: str, path: str, arguments: dict) -> None:
    """`hook` is the kind of event under which its success or failure is shown."""
    name = os.path.join(folder(connection), f"{time.time_ns()}-{hook}.json")
    local.write_private(name, json.dumps({"path": path, "arguments": arguments}))


def waiting(connection: Connection) -> list[str]:
    """Oldest first."""
    return local.json_names(folder(connection))


def hook_of(entry: str) -> str:
    return entry.partition("-")[2] or events.COMPACTION


def send(connection: Connection, entry: str, timeout: float = 60) -> bool:
    """Whether the server took it. Another hook may be sending it too: the server takes a repeat as nothing new."""
    path = os.path.join(folder(connection), f"{entry}.json")
    with suppress(FileNotFoundError):
        try:
            if stored := local.read_json(path):
                connection.post(stored["path"], stored["arguments"], timeout)
        except ServerError as error:
            if error.status not in _WILL_BE_REFUSED_AGAIN:
                raise
            os.replace(path, path + _SET_ASIDE)  # out of the way of those behind it
            problem = f"The server refused: {error} It is kept on disk, and tried again after `wakeiq connect`."
            health.record(connection.folder, connection.client or "claude-code", hook_of(entry), problem)
            return False
        os.remove(path)
    return True


def retry_refused(connection: Connection) -> None:
    """A new token, or a newer server, may take them."""
    with suppress(FileNotFoundError):
        for file in list(os.scandir(folder(connection))):
            if file.name.endswith(_SET_ASIDE):
                os.replace(file.path, file.path.removesuffix(_SET_ASIDE))


def folder(connection: Connection) -> str:
    """One for each server, so that nothing meant for one goes to another."""
    server = "local" if connection.is_ours else f"{zlib.crc32(connection.url.encode()):08x}"
    return os.path.join(connection.folder, "spool", server)
