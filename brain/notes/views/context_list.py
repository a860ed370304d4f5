"""/contexts: search, filter and add."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse

from brain.notes.views.context_forms import AddForm, FilterForm
from brain.recall import exchanges, modes
from brain.recall.operations.search import load_context, search_context
from contexts.cards import Card
from contexts.operations.trash import empty_trash
from contexts.operations.upkeep import memory_stats
from wakeiq import limits
from wakeiq.api.cursors import cursor_at
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.pages.shell import Failure, PageRequest, asked, chosen_project, page, submit

_PAGE = 30


@dataclass(frozen=True)
class Listing:
    cards: list[Card]
    older: str = ""  # the cursor of the next page, of a list in order of time
    is_cut: bool = False  # of a ranked list


def list_page(request: PageRequest) -> HttpResponse:
    project = chosen_project(request)
    add = AddForm(request, initial={"project": project.name if project else ""})
    if response := submit(request, {"empty_trash": lambda: _erase_shown(request)}, add):
        return response
    if not project:
        return page(request, "contexts/list.html", add=add)
    filters = FilterForm(request, project.name)
    listing = _find(request, filters)
    return page(
        request,
        "contexts/list.html",
        project,
        add=add,
        filters=filters,
        listing=listing,
        last_word=exchanges.endings_among(listing.cards if listing else []),
        stats=memory_stats(project, request.caller),
    )


def _erase_shown(request: PageRequest) -> str:
    result = empty_trash(request.caller, snapshot_ids=request.POST.getlist("snapshot_ids"))
    return result.saying(f"Erased {counted(result.erased, 'context')}.")


def _find(request: PageRequest, filters: FilterForm) -> Listing | None:
    """None if a filter was refused."""
    try:
        if filters.is_valid():
            return _listing(request, filters)
    except Refused as error:
        filters.refuse(error)
    request.failure = request.failure or Failure("filter", "", Refused.status, shown=True)
    return None


def _listing(request: PageRequest, filters: FilterForm) -> Listing:
    caller, narrowing = request.caller, filters.narrowing
    project, everywhere = filters.cleaned_data["project"], filters.cleaned_data["everywhere"]
    most = limits.RESULTS if "more" in request.GET else _PAGE
    ranked: dict[str, Any] = narrowing | {"limit": min(most + 1, limits.RESULTS)}
    if query := request.GET.get("q", "").strip():
        found = search_context(caller, query=query, project=None if everywhere else project, **ranked).contexts
    elif narrowing.get("personality_mode") not in modes.SUGGESTING:
        names = list(caller.projects().values_list("name", flat=True)) if everywhere else [project]
        return _newest(request, names, narrowing)
    elif everywhere:
        why = "This mode ranks one project at a time, unless you search for something."
        raise Refused(why, fields={"everywhere": why})
    else:
        found = load_context(caller, project=project, **ranked).contexts
    return Listing(found[:most], is_cut=len(found) == ranked["limit"])


def _newest(request: PageRequest, project_names: list[str], narrowing: dict[str, str]) -> Listing:
    arguments = narrowing | asked(request, "cursor") | {"limit": _PAGE + 1}
    found = [
        card for name in project_names for card in load_context(request.caller, project=name, **arguments).contexts
    ]
    shown = sorted(found, key=lambda card: (card.timestamp, card.pk), reverse=True)[:_PAGE]
    older = cursor_at(shown[-1].timestamp, shown[-1].pk) if len(found) > _PAGE else ""
    return Listing(modes.by_author(shown) if narrowing.get("personality_mode") == "auditor" else shown, older)
