"""What a read wants stored is held in memory and written a moment later, so that reads never wait for a writer."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from wakeiq.jobs import background
from wakeiq.storage import db

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_WRITE_AFTER_SECONDS = 1.0
_READ_WAITS_SECONDS = 0.5
_BATCH = 200
_buffers: list["WriteBehind"] = []


def flush_all() -> None:
    for buffer in _buffers:
        buffer.flush()


class WriteBehind(Generic[K, V]):
    """`write` stores one batch in a transaction. `combine` joins two values of one key, the earlier first."""

    def __init__(
        self, write: Callable[[dict[K, V]], None], combine: Callable[[V, V], V] = lambda earlier, later: later
    ) -> None:
        self._write, self._combine = write, combine
        self._waiting: dict[K, V] = {}
        self._being_written: dict[K, V] = {}
        self._lock = threading.Lock()
        self._flushing = threading.Lock()
        self._flushed = threading.Event()
        _buffers.append(self)

    def add(self, values: dict[K, V]) -> None:
        with self._lock:
            self._join(self._waiting, values)
        background.soon(_WRITE_AFTER_SECONDS, self.flush)

    def unwritten(self, keys: list[K] | None = None) -> dict[K, V]:
        """Of these keys, or of all."""
        found: dict[K, V] = {}
        with self._lock:
            for part in (self._being_written, self._waiting):
                self._join(found, part if keys is None else {key: part[key] for key in keys if key in part})
        return found

    def flush(self) -> None:
        """What cannot be written stays, for the next time."""
        with self._flushing:
            with self._lock:
                self._being_written, self._waiting = self._join(self._being_written, self._waiting), {}
            for keys in db.write_batches(list(self._being_written), _BATCH):
                self._write({key: self._being_written[key] for key in keys})
                with self._lock:
                    for key in keys:
                        del self._being_written[key]
            if not self._waiting:
                self._flushed.set()

    def hurry(self) -> None:
        """Have it written now, and wait for that as long as a read can."""
        if self._waiting or self._being_written:
            self._flushed.clear()
            background.soon(0, self.flush)
            self._flushed.wait(_READ_WAITS_SECONDS)

    def _join(self, earlier: dict[K, V], later: dict[K, V]) -> dict[K, V]:
        for key, value in later.items():
            earlier[key] = self._combine(earlier[key], value) if key in earlier else value
        return earlier
