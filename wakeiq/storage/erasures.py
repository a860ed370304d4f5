"""Remember what was erased, so that no import or restore brings it back, and leave no copy in SQLite's files.

A key is how the thing would be known again, such as its id. Only a digest of it is kept.
"""

import hashlib
from collections.abc import Collection, Iterable
from datetime import datetime

from wakeiq import projects
from wakeiq.jobs import background
from wakeiq.models import Erasure, Project
from wakeiq.storage import db

_FIRST_WAIT_SECONDS, _LATER_WAIT_SECONDS = 0.25, 0.02
_RETRY_SECONDS = 1


def remember(workspace_id: int, kind: str, keys: Iterable[str]) -> None:
    """Call inside the transaction that erases them."""
    store([Erasure(workspace_id=workspace_id, digest=_digest(kind, key)) for key in set(keys)])


def store(rows: list[Erasure]) -> None:
    Erasure.objects.bulk_create(
        rows, db.BATCH_ROWS, update_conflicts=True, unique_fields=["workspace", "digest"], update_fields=["at"]
    )


def forget(workspace_id: int, kind: str, keys: Iterable[str]) -> None:
    Erasure.objects.filter(workspace_id=workspace_id, digest__in=[_digest(kind, key) for key in keys]).delete()


def times(workspace_id: int, kind: str, keys: Iterable[str]) -> dict[str, datetime]:
    """Those of the keys that were erased, and when that last was."""
    by_digest = {_digest(kind, key): key for key in keys}
    erased: dict[str, datetime] = {}
    for batch in db.batches(by_digest):
        found = Erasure.objects.filter(workspace_id=workspace_id, digest__in=batch)
        erased.update((by_digest[digest], at) for digest, at in found.values_list("digest", "at"))
    return erased


def among(workspace_id: int, kind: str, keys: Iterable[str]) -> set[str]:
    """Those of the keys that were erased."""
    return set(times(workspace_id, kind, keys))


def remember_in(project: Project, kind: str, keys: Collection[str]) -> None:
    """For keys that mean something in one project only. They go by its names, and so follow a rename or a merge."""
    for name in _names(project):
        remember(project.workspace_id, f"{kind} in {name}", keys)


def times_in(project: Project, kind: str, keys: Collection[str]) -> dict[str, datetime]:
    """The project need not be stored yet: its workspace and name are enough."""
    erased: dict[str, datetime] = {}
    for name in _names(project):
        for key, at in times(project.workspace_id, f"{kind} in {name}", keys).items():
            erased[key] = max(at, erased.get(key, at))
    return erased


def scrub(patience: float = _FIRST_WAIT_SECONDS) -> None:
    """After erasing. While a long reader such as an export still needs the old pages, this tries again by itself."""
    if not db.checkpoint(patience):
        background.soon(_RETRY_SECONDS, scrub, _LATER_WAIT_SECONDS)


def _names(project: Project) -> set[str]:
    earlier = project.names.values_list("key", flat=True) if project.id else []
    return {projects.key_of(project.name), *earlier}


def _digest(kind: str, key: str) -> str:
    return hashlib.blake2b(f"{kind}:{key}".encode(errors="replace"), digest_size=16).hexdigest()
