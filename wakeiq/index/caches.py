"""Per-project structures held in memory under one cap. All of them can be rebuilt from the database."""

import ctypes
import platform
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from wakeiq.config import config
from wakeiq.models import Project


class Cached(Protocol):
    @property
    def nbytes(self) -> int: ...


C = TypeVar("C", bound=Cached)


class _Entry:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.value: Any = None
        self.epoch = -1
        self.edition: Hashable = None
        self.nbytes = 0


_entries: OrderedDict[tuple[int, Callable], _Entry] = OrderedDict()
_lock = threading.Lock()
_held_bytes = 0


@contextmanager
def holding(project: Project, build: Callable[[], C], edition: Hashable = None) -> Iterator[C]:
    """The project's structure, for this thread alone. A new epoch or another edition starts it afresh."""
    key = (project.id, build)
    with _lock:
        entry = _entries.get(key) or _entries.setdefault(key, _Entry())
        _entries.move_to_end(key)
    with entry.lock:
        if entry.value is None or entry.epoch < project.epoch or entry.edition != edition:
            entry.value, entry.epoch, entry.edition = build(), project.epoch, edition
        value = entry.value
        try:
            yield value
        except BaseException:
            entry.value = None  # it may be half updated
            raise
        finally:
            _account(key, entry, value.nbytes)


def held_bytes() -> int:
    return _held_bytes


def release_freed_memory() -> None:
    """glibc keeps what loading the model and building an index have freed, some tens of megabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _account(key: tuple[int, Callable], entry: _Entry, nbytes: int) -> None:
    global _held_bytes
    with _lock:
        if _entries.get(key) is entry:
            _held_bytes += nbytes - entry.nbytes
            entry.nbytes = nbytes
        # The project in use stays, however large.
        while _held_bytes > config.index_cache_mb * 2**20:
            oldest = next((other for other in _entries if other[0] != key[0]), None)
            if oldest is None:
                break
            _held_bytes -= _entries.pop(oldest).nbytes
