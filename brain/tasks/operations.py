"""Hand work on: five tools for agents, and what a person can do about a task."""

from typing import Annotated, Literal

from django.utils import timezone
from pydantic import Field

from brain.recall.operations.briefing import prime_context
from brain.tasks import entries, lifecycle
from brain.tasks.entries import TaskEntry
from brain.tasks.models import Task
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Limit, Lowered, Name, Names, Paragraph
from wakeiq.api.cursors import Cursor, cursor_at
from wakeiq.api.operations import UNLISTED, Result, operation
from wakeiq.api.replies import Layout, one_line
from wakeiq.errors import Forbidden
from wakeiq.projects.operations import InProject

_BRIEFING_CHARS = 4000
_MOST_NAMED = 5
Text = Annotated[Paragraph, Field(min_length=1)]


class TaskResult(TaskEntry, Result):
    pass


def _result(caller: Caller, task: Task, notes: list[str] | None = None) -> TaskResult:
    return TaskResult(**dict(entries.of(caller, [task])[0]), notes=notes or [])


def _task_text(task: TaskResult, layout: Layout) -> list[str]:
    return [f"Task in `{task.project}`:\n{entries.line(task)}"]


class CreateTask(InProject):
    objective: Text = Field(description="What to do and when it is done, for an agent that knows nothing else")
    requested_by: Name = Field("", description="Default: the token's name")
    assigned_to: Name = Field("", description="Only this agent may claim it")
    source_context_id: Name | None = Field(None, description="Id of the context that calls for it")


@operation("POST /tasks", effect="adds", toolset="tasks", text=_task_text)
def create_task(caller: Caller, args: CreateTask) -> TaskResult:
    """Leave work for another agent or a later session."""
    task = Task(objective=args.objective, requested_by=args.requested_by or caller.name, assigned_to=args.assigned_to)
    stored, notes = lifecycle.create(caller, args.project, task, args.source_context_id)
    return _result(caller, stored, notes)


class ClaimTask(Arguments):
    agent: Name = Field(description="Your name")
    project: Name | None = Field(None, description="Default: all")
    task_id: Name | None = Field(None, description="Default: the oldest free one")


class Claimed(Result):
    task: TaskEntry | None
    briefing: str | None = None


def _claimed_text(result: Claimed, layout: Layout) -> list[str]:
    if not (task := result.task):
        return ["No task is free for you."]
    # Steps and code need their lines. Quoted, none can pass for a heading.
    objective = "\n  > ".join(task.objective.splitlines())
    lines = [
        f"You hold a task in `{task.project}`, from {task.requested_by} (task_id: {task.id}). "
        "End it with complete_task or fail_task. An hour with no call to WakeIQ frees it for others.",
        f"- Objective: {objective}",
    ]
    if task.source:
        lines.append(f"- It follows from: {entries.quoted(task.source)}")
    return ["\n".join(lines), *(result.briefing or "").split("\n\n")]


@operation("POST /tasks/claim", effect="adds", toolset="tasks", text=_claimed_text)
def claim_task(caller: Caller, args: ClaimTask) -> Claimed:
    """Take a task, with a briefing for it. No other agent gets it while you keep calling."""
    if args.task_id:
        task: Task | None = lifecycle.claim(caller, args.agent, args.task_id, args.project)
    else:
        task = lifecycle.claim_next(caller, args.agent, args.project)
    # If the reply to an earlier claim was lost, the agent would renew that claim for ever without knowing.
    held = lifecycle.held_by(caller, args.agent).exclude(id=task.id if task else 0)
    others = held.values_list("uid", flat=True)[:_MOST_NAMED]
    notes = [f"You still hold {', '.join(others)}. get_tasks shows what you have yet to end."] if others else []
    if not task:
        # An agent can only guess the name by which another has called it.
        if awaited := lifecycle.awaited_agents(caller, args.project, _MOST_NAMED):
            names = ", ".join(f"`{one_line(name)}`" for name in awaited)
            notes.append(f"Tasks wait for {names}. If that is you, claim under that name.")
        return Claimed(task=None, notes=notes)
    (entry,) = entries.of(caller, [task])
    asked = {"project": entry.project, "task": entry.objective, "current_snapshot_id": entry.source_context_id}
    briefing = prime_context.answer(caller, asked, Layout(caller.zone, _BRIEFING_CHARS))
    return Claimed(task=entry, briefing=briefing, notes=notes)


class GetTasks(Arguments):
    project: Name | None = Field(None, description="Default: all")
    status: Annotated[Literal["queued", "claimed", "completed", "failed"], Lowered] | None = None
    assigned_to: Name | None = Field(None, description="An agent's name")
    limit: Limit = 20
    cursor: Cursor | None = Field(None, json_schema_extra=UNLISTED)


class Tasks(Result):
    tasks: list[TaskEntry]
    next_cursor: str | None = None


def _tasks_text(result: Tasks, layout: Layout) -> list[str]:
    if not result.tasks:
        return ["No task matches."]
    names = list(dict.fromkeys(task.project for task in result.tasks))
    blocks = [f"Tasks in {', '.join(f'`{name}`' for name in names)}, newest first:"]
    for task in result.tasks:
        blocks.append(entries.line(task) + (f"\n  Project: {task.project}" if len(names) > 1 else ""))
    if result.next_cursor:
        blocks.append(f"[There are older ones. Call again with cursor={result.next_cursor}]")
    return blocks


@operation("GET /tasks", toolset="tasks", text=_tasks_text)
def get_tasks(caller: Caller, args: GetTasks) -> Tasks:
    """Tasks, newest first, with who holds them, their results and why they failed."""
    found = Task.objects.within(caller).select_related("project").order_by("-created_at", "-id")
    if args.project:
        try:
            found = found.filter(project=projects.find(caller, args.project))
        except projects.UnknownProject as unknown:
            return Tasks(tasks=[], notes=[str(unknown)])
    if args.status:
        found = found.with_status(args.status, timezone.now())
    if args.assigned_to:
        found = found.filter(assigned_to__iexact=args.assigned_to)
    if args.cursor:
        created_at, task_id = args.cursor
        found = found.filter(created_at__lte=created_at).exclude(created_at=created_at, id__gte=task_id)
    rows = list(found[: args.limit + 1])
    page = rows[: args.limit]
    next_cursor = cursor_at(page[-1].created_at, page[-1].id) if len(rows) > args.limit else None
    return Tasks(tasks=entries.of(caller, page), next_cursor=next_cursor)


class OfTask(Arguments):
    task_id: Name


class EndTask(OfTask):
    agent: Name | None = Field(None, description="Your name, as you claimed it")


class CompleteTask(EndTask):
    result_context_ids: Names = Field(default_factory=list, description="Ids of what you saved as its result")


@operation("POST /tasks/{task_id}/complete", effect="adds", toolset="tasks", text=_task_text)
def complete_task(caller: Caller, args: CompleteTask) -> TaskResult:
    """End a task as done. Its results are linked to the context that called for it."""
    return _result(caller, lifecycle.complete(caller, args.task_id, args.agent, args.result_context_ids))


class FailTask(EndTask):
    reason: Text


@operation("POST /tasks/{task_id}/fail", effect="adds", toolset="tasks", text=_task_text)
def fail_task(caller: Caller, args: FailTask) -> TaskResult:
    """End a task that cannot be done, and say why."""
    return _result(caller, lifecycle.fail(caller, args.task_id, args.agent, args.reason))


def _require_person(caller: Caller) -> None:
    """These overrule a claim, which an agent's token must not."""
    if not caller.can_destroy:
        raise Forbidden(f"`{caller.name}` may not overrule a task. A person can, in the dashboard.")


@operation("POST /tasks/{task_id}/reopen", effect="changes")
def reopen_task(caller: Caller, args: OfTask) -> TaskResult:
    """Queue a task again, whether it is held or has ended."""
    _require_person(caller)
    return _result(caller, lifecycle.reopen(caller, args.task_id))


class ReassignTask(OfTask):
    assigned_to: Name = Field("", description="Leave it out to let any agent claim it.")


@operation("POST /tasks/{task_id}/reassign", effect="changes")
def reassign_task(caller: Caller, args: ReassignTask) -> TaskResult:
    """Give an open task to another agent. Whoever else holds it loses it."""
    _require_person(caller)
    return _result(caller, lifecycle.reassign(caller, args.task_id, args.assigned_to))


@operation("POST /tasks/{task_id}/cancel", effect="changes")
def cancel_task(caller: Caller, args: OfTask) -> TaskResult:
    """End an open task as failed, whoever holds it. It can be reopened."""
    _require_person(caller)
    return _result(caller, lifecycle.cancel(caller, args.task_id))


@operation("DELETE /tasks/{task_id}", effect="destroys")
def erase_task(caller: Caller, args: OfTask) -> Result:
    """Remove a task that has ended, for good. Its results stay."""
    lifecycle.erase(caller, args.task_id)
    return Result()
