"""/playbooks: every playbook, and what the chosen project's sessions have taught."""

from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse

from brain.lessons import operations, settling
from brain.lessons.operations import list_lessons, settle_lesson
from brain.lessons.rules.operations import Rules, list_rules
from playbooks.forms import AddForm, ImportForm
from playbooks.operations.contents import list_playbooks
from wakeiq import seen
from wakeiq.errors import NotFound
from wakeiq.models import Project
from wakeiq.pages.shell import Button, PageRequest, chosen_project, page, posted, submit

_TABS = {"rule": "Rules", "pitfall": "Pitfalls", "fix": "Fixes"}
_PAGE_SIZE = 20
_MOST_LISTED = 100_000
_VERBS = ("keep", "reword", "dismiss", "undo")


def playbooks_page(request: PageRequest) -> HttpResponse:
    add, upload = AddForm(request), ImportForm(request)
    buttons = {verb: Button(partial(_settle, request, verb), partial(_state, request)) for verb in _VERBS}
    if response := submit(request, buttons, add, upload):
        return response
    project = chosen_project(request)
    shelf = {"add": add, "upload": upload, "shelf": list_playbooks(request.caller).playbooks}
    return page(request, "playbooks/shelf.html", project, **shelf, **(_learned(request, project) if project else {}))


def _learned(request: PageRequest, project: Project) -> dict[str, Any]:
    kind = request.GET.get("learned")
    if kind not in _TABS:
        kind = "rule" if project.rules.filter(member=request.caller.member_id).exists() else "pitfall"
    asked_for = Paginator(range(_MOST_LISTED), _PAGE_SIZE).get_page(request.GET.get("page"))
    offset = asked_for.start_index() - 1
    asked = {"project": project.name, "limit": _PAGE_SIZE, "offset": offset}
    found = list_rules(request.caller, **asked) if kind == "rule" else list_lessons(request.caller, kind=kind, **asked)
    return {
        "lesson_tabs": _TABS,
        "lesson_kind": kind,
        "lessons": found.rules if isinstance(found, Rules) else found.lessons,
        "still_learning": found.notes,
        "page": Paginator(range(found.total), _PAGE_SIZE).get_page(asked_for.number),
        "wording_chars": settling.WORDING_CHARS,
        "has_colleagues": settling.has_colleagues(request.caller),
        # A rewording that was refused keeps what was typed.
        "typed": posted(request, "lesson_id", "text") if request.POST.get("action") == "reword" else {},
    }


def _settle(request: PageRequest, verb: str) -> str:
    return settle_lesson(request.caller, verb=verb, **posted(request, "project", "lesson_id", "text")).outcome


def _state(request: PageRequest) -> seen.State:
    try:
        return operations.state_of(request.caller, operations.OfLesson.parse(posted(request, "project", "lesson_id")))
    except NotFound:
        return {}
