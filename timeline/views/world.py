"""/world-model: every entity at a glance, or one in detail."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Min, OuterRef, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from timeline import buckets, change, context_block, entities, quantities
from timeline.change import Change
from timeline.forms import (
    AddForm,
    CorrectForm,
    MergeForm,
    RulesForm,
    ValueForm,
    state_of_entity,
    state_of_observation,
    without_the_correction,
    world_url,
)
from timeline.models import DEFAULT_WINDOW_HOURS, Bucket, Entity, Observation
from timeline.operations.alerts import list_alerts
from timeline.operations.curation import OfObservation, delete_entity, retract_observation
from timeline.operations.history import get_entity_history
from timeline.views import charts
from wakeiq import app_hooks, projects
from wakeiq.models import Project
from wakeiq.pages.forms import ActionForm
from wakeiq.pages.shell import Actions, Button, PageRequest, asked, chosen_project, page, posted, submit
from wakeiq.seen import State

RANGES = {"24h": 1, "7d": 7, "30d": 30, "1y": 365, "all": 50_000}  # days
_PAGE = 30
_ALERTS = 5
_OBSERVATIONS = 15
_MEASURED_FOR_MOVERS = 60


@dataclass(frozen=True)
class Movers:
    top: list[tuple[Entity, Change]]
    others: int

    def __bool__(self) -> bool:
        return bool(self.top or self.others)


def _changed_lately(project: Project, now: datetime) -> QuerySet[Entity]:
    lately = entities.of_project(project).filter(changed_at__gte=now - timedelta(hours=DEFAULT_WINDOW_HOURS))
    return lately.filter(muted=False).exclude(previous_at=None).exclude(type__in=["event", "mention"])


def movers(project: Project, now: datetime, most: int = 6) -> Movers:
    """What changed in the last day: states first, then the largest moves."""
    changed = _changed_lately(project, now).order_by("-changed_at")
    measured = [(one, change.measure(one, now, DEFAULT_WINDOW_HOURS)) for one in changed[:_MEASURED_FOR_MOVERS]]
    moved = [(one, move) for one, move in measured if move and move.trend != "flat"]
    top = sorted(moved, key=lambda pair: -abs(pair[1].change_pct or 1e9))[:most]
    count = changed.count() if len(measured) == _MEASURED_FOR_MOVERS else len(measured)
    return Movers(top, count - len(top))


def world_page(request: PageRequest) -> HttpResponse:
    project, end = chosen_project(request), timezone.now()
    span = request.GET.get("range", "") if request.GET.get("range") in RANGES else _usual_range(project)
    start, shared = end - timedelta(RANGES[span]), {"ranges": RANGES, "range": span}
    if project and (name := request.GET.get("entity", "")):
        entity = entities.find(project, name)
        return _entity_page(request, project, entity, _first_seen([entity], end) if span == "all" else start, shared)
    add_form = AddForm(request, project)
    if response := submit(request, {}, add_form):
        return response
    if not project:
        return page(request, "timeline/world.html", add_form=add_form, **shared)
    is_filtered = request.GET.get("changed") or request.GET.get("name")
    listed = _changed_lately(project, end) if request.GET.get("changed") else entities.of_project(project)
    listed = listed.filter(key__contains=projects.key_of(request.GET.get("name", "")))
    shown = Paginator(listed.order_by("-has_premise", "is_version", "key"), _PAGE).get_page(request.GET.get("page"))
    start = _first_seen(list(shown), end) if span == "all" else start
    return page(
        request,
        "timeline/world.html",
        project,
        add_form=add_form,
        entities=shown,
        rows=[_row(entity, start, end) for entity in shown],
        movers=movers(project, end),
        in_sessions=[] if is_filtered else app_hooks.call("seen_in_sessions", request.caller, project, RANGES[span]),
        alerts=list_alerts(request.caller, project=project.name, limit=_ALERTS),
        **shared,
    )


def _usual_range(project: Project | None) -> str:
    """With nothing but sessions to show, a month may hold only a few of them."""
    return "30d" if project and project.entities.exists() else "1y"


def _first_seen(shown: list[Entity], now: datetime) -> datetime:
    """At least a day ago. A thinned day has left only its bucket."""
    times = Observation.objects.filter(entity=OuterRef("id")).order_by("observed_at").values("observed_at")
    days = Bucket.objects.filter(entity=OuterRef("id"), seconds=buckets.DAY).order_by("start").values("start")
    first = Entity.objects.filter(id__in=[entity.id for entity in shown]).aggregate(
        time=Min(Subquery(times[:1])), day=Min(Subquery(days[:1]))
    )
    first_day = now if first["day"] is None else buckets.moment(first["day"])
    return min(now - timedelta(1), first["time"] or now, first_day)


def _row(entity: Entity, start: datetime, end: datetime) -> dict[str, Any]:
    return {
        "entity": entity,
        "value": context_block.shown_value(entity),
        "sparkline": charts.sparkline(entity, start, end) if entity.is_numeric else {},
        "lane": charts.lane(entity, start, end) if entity.type == "state" else [],
    }


def _correction_form(request: PageRequest, entity: Entity) -> CorrectForm | None:
    """For the observation that was picked on the chart or in the list."""
    is_posted = request.POST.get("action") == CorrectForm.action
    picked = request.POST.get("observation_id", "") if is_posted else request.GET.get("correct", "")
    if not picked.isdecimal() or not request.caller.can_destroy:
        return None
    observations = entity.observations.all() if is_posted else entity.observations.filter(retracted=False)
    observation = observations.filter(id=int(picked[:18])).first()
    return CorrectForm(request, observation) if observation else None


def _entity_page(
    request: PageRequest, project: Project, entity: Entity, start: datetime, shared: dict[str, Any]
) -> HttpResponse:
    caller, end = request.caller, max(timezone.now(), entity.observed_at or start)
    which = {"project": project.name, "entity": entity.name}

    def delete() -> HttpResponse:
        # By the name that was shown: if that has been merged since, the whole must not go.
        delete_entity(caller, project=project.name, **posted(request, "entity"))
        messages.success(request, f"Erased {entity.name}.")
        return redirect(world_url(project.name))

    def retract() -> HttpResponse:
        retract_observation(caller, **posted(request, "observation_id"))
        messages.success(request, "Retracted.")
        return redirect(without_the_correction(request))

    def observation_state() -> State:
        return state_of_observation(caller, OfObservation.parse(posted(request, "observation_id")).observation_id)

    buttons: Actions = {
        "retract": Button(retract, observation_state),
        "delete": Button(delete, partial(state_of_entity, project, entity.name), atomic=False),
    }
    forms: dict[str, ActionForm] = {
        form.action: form(request, project, entity) for form in (ValueForm, RulesForm, MergeForm)
    }
    if correction := _correction_form(request, entity):
        forms[correction.action] = correction
    if response := submit(request, buttons, *forms.values()):
        return response
    history = get_entity_history(
        caller, **which, since=start.isoformat(), limit=_OBSERVATIONS, **asked(request, "cursor")
    )
    figures = history.summary.model_dump(include={"low", "mean", "high"}, exclude_none=True) if history.summary else {}
    in_range = entity.observations.filter(retracted=False, observed_at__gte=start)
    return page(
        request,
        "timeline/entity.html",
        project,
        entity=entity,
        value=context_block.shown_value(entity),
        change=change.measure(entity, end, DEFAULT_WINDOW_HOURS),
        chart=None if entity.type in ("event", "mention") else charts.chart(entity, start, end, caller),
        alerts=list_alerts(caller, **which, limit=_ALERTS),
        history=history,
        count=history.summary.count if history.summary else in_range.count(),
        is_thinned=bool(buckets.thinned_days(entity, start, end)),
        figures={name: quantities.show(number, entity.unit) for name, number in figures.items()},
        forms=forms,
        **shared,
    )
