"""Count accesses. A read only notes them in memory; they are written a moment later, and at shutdown."""

import threading
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from contexts import revisions
from wakeiq.jobs import background
from wakeiq.models import Project
from wakeiq.storage import db

_WRITE_AFTER_SECONDS = 1.0


class Tally(NamedTuple):
    times: int
    latest: datetime


unwritten: dict[int, Tally] = {}
_lock = threading.Lock()
_flushing = threading.Lock()


def note(context_ids: Iterable[int]) -> None:
    now = timezone.now()
    with _lock:
        for context_id in context_ids:
            unwritten[context_id] = Tally(unwritten[context_id].times + 1 if context_id in unwritten else 1, now)
    background.soon(_WRITE_AFTER_SECONDS, flush)


def flush() -> None:
    with _flushing:
        with _lock:
            tallies = dict(unwritten)
        for batch in db.write_batches(tallies):
            with db.writing():
                write({context_id: tallies[context_id] for context_id in batch})
            with _lock:
                for context_id in batch:
                    times, latest = unwritten.pop(context_id)
                    if times > tallies[context_id].times:
                        unwritten[context_id] = Tally(times - tallies[context_id].times, latest)


def settle(project: Project) -> None:
    """Before a read that counts or orders a whole project by its accesses."""
    if unwritten:
        flush()
    project.refresh_from_db(fields=["revision", "epoch"])


def write(tallies: dict[int, Tally]) -> None:
    """Inside a transaction. An access revives a pruned context."""
    for revision, context_ids in revisions.revise(tallies).items():
        db.run_many(
            """UPDATE contexts_context SET access_count = access_count + %s, pruned_at = NULL, revision = %s,
            last_accessed_at = CASE WHEN last_accessed_at > %s THEN last_accessed_at ELSE %s END WHERE id = %s""",
            [(tallies[one].times, revision, *[db.stamp(tallies[one].latest)] * 2, one) for one in context_ids],
        )
