"""The panel that an entity's page pulls in: the contexts that rest on it."""

from django.core.paginator import Paginator
from django.db.models import Count, F, Window
from django.db.models.functions import RowNumber
from django.http import HttpResponse
from django.shortcuts import render

from brain.models import Flag
from contexts import cards
from contexts.models import Context
from timeline import entities
from timeline.schemas import OfEntity
from wakeiq import projects
from wakeiq.pages.shell import PageRequest, asked

_PAGE = 10
_FOLLOWERS = 3  # shown beneath each context


def resting_panel(request: PageRequest) -> HttpResponse:
    which = OfEntity.parse(asked(request, "project", "entity"))
    entity = entities.find(projects.find(request.caller, which.project), which.entity)
    current = Context.objects.within(request.caller).current().filter(project_id=entity.project_id)
    resting = entity.premises.filter(context__in=current).order_by("status", "-id")  # the broken come first
    shown = Paginator(resting, _PAGE).get_page(request.GET.get("page"))
    flagged = Flag.objects.filter(premise__in=[premise.id for premise in shown], context__in=current, reviewed=False)
    followers = list(
        flagged.exclude(context=F("origin"))
        .annotate(place=Window(RowNumber(), "premise", "context"), of=Window(Count("id"), "premise"))
        .filter(place__lte=_FOLLOWERS)
        .values("premise_id", "context_id", "of")
    )
    context_ids = {premise.context_id for premise in shown} | {one["context_id"] for one in followers}
    known = {card.pk: card for card in cards.by_ids(context_ids)}
    rows = []
    for premise in shown:
        own = [one for one in followers if one["premise_id"] == premise.id]
        more = own[0]["of"] - len(own) if own else 0
        rows.append((premise, known[premise.context_id], [known[one["context_id"]] for one in own], more))
    return render(request, "parts/resting.html", {"rows": rows, "page": shown})
