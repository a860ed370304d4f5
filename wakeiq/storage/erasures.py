"""Remember what was erased. A key is how an import would know the thing again, such as its id."""

import hashlib
from collections.abc import Iterable

from wakeiq.models import Erasure
from wakeiq.storage import db


def remember(workspace_id: int, kind: str, keys: Iterable[str]) -> None:
    """Call inside the transaction that erases them."""
    rows = [Erasure(workspace_id=workspace_id, digest=_digest(kind, key)) for key in keys]
    Erasure.objects.bulk_create(rows, db.BATCH_ROWS, ignore_conflicts=True)


def among(workspace_id: int, kind: str, keys: Iterable[str]) -> set[str]:
    """Those of the keys that were erased."""
    by_digest = {_digest(kind, key): key for key in keys}
    erased: set[str] = set()
    for batch in db.batches(by_digest):
        found = Erasure.objects.filter(workspace_id=workspace_id, digest__in=batch)
        erased.update(by_digest[digest] for digest in found.values_list("digest", flat=True))
    return erased


def _digest(kind: str, key: str) -> str:
    return hashlib.blake2b(f"{kind}:{key}".encode(errors="replace"), digest_size=16).hexdigest()
