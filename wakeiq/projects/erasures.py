"""Remember what was erased, so that no import or restore brings it back, and leave no copy in SQLite's files.

A key is how the thing would be known again, such as its id. Only a digest of it is kept.
"""

import hashlib
from collections.abc import Collection, Iterable
from datetime import datetime

from wakeiq.jobs import background
from wakeiq.models import Erasure, Project
from wakeiq.storage import db

_FIRST_WAIT_SECONDS = 0.25
_LATER_WAIT_SECONDS = 0.02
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
    return _found(workspace_id, {_digest(kind, key): key for key in keys})


def among(workspace_id: int, kind: str, keys: Iterable[str]) -> set[str]:
    """Those of the keys that were erased."""
    return set(times(workspace_id, kind, keys))


def remember_in(project: Project, kind: str, keys: Collection[str]) -> None:
    """For keys that mean something in one project only. Under each of its ids, as a backup may have its parts apart."""
    for lasting_id in project.lasting_ids:
        remember(project.workspace_id, f"{kind} in {lasting_id}", keys)


def times_in(project: Project, kind: str, keys: Collection[str]) -> dict[str, datetime]:
    return times_under(project.workspace_id, project.lasting_ids, kind, keys)


def times_under(workspace_id: int, scopes: Iterable[str], kind: str, keys: Collection[str]) -> dict[str, datetime]:
    """As `times`, for keys that were remembered in any of these projects."""
    by_digest = {_digest(f"{kind} in {scope}", key): key for scope in scopes for key in keys}
    return _found(workspace_id, by_digest)


def scrub(patience: float = _FIRST_WAIT_SECONDS) -> None:
    """After erasing. While a long reader such as an export still needs the old pages, this tries again by itself."""
    if not db.checkpoint(patience):
        background.soon(_RETRY_SECONDS, scrub, _LATER_WAIT_SECONDS)


def _found(workspace_id: int, keys_by_digest: dict[str, str]) -> dict[str, datetime]:
    erased: dict[str, datetime] = {}
    for batch in db.batches(keys_by_digest):
        found = Erasure.objects.filter(workspace_id=workspace_id, digest__in=batch)
        for digest, at in found.values_list("digest", "at"):
            key = keys_by_digest[digest]
            erased[key] = max(at, erased.get(key, at))
    return erased


def _digest(kind: str, key: str) -> str:
    return hashlib.blake2b(f"{kind}:{key}".encode(errors="replace"), digest_size=16).hexdigest()
