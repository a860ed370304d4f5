"""Record briefings and uses. Those that come from a read are written a moment later, so that it stays quick."""

import threading
from collections import defaultdict, deque
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.utils import timezone

from brain.models import Briefing, Use, UseKind
from contexts.search.index import SESSION_GAP_SECONDS
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.index import embedding, vectors
from wakeiq.jobs import background
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows

KEPT = 5000  # of a project's newest uses, and of its briefings
_WRITE_AFTER_SECONDS = 1.0

_unwritten: deque[tuple[str, Briefing | Use]] = deque()
_flushing = threading.Lock()


def note(caller: Caller, row: Briefing | Use) -> None:
    if caller.can_write:
        _unwritten.append((caller.name, row))
        background.soon(_WRITE_AFTER_SECONDS, flush)


def note_implied(caller: Caller, kind: UseKind, context_ids: Iterable[int], at: datetime | None = None) -> None:
    """Opening or citing contexts is a use too, in each one's own project."""
    by_project = defaultdict(list)
    for project_id, context_id in db.rows(
        f"SELECT project_id, id FROM contexts_context WHERE id IN {db.numbers(context_ids)}"
    ):
        by_project[project_id].append(context_id)
    for project_id, used in by_project.items():
        note(caller, Use(project_id=project_id, kind=kind, used=used, at=at or timezone.now()))


def record(caller: Caller, use: Use) -> None:
    """Durably, and after whatever is still unwritten."""
    _unwritten.append((caller.name, use))
    try:
        flush()
    finally:
        if not use.pk:  # the caller is told that it failed, so it must not turn up later
            _unwritten.remove((caller.name, use))


def flush() -> None:
    with _flushing:
        while batch := [_unwritten[place] for place in range(min(len(_unwritten), 200))]:
            for _, row in batch:
                if isinstance(row, Use) and row.task:
                    _embed(row)
            with db.writing():
                # The lock on each project also makes its uses' ids rise in the order of their commits.
                alive = {
                    one.id
                    for one in projects.by_ids({row.project_id for _, row in batch})
                    if projects.next_revision(one)
                }
                for caller_name, row in batch:
                    if row.project_id in alive:
                        if isinstance(row, Use):
                            _attach_briefing(row, caller_name)
                        hot_rows.insert([row])
            for _ in batch:
                _unwritten.popleft()


def thin(project: Project) -> None:
    for rows in (project.uses, project.briefings):
        for batch in db.write_batches(list(rows.order_by("-id").values_list("id", flat=True)[KEPT:])):
            with db.writing():
                rows.filter(id__in=batch).delete()


def _embed(use: Use) -> None:
    if (model := embedding.current()) and (meaning := embedding.embed_one(model, use.task)):
        use.embedded_with, use.task_vector = model.name, vectors.to_bytes(meaning.vector)


def _attach_briefing(use: Use, caller_name: str) -> None:
    """The briefing that this use followed: its session's, else this caller's latest if that was lately."""
    since = use.at - timedelta(days=1) if use.session else use.at - timedelta(seconds=SESSION_GAP_SECONDS)
    found = db.rows(
        """SELECT id, session, task FROM (
            SELECT id, at, caller, session, task FROM brain_briefing WHERE project_id = %s ORDER BY id DESC LIMIT 50
        ) latest WHERE at > %s AND at <= %s AND (session = %s AND session != '' OR caller = %s AND '' IN (session, %s))
        ORDER BY id DESC LIMIT 1""",
        [use.project_id, db.stamp(since), db.stamp(use.at), use.session, caller_name, use.session],
    )
    for briefing_id, session, task in found:
        if not use.task or not task or use.task == task or use.session:
            use.briefing_id, use.session, use.task = briefing_id, use.session or session, use.task or task
