"""When each hook last worked, and what last went wrong. It is kept on disk, since the server may be what is wrong."""

import json
import os
import time
from contextlib import suppress

from wakeiq_client import local
from wakeiq_client.connection import Connection, ServerError

# The step before a hook knows which kind of event it has.
READING = "reading"
_PROBLEM_CHARS = 300
_SHARE_SECONDS = 300


def record(data_folder: str, client: str, hook: str, problem: str | None) -> None:
    path = os.path.join(_folder(data_folder, client), f"{hook}.json")
    stored = local.read_json(path)
    is_news = bool(problem) or stored.get("worked_at", 0) <= stored.get("failed_at", 0)
    if problem:
        from wakeiq_client.masking import mask

        stored |= {"failed_at": time.time(), "problem": " ".join(mask(problem)[0].split())[:_PROBLEM_CHARS]}
    else:
        stored["worked_at"] = time.time()
    try:
        local.write_private(path, json.dumps(stored))
    except OSError:
        note_unwritable(data_folder, client)
    if is_news:
        with suppress(FileNotFoundError):
            os.remove(_shared_marker(data_folder, client))


def note_unwritable(data_folder: str, client: str) -> None:
    """A full disk still takes an empty file. Its time stays that of the first failure."""
    with suppress(OSError):
        os.close(os.open(_unwritable_marker(data_folder, client), os.O_CREAT | os.O_EXCL, 0o600))


def unwritable_since(data_folder: str, client: str) -> float | None:
    """When its hooks first failed to write, unless one has caught up since."""
    with suppress(OSError):
        return os.path.getmtime(_unwritable_marker(data_folder, client))
    return None


def note_caught_up(data_folder: str, client: str) -> None:
    local.write_private(marker := _unwritable_marker(data_folder, client), "Raises if there is still no room.")
    with suppress(FileNotFoundError):
        os.remove(marker)


def records(data_folder: str, client: str) -> dict[str, dict]:
    """For each hook that has run: `worked_at` and `failed_at` in Unix time, and `problem`. Each may be missing."""
    folder = _folder(data_folder, client)
    return {name: local.read_json(os.path.join(folder, f"{name}.json")) for name in local.json_names(folder)}


def forget(data_folder: str, client: str) -> None:
    import shutil

    shutil.rmtree(_folder(data_folder, client), ignore_errors=True)


def share(connection: Connection, client: str) -> None:
    """A team's server cannot read this machine's disk, so it is sent any news, and the rest now and then."""
    marker = _shared_marker(connection.folder, client)
    if local.age(marker) < _SHARE_SECONDS:
        return
    import socket

    hooks = [{"hook": hook} | stored for hook, stored in records(connection.folder, client).items()]
    with suppress(OSError):
        with suppress(ServerError):  # a read-only token: asking again at once would not help
            connection.post("/hooks/health", {"machine": socket.gethostname(), "client": client, "hooks": hooks})
        local.write_private(marker, "")


def _folder(data_folder: str, client: str) -> str:
    return os.path.join(data_folder, "hooks", client)


def _unwritable_marker(data_folder: str, client: str) -> str:
    return os.path.join(data_folder, f"unwritable-{client}")


def _shared_marker(data_folder: str, client: str) -> str:
    return os.path.join(_folder(data_folder, client), "shared")
