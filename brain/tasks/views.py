"""/tasks: work that was handed on, by state, and what a person can do about it."""

from dataclasses import dataclass
from functools import partial

from django import forms
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from brain.tasks import entries, renewal
from brain.tasks.entries import TaskEntry
from brain.tasks.models import Task, TaskQuerySet, TaskStatus
from brain.tasks.operations import CreateTask, cancel_task, create_task, erase_task, reassign_task, reopen_task
from wakeiq.api.operations import Operation
from wakeiq.pages.forms import ActionForm, Hidden, Text
from wakeiq.pages.shell import Button, PageRequest, named_project, page, paged, posted, submit
from wakeiq.seen import State

_OF_EACH_STATE = 5
_PAGE = 25
# Agents take the oldest first, so a queue is shown in that order.
_STATES = {
    TaskStatus.CLAIMED: ("Being worked on", "claimed_at"),
    TaskStatus.QUEUED: ("Queued", "created_at"),
    TaskStatus.FAILED: ("Failed or cancelled", "-ended_at"),
    TaskStatus.COMPLETED: ("Completed", "-ended_at"),
}
_BUTTONS: dict[str, tuple[Operation, str]] = {
    "reopen": (reopen_task, "The task is queued again."),
    "cancel": (cancel_task, "Cancelled. It can be reopened."),
    "erase": (erase_task, "Erased the task."),
}


@dataclass(frozen=True)
class Group:
    status: str
    title: str
    page: Page
    tasks: list[TaskEntry]


class CreateForm(ActionForm):
    action, schema = "create", CreateTask

    project = Text("Project")
    objective = Text("What to do, and when it is done", widget=forms.Textarea, rows=3)
    assigned_to = Text("For", placeholder="Any agent")

    def save(self) -> str:
        return create_task(self.caller, **self.cleaned_data).saying("The task is queued.")


class ReassignForm(ActionForm):
    action, atomic = "reassign", True

    task_id = Hidden()
    assigned_to = Text("Give it to", placeholder="Any agent", autofocus=True)

    def state(self) -> State:
        return _state(self.request, self["task_id"].value())

    def save(self) -> HttpResponse:
        task = reassign_task(self.caller, **self.cleaned_data)
        messages.success(self.request, f"The task is {entries.standing(task)}.")
        kept = self.request.GET.copy()
        kept.pop("reassign", None)
        return redirect(f"{self.request.path}?{kept.urlencode()}")


def tasks_page(request: PageRequest) -> HttpResponse:
    project = named_project(request)
    create = CreateForm(request, initial={"project": project.name if project else _only_project(request)})
    reassign = ReassignForm(request)
    state = partial(_state, request, request.POST.get("task_id"))
    buttons = {name: Button(partial(_press, request, name), state, atomic=name != "erase") for name in _BUTTONS}
    renewal.flush()
    if response := submit(request, buttons, create, reassign):
        return response
    tasks = Task.objects.within(request.caller).select_related("project")
    groups = _groups(request, tasks.filter(project=project) if project else tasks)
    reassigned_id = request.POST.get("task_id") if reassign.is_bound else request.GET.get("reassign")
    reassigned = next((task for group in groups for task in group.tasks if task.id == reassigned_id), None)
    if reassigned:
        reassign.initial = {"task_id": reassigned.id, "assigned_to": reassigned.assigned_to}
    elif request.failure and reassign.is_bound:  # its task has left the page, and the form with it
        request.failure.shown = False
    return page(
        request,
        "tasks.html",
        project,
        groups=groups,
        status=request.GET["status"] if request.GET.get("status") in _STATES else "",
        has_tasks=any(group.page.paginator.count for group in groups),
        create=create,
        reassign=reassign,
        reassigned=reassigned,
    )


def _only_project(request: PageRequest) -> str:
    names = request.caller.projects().values_list("name", flat=True)[:2]
    return names[0] if len(names) == 1 else ""


def _state(request: PageRequest, task_id: str | None) -> State:
    named = Task.objects.within(request.caller).select_related("project").filter(uid=(task_id or "").replace("\0", ""))
    return next((task.seen for task in entries.of(request.caller, named)), {})


def _press(request: PageRequest, button: str) -> str:
    operation, done = _BUTTONS[button]
    return operation(request.caller, **posted(request, "task_id")).saying(done)


def _groups(request: PageRequest, tasks: TaskQuerySet) -> list[Group]:
    """Each state with its count. The first few tasks of each, or a page of those in the state that the URL names."""
    now, chosen = timezone.now(), request.GET.get("status")
    pages, listed = {}, list[Task]()
    for status, (_, order) in _STATES.items():
        own = tasks.with_status(status, now).order_by(order, "id")
        pages[status] = paged(request, own, _PAGE) if status == chosen else Paginator(own, _OF_EACH_STATE).page(1)
        if status == chosen or chosen not in _STATES:
            listed += pages[status]
    shown = entries.of(request.caller, listed)
    return [
        Group(status, title, pages[status], [task for task in shown if task.status == status])
        for status, (title, _) in _STATES.items()
    ]
