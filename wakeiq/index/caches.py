"""What is held in memory for each project, under one cap. All of it can be rebuilt from the database."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Self

from wakeiq.config import config
from wakeiq.index import embedding
from wakeiq.models import Project
from wakeiq.storage import threads


class StartOver(Exception):
    """The changes do not fit what is held, so it has to be built afresh."""


class ProjectCache:
    """Follows its project's revision counter. Rebuilt, it must give the same answers."""

    def __init__(self, model: embedding.Model | None) -> None:
        self.model_name = model.name if model else None
        self.vector_size = model.size if model else 1
        self.revision = -1

    @property
    def nbytes(self) -> int:
        raise NotImplementedError

    def load_changes(self, project: Project) -> None:
        """Take in the rows that have changed since `self.revision`."""
        raise NotImplementedError

    @classmethod
    @contextmanager
    def opened(cls, project: Project) -> Iterator[Self]:
        """At least as new as `project.revision`, and for this thread alone."""
        key, model = (project.id, cls), embedding.current()
        entry = _entry(key)
        if building := entry.building:
            threads.wait_for(building)
        with entry.lock:
            if entry.cache and (entry.epoch < project.epoch or entry.cache.model_name != (model and model.name)):
                entry.cache = None
            if not entry.cache or project.revision > entry.cache.revision:
                try:
                    if not (entry.cache and entry.cache._catch_up(project)):
                        entry.build(cls(model), project)
                except BaseException:
                    entry.cache = None  # it may be half updated
                    raise
                finally:
                    _account(key, entry)
            yield entry.cache

    def _catch_up(self, project: Project) -> bool:
        try:
            self.load_changes(project)
        except StartOver:
            return False
        self.revision = project.revision
        return True


class _Entry:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.cache: Any = None
        self.epoch = -1
        self.nbytes = 0
        self.building: Future[None] | None = None

    def build(self, cache: ProjectCache, project: Project) -> None:
        """That takes seconds in a large project, which calls about other projects must not feel."""
        self.cache, self.epoch = cache, project.epoch
        building = self.building = Future()
        threads.let_other_reads_pass()
        try:
            cache.load_changes(project)
            cache.revision = project.revision
        finally:
            self.building = None
            building.set_result(None)


_Key = tuple[int, type]
_entries: OrderedDict[_Key, _Entry] = OrderedDict()
_lock = threading.Lock()
_held_bytes = 0


def held_bytes() -> int:
    return _held_bytes


def clear() -> None:
    """As after a restart."""
    global _held_bytes
    with _lock:
        _entries.clear()
        _held_bytes = 0


def _entry(key: _Key) -> _Entry:
    with _lock:
        if key not in _entries:
            _entries[key] = _Entry()
        _entries.move_to_end(key)
        return _entries[key]


def _account(key: _Key, entry: _Entry) -> None:
    global _held_bytes
    nbytes = entry.cache.nbytes if entry.cache else 0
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
