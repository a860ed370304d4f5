"""A task's life: made, claimed, ended, and what a person can do about it. Each step holds the workspace's lock.

Renewals wait in memory, so an agent's step writes them first: a claim must not be taken for lapsed without them.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db.models import Q, QuerySet
from django.utils import timezone

from brain.tasks import renewal
from brain.tasks.models import Task, TaskStatus
from contexts import lookup, revisions
from contexts.graph import links
from contexts.models import CAUSAL, STATED, Context, LinkKind, graph_changed
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Conflict, NotFound, with_hint
from wakeiq.projects import erasures
from wakeiq.storage import db

ERASED_TASK = "task"


def create(caller: Caller, project_name: str, task: Task, source_uid: str | None) -> tuple[Task, list[str]]:
    """Returns the stored task and what the caller should know. Sending an open one again adds nothing."""
    with db.writing():
        task.project, is_new = projects.find_or_create(caller, project_name)
        task.source_context_id = lookup.id_of(caller, source_uid) if source_uid else None
        same = {name: getattr(task, name) for name in ("objective", "requested_by", "assigned_to", "source_context_id")}
        if earlier := task.project.tasks.filter(ended_at=None, **same).first():
            return earlier, ["This task is open already, so no second one was made."]
        _store(task)
    return task, projects.news(task.project, is_new)


def claim_next(caller: Caller, agent: str, project_name: str | None) -> Task | None:
    renewal.flush()
    with _taking_turns(caller):
        free = _queued(caller, project_name)
        free = free.filter(Q(assigned_to="") | Q(assigned_to__in=_spellings(free, "assigned_to", agent)))
        if task := free.select_related("project").order_by("created_at", "id").first():
            _hold(caller, task, agent)
    return task


def awaited_agents(caller: Caller, project_name: str | None, most: int) -> list[str]:
    """Those that queued tasks are assigned to."""
    assigned = _queued(caller, project_name).exclude(assigned_to="").order_by("assigned_to")
    return list(assigned.values_list("assigned_to", flat=True).distinct()[:most])


def claim(caller: Caller, agent: str, uid: str, project_name: str | None) -> Task:
    """Claiming again what one holds changes nothing, so a call can be repeated."""
    renewal.flush()
    with _changing(caller, uid) as task:
        if project_name and task.project != projects.find(caller, project_name):
            raise NotFound(f"`{uid}` is in the project `{task.project.name}`, not in `{project_name}`.")
        _require_open(task)
        _require_free_or_own(caller, task, agent)
        if task.assigned_to and not _is_same_agent(task.assigned_to, agent):
            raise Conflict(f"`{uid}` is assigned to `{task.assigned_to}`. Leave out task_id to get a free one.")
        if task.status(timezone.now()) == TaskStatus.QUEUED:
            _hold(caller, task, agent)
    return task


def held_by(caller: Caller, agent: str) -> QuerySet[Task]:
    held = Task.objects.within(caller).with_status(TaskStatus.CLAIMED, timezone.now())
    held = held.filter(claiming_token=renewal.token_of(caller))
    return held.filter(claimed_by__in=_spellings(held, "claimed_by", agent)).order_by("claimed_at")


def complete(caller: Caller, uid: str, agent: str | None, result_uids: Collection[str]) -> Task:
    renewal.flush()
    with _changing(caller, uid) as task:
        _end(caller, task, agent)
        found = lookup.ids_of(caller, result_uids)
        task.result_ids = [found[result_uid] for result_uid in result_uids]
        if task.source_context_id:
            _link(task.result_ids, task.source_context_id)
    return task


def fail(caller: Caller, uid: str, agent: str | None, reason: str) -> Task:
    renewal.flush()
    with _changing(caller, uid) as task:
        _end(caller, task, agent)
        task.failed, task.reason = True, reason
    return task


def cancel(caller: Caller, uid: str) -> Task:
    with _changing(caller, uid) as task:
        _require_open(task)
        task.ended_at, task.failed, task.reason = timezone.now(), True, f"Cancelled by {caller.name}."
    return task


def reopen(caller: Caller, uid: str) -> Task:
    with _changing(caller, uid) as task:
        _release(task)
        task.ended_at, task.failed, task.reason, task.result_ids = None, False, "", []
    return task


def reassign(caller: Caller, uid: str, agent: str) -> Task:
    with _changing(caller, uid) as task:
        _require_open(task)
        task.assigned_to = agent
        if agent and not _is_same_agent(task.claimed_by, agent):
            _release(task)
    return task


def erase(caller: Caller, uid: str) -> None:
    with _taking_turns(caller):
        task = _find(caller, uid)
        if not task.ended_at:
            raise Conflict(f"`{uid}` is still open. Cancel it first.")
        projects.next_revision(task.project)
        erasures.remember(caller.workspace_id, ERASED_TASK, [uid])
        task.delete()
    erasures.scrub()


@contextmanager
def _taking_turns(caller: Caller) -> Iterator[None]:
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        yield


@contextmanager
def _changing(caller: Caller, uid: str) -> Iterator[Task]:
    with _taking_turns(caller):
        task = _find(caller, uid)
        yield task
        _store(task)


def _queued(caller: Caller, project_name: str | None) -> QuerySet[Task]:
    queued = Task.objects.within(caller).with_status(TaskStatus.QUEUED, timezone.now())
    return queued.filter(project=projects.find(caller, project_name)) if project_name else queued


def _find(caller: Caller, uid: str) -> Task:
    if task := Task.objects.within(caller).select_related("project").filter(uid=uid).first():
        return task
    raise NotFound(with_hint(f"No task has the id `{uid}`.", "Use a whole id from get_tasks."))


def _store(task: Task) -> None:
    projects.next_revision(task.project)
    task.save()


def _hold(caller: Caller, task: Task, agent: str) -> None:
    task.claimed_by, task.claiming_token = agent, renewal.token_of(caller)
    task.claimed_at = task.renewed_at = timezone.now()
    _store(task)


def _release(task: Task) -> None:
    """The token stays, so that its agent cannot end what was taken from it."""
    task.claimed_by, task.claimed_at, task.renewed_at = "", None, None


def _end(caller: Caller, task: Task, agent: str | None) -> None:
    _require_open(task)
    _require_free_or_own(caller, task, agent)
    now = timezone.now()
    if task.status(now) == TaskStatus.QUEUED:  # whoever ends it did the work
        _require_not_anothers(caller, task, agent)
        is_last_holder = task.claiming_token == renewal.token_of(caller)
        task.claimed_by = agent or (task.claimed_by if is_last_holder else caller.name)
    task.ended_at = now


def _require_open(task: Task) -> None:
    if task.ended_at:
        status = task.status(timezone.now())
        raise Conflict(f"`{task.uid}` has ended already ({status}). A person can reopen it in the dashboard.")


def _require_free_or_own(caller: Caller, task: Task, agent: str | None) -> None:
    if task.status(timezone.now()) != TaskStatus.CLAIMED:
        return
    if task.claiming_token != renewal.token_of(caller):
        raise Conflict(f"`{task.uid}` is held by `{task.claimed_by}`, through another token. Leave it to them.")
    if agent and not _is_same_agent(task.claimed_by, agent):
        raise Conflict(f"`{task.uid}` is held by `{task.claimed_by}`, not by `{agent}`. Leave it to them.")


def _require_not_anothers(caller: Caller, task: Task, agent: str | None) -> None:
    """Of a task that nobody holds."""
    if agent and task.assigned_to:
        if not _is_same_agent(task.assigned_to, agent):
            raise Conflict(f"`{task.uid}` is assigned to `{task.assigned_to}`, not to `{agent}`. Leave it to them.")
    elif not task.claimed_by and task.claiming_token == renewal.token_of(caller):
        whom = f"`{task.assigned_to}`" if task.assigned_to else "whoever claims it next"
        raise Conflict(f"A person has taken `{task.uid}` back, so it was not ended. It waits for {whom}.")


def _is_same_agent(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


def _spellings(tasks: QuerySet[Task], field: str, agent: str) -> list[str]:
    """How these tasks spell the agent's name. SQLite ignores the case of ASCII letters only."""
    names = tasks.order_by().values_list(field, flat=True).distinct()
    return [name for name in names if _is_same_agent(name, agent)]


def _link(result_ids: list[int], source_id: int) -> None:
    """The source becomes a result's cause, or else a dependency. What the source itself rests on stays as it is."""
    above_source = {source_id, *(target for _, target in links.reachable([source_id], STATED))}
    results = list(Context.objects.filter(id__in=set(result_ids) - above_source).only("uid", "project_id"))
    for result in results:
        if not result.links.filter(kind__in=CAUSAL, target_id=source_id).exists():
            has_cause = result.links.filter(kind=LinkKind.CAUSED_BY).exists()
            links.add(result, LinkKind.DEPENDS_ON if has_cause else LinkKind.CAUSED_BY, [source_id])
    revisions.change([result.id for result in results])
    graph_changed.send(Context, context_ids={result.id for result in results})
