"""/contexts: search, filter and add."""

from typing import get_args

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from brain.briefing.modes import Mode
from brain.operations.saves import save_context
from brain.operations.search import Found, load_context, search_context
from contexts.models import ActionType
from contexts.operations.trash import empty_trash
from contexts.operations.upkeep import memory_stats
from contexts.search.ranking import State
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.pages.shell import Actions, Failure, PageRequest, asked, chosen_project, page, posted, submit

_FILTERS = ("tags", "since", "until", "as_of", "action_type", "state", "personality_mode")
_PAGE = 30


def list_page(request: PageRequest) -> HttpResponse:
    project = chosen_project(request)
    actions: Actions = {
        "add": lambda: add_context(request, **posted(request, "project")),
        "empty_trash": lambda: (
            f"Erased {counted(empty_trash(request.caller, project=project and project.name).erased, 'context')}."
        ),
    }
    return submit(request, actions) or page(
        request,
        "contexts/list.html",
        project,
        found=project and _find(request, project),
        stats=project and memory_stats(project),
        filters=asked(request, *_FILTERS),
        modes=get_args(get_args(Mode)[0]),
        action_types=ActionType.values,
        states=get_args(State),
    )


def add_context(request: PageRequest, **given: object) -> HttpResponse:
    typed = posted(request, "content", "rationale", "tags", "assumes")
    saved = save_context(request.caller, **typed, **given, author_type="human")
    messages.success(request, " ".join(["Saved.", *saved.notes]))
    return redirect("context", saved.id)


def _find(request: PageRequest, project: Project) -> Found | None:
    filters = asked(request, *_FILTERS)
    try:
        if query := request.GET.get("q", "").strip():
            within = None if request.GET.get("everywhere") else project.name
            return search_context(request.caller, query=query, project=within, limit=_PAGE, **filters)
        return load_context(request.caller, project=project.name, limit=_PAGE, **filters, **asked(request, "cursor"))
    except Refused as error:
        request.failure = Failure("filter", str(error), error.status)
        return None
