"""Tasks as callers see them, and the lines that agents read."""

from collections.abc import Iterable
from datetime import datetime

from django.utils import timezone
from pydantic import Field

from brain import queries
from brain.tasks.models import CLAIM_LIFE, Task, TaskStatus
from contexts import cards
from contexts.cards import Card
from contexts.replies import speaker
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.api.replies import clip, one_line
from wakeiq.models import Project
from wakeiq.seen import State, Told

_LINE_CHARS = 300


class Mentioned(Record):
    id: str
    summary: str
    said: str = Field("", exclude=True)  # of a turn: by whom, and when


class TaskEntry(Record):
    pk: int = Field(0, exclude=True)
    id: str
    project: str
    objective: str
    status: str
    requested_by: str
    assigned_to: str | None
    claimed_by: str | None = Field(description="Who holds it, or who ended it.")
    lapsed_from: str | None = Field(description="Whose claim lapsed. They may have left work half done.")
    created_at: datetime
    claimed_at: datetime | None
    lapses_at: datetime | None
    ended_at: datetime | None
    source_context_id: str | None
    result_context_ids: list[str]
    reason: str | None = Field(description="Why it failed.")
    source: Mentioned | None
    results: list[Mentioned]

    @property
    def seen(self) -> State:
        """A task that was reopened and taken again by the same agent is not what an old page showed."""
        identity = (self.status, self.assigned_to, self.claimed_by, self.claimed_at, self.ended_at)
        return {"the task": Told(identity, standing(self))}


def of(caller: Caller, tasks: Iterable[Task]) -> list[TaskEntry]:
    """They name only the contexts that the caller may read."""
    listed, now = list(tasks), timezone.now()
    named = {context_id for task in listed for context_id in (task.source_context_id, *task.result_ids) if context_id}
    readable = {card.pk: _mentioned(caller, cards.without_trashed_text(card)) for card in cards.within(caller, named)}
    return [_entry(task, readable, now) for task in listed]


def open_tasks(caller: Caller, project: Project, most: int) -> tuple[list[TaskEntry], int]:
    """The oldest ones, and how many more there are. One query for a project that has no more than `most`."""
    oldest = queries.open_tasks(project.id, most + 1)
    for task in oldest:
        task.project = project
    return of(caller, oldest[:most]), queries.count_open_tasks(project.id) - most if len(oldest) > most else 0


def line(task: TaskEntry) -> str:
    """One item of a list."""
    text = f"- {clip(one_line(task.objective), _LINE_CHARS)} ({standing(task)}; task_id: {task.id})"
    if task.reason:
        text += f"\n  Reason: {clip(one_line(task.reason), _LINE_CHARS)}"
    return text + "".join(f"\n  Result: {quoted(result)}" for result in task.results)


def standing(task: TaskEntry) -> str:
    if task.status != TaskStatus.QUEUED:
        is_by_holder = task.claimed_by and task.status != TaskStatus.FAILED
        return f"{task.status} by {task.claimed_by}" if is_by_holder else task.status
    queued = f"queued for {task.assigned_to}" if task.assigned_to else "queued"
    return f"{queued} again, since {task.lapsed_from} went silent" if task.lapsed_from else queued


def quoted(context: Mentioned) -> str:
    said = f"{context.said}; " if context.said else ""
    return f"{clip(one_line(context.summary), _LINE_CHARS)} ({said}id: {context.id})"


def _mentioned(caller: Caller, card: Card) -> Mentioned:
    day = card.timestamp.astimezone(caller.zone).date().isoformat()
    return Mentioned(id=card.id, summary=card.summary, said=", ".join([*speaker(card), day]) if card.is_turn else "")


def _entry(task: Task, readable: dict[int, Mentioned], now: datetime) -> TaskEntry:
    status = task.status(now)
    is_queued, renewed_at = status == TaskStatus.QUEUED, task.renewed_at if status == TaskStatus.CLAIMED else None
    source = readable.get(task.source_context_id or 0)
    results = [readable[context_id] for context_id in task.result_ids if context_id in readable]
    return TaskEntry(
        pk=task.id,
        id=task.uid,
        project=task.project.name,
        objective=task.objective,
        status=status.value,
        requested_by=task.requested_by,
        assigned_to=task.assigned_to or None,
        claimed_by=None if is_queued else task.claimed_by or None,
        lapsed_from=task.claimed_by or None if is_queued else None,
        created_at=task.created_at,
        claimed_at=None if is_queued else task.claimed_at,
        lapses_at=renewed_at + CLAIM_LIFE if renewed_at else None,
        ended_at=task.ended_at,
        source_context_id=source.id if source else None,
        result_context_ids=[result.id for result in results],
        reason=task.reason or None,
        source=source,
        results=results,
    )
