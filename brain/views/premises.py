"""The panel that an entity's page pulls in: the contexts that rest on it."""

from django.http import HttpResponse
from django.shortcuts import render

from brain.models import Flag
from contexts import cards
from timeline import entities
from timeline.schemas import OfEntity
from wakeiq import projects
from wakeiq.pages.shell import PageRequest


def resting_panel(request: PageRequest) -> HttpResponse:
    asked = OfEntity.parse(request.GET.dict())
    entity = entities.find(projects.find(request.caller, asked.project), asked.entity)
    current = entity.premises.filter(context__trashed_at=None, context__superseded_at=None).order_by("status", "-id")
    premises = list(current[:50])
    followers = Flag.objects.filter(premise__in=premises, reviewed=False, context__project_id=entity.project_id)
    flagged = list(followers.values_list("premise_id", "context_id")[:100])
    known = {card.pk: card for card in cards.by_ids({one.context_id for one in premises} | {pk for _, pk in flagged})}
    rows = [
        (
            one,
            known[one.context_id],
            [known[pk] for premise_id, pk in flagged if premise_id == one.id and pk != one.context_id],
        )
        for one in premises
    ]
    return render(request, "parts/resting.html", {"rows": rows})
