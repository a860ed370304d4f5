"""Record briefings and uses. Those that come from a read are written a moment later, so that it stays quick."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from brain.models import Briefing, Use, UseKind
from contexts import lookup
from contexts.search import SESSION_GAP_SECONDS
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.index import embedding, vectors
from wakeiq.jobs import background
from wakeiq.jobs.write_behind import WriteBehind
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows
from wakeiq_client.shared import without_private

KEPT = 5000  # of a project's newest uses, and of its briefings
_SPARE = 1000  # thinning makes every index start over, so it waits for this many more
_BRIEFINGS_SEARCHED = 50

# Who it came from, and the row.
_Entry = tuple[Caller, Briefing | Use]


def note(caller: Caller, row: Briefing | Use) -> None:
    if caller.can_write:
        _buffer.add({next(_numbers): (caller, row)})


def note_implied(caller: Caller, kind: UseKind, context_ids: Iterable[int], at: datetime | None = None) -> None:
    """Opening or citing contexts is a use too, in each one's own project, if an agent does it."""
    if caller.is_on_a_page:
        return
    by_project = defaultdict(list)
    for context_id, project_id in lookup.project_ids(context_ids).items():
        by_project[project_id].append(context_id)
    for project_id, used in by_project.items():
        note(caller, Use(project_id=project_id, kind=kind, used=used, at=at or timezone.now()))


def record(caller: Caller, project_name: str, use: Use) -> None:
    """Durably, and after whatever is still unwritten."""
    flush()
    use.task = without_private(use.task)
    _embed(use)
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        use.project = projects.find(caller, project_name)
        _store([(caller, use)])


def thin(project: Project) -> None:
    for rows in (project.uses, project.briefings):
        older = list(rows.order_by("-id").values_list("id", flat=True)[KEPT:])
        if len(older) >= _SPARE:
            for batch in db.write_batches(older):
                with db.writing():
                    rows.filter(id__in=batch).delete()
                    projects.next_epoch(project)


def embed_tasks_again() -> None:
    """After a change of model, since its vectors cannot be compared with another's."""
    if not (model := embedding.current()):
        return
    outdated = Use.objects.exclude(task="").exclude(embedded_with=model.name).only("task")
    for project in projects.by_ids(outdated.values_list("project_id", flat=True).distinct()):
        for uses in db.write_batches(list(outdated.filter(project=project).order_by("-id"))):
            if background.stopping.is_set():
                return
            for use in uses:
                _embed(use)
            with db.writing():
                projects.next_epoch(project)
                for use in uses:  # unless its task was erased meanwhile
                    unchanged = Use.objects.filter(id=use.id, task=use.task)
                    unchanged.update(embedded_with=use.embedded_with, task_vector=use.task_vector)


def _write(entries: dict[int, _Entry]) -> None:
    for _, row in entries.values():
        if isinstance(row, Use):
            _embed(row)
    with db.writing():
        _store(list(entries.values()))


def _store(entries: list[_Entry]) -> None:
    # The lock also makes the ids of a project's uses rise in the order of their commits.
    alive = projects.lock_by_ids({row.project_id for _, row in entries})
    for project in alive:
        projects.next_revision(project)
    alive_ids = {project.id for project in alive}
    for caller, row in entries:
        if row.project_id in alive_ids:
            if isinstance(row, Use) and not row.briefing_id:
                _attach_briefing(row, caller)
            hot_rows.insert([row])


def _embed(use: Use) -> None:
    if use.task and (model := embedding.current()) and (meaning := embedding.embed_one(model, use.task)):
        use.embedded_with, use.task_vector = model.name, vectors.to_bytes(meaning.vector)


def _attach_briefing(use: Use, caller: Caller) -> None:
    """The briefing that this use followed: its session's, else this caller's latest if that was lately."""
    if use.session:
        since, whose = use.at - timedelta(days=1), Q(session=use.session) | Q(session="", caller=caller.name)
    else:
        since, whose = use.at - timedelta(seconds=SESSION_GAP_SECONDS), Q(caller=caller.name)
    latest = Briefing.objects.filter(project_id=use.project_id).order_by("-id")
    fitting = Briefing.objects.filter(whose, id__in=latest[:_BRIEFINGS_SEARCHED], at__gt=since, at__lte=use.at)
    fitting = fitting.filter(member_id=caller.member_id)  # members' tokens often have the same name
    briefing = fitting.only("session", "task").order_by("-id").first()
    if briefing and (use.session or not use.task or briefing.task in ("", use.task)):
        use.briefing, use.session, use.task = briefing, use.session or briefing.session, use.task or briefing.task


_numbers = itertools.count()
_buffer = WriteBehind(_write)
flush, hurry = _buffer.flush, _buffer.hurry
