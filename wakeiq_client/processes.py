"""The servers that run from a data folder. Each holds a lock while it lives, so a stale process id is never trusted."""

import json
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from wakeiq_client import local


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    lock_path: Path

    def ends_within(self, seconds: float) -> bool:
        try:
            with FileLock(self.lock_path, timeout=seconds):
                return True
        except Timeout:
            return False


@contextmanager
def one_of_several(folder: str, url: str) -> Iterator[None]:
    """For a server on PostgreSQL, which does not hold the lock that only one can have."""
    record = Path(folder, "servers", f"{secrets.token_hex(8)}.json")
    record.parent.mkdir(exist_ok=True)
    for server, its_record in _on_this_machine(folder):
        if its_record.parent == record.parent and server.ends_within(0):
            its_record.unlink(missing_ok=True)
            server.lock_path.unlink(missing_ok=True)
    with FileLock(record.with_suffix(".lock")):
        local.write_private(str(record), json.dumps({"url": url, "pid": os.getpid(), "host": socket.gethostname()}))
        yield


def running(folder: str) -> list[Server]:
    return [server for server, _ in _on_this_machine(folder) if not server.ends_within(0)]


def _on_this_machine(folder: str) -> Iterator[tuple[Server, Path]]:
    """Containers may share the folder, and another's process id means nothing here."""
    locks = {record: record.with_suffix(".lock") for record in sorted(Path(folder, "servers").glob("*.json"))}
    locks[Path(folder, "server.json")] = Path(folder, local.SERVER_LOCK)
    for record, lock_path in locks.items():
        stored = local.read_json(str(record))
        if stored and stored.get("host") in (None, socket.gethostname()):
            yield Server(stored["url"], stored["pid"], lock_path), record
