"""/recall: try a query or a task, and see each score's parts and the exact text that an agent gets."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse

from brain.models import Briefing, Session
from brain.operations.briefing import prime_context
from brain.operations.search import search_context
from brain.prediction import usage
from contexts import cards
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Operation
from wakeiq.api.replies import Layout
from wakeiq.models import Project
from wakeiq.pages.forms import Hidden, SchemaForm, Text
from wakeiq.pages.shell import PageRequest, chosen_project, page, paged

_RECENT_BRIEFINGS = 8


class RecallForm(SchemaForm):
    project = Hidden()
    text = Text("A task or a query", placeholder="Speed up the checkout")


def recall_page(request: PageRequest) -> HttpResponse:
    caller, project = request.caller, chosen_project(request)
    if not project:
        return page(request, "recall.html")
    form = RecallForm(request.GET.dict() | {"project": project.name})
    text, searching = form["text"].data or "", request.GET.get("as") == "search"
    tool: Operation = search_context if searching else prime_context
    result = tool(caller, project=project.name, **{"query" if searching else "task": text.strip()})
    usage.flush()
    briefings = paged(request, _open_briefings(caller, project), _RECENT_BRIEFINGS)
    return page(
        request,
        "recall.html",
        project,
        tool=tool.name,
        ranking=_ranking(result),
        reply=tool.describe(result, Layout(caller.zone)),
        form=form,
        page=briefings,
        briefings=_with_uses(caller, list(briefings)),
    )


def _ranking(result: Any) -> list[dict[str, Any]]:
    """Each context with its parts, as shares of the largest part on the page."""
    largest = max((abs(part) for parts in result.parts.values() for part in parts.values()), default=0) or 1
    ranking = []
    for card in result.contexts:
        parts = sorted(result.parts[card.id].items(), key=lambda part: -part[1])
        shown = [(name, value, round(100 * abs(value) / largest)) for name, value in parts if abs(value) >= 0.05]
        ranking.append({"card": card, "parts": shown})
    return ranking


def _open_briefings(caller: Caller, project: Project) -> QuerySet[Briefing]:
    """Not those of another member's private session: their tasks are that member's words."""
    closed = project.sessions.filter(label=OuterRef("session")).exclude(Session.reach(caller))
    return (
        project.briefings.exclude(Exists(closed))
        .filter(Q(member_id=caller.member_id) | Q(task="") | Q(member=None))
        .order_by("-id")
        .prefetch_related("uses")
    )


def _with_uses(caller: Caller, recent: list[Briefing]) -> list[dict[str, Any]]:
    known = {card.pk: card for card in cards.within(caller, {one for briefing in recent for one in briefing.offered})}
    entries = []
    for briefing in recent:
        used = {one for use in briefing.uses.all() if use.kind != "unhelpful" for one in use.used}
        offered = [(known[one], one in used) for one in briefing.offered if one in known]
        entries.append(
            {"briefing": briefing, "offered": offered, "hits": len(used & set(briefing.offered)), "used": len(used)}
        )
    return entries
