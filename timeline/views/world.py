"""/world-model: every entity at a glance, or one in detail."""

from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from timeline import change, context_block, entities, quantities
from timeline.change import Change
from timeline.models import DEFAULT_WINDOW_HOURS, Entity
from timeline.operations.curation import delete_entity, list_alerts, merge_entities, retract_observation, watch_entity
from timeline.operations.history import get_entity_history
from timeline.operations.observations import add_observation
from timeline.views import charts
from wakeiq import projects
from wakeiq.models import Project
from wakeiq.pages.shell import Actions, PageRequest, asked, chosen_project, page, posted, submit

RANGES = {"24h": 1, "7d": 7, "30d": 30, "1y": 365, "all": 36_500}  # days
_PAGE = 30
_MEASURED_FOR_MOVERS = 60


def movers(project: Project, now: datetime, most: int = 6) -> list[tuple[Entity, Change]]:
    """What changed in the last day: states first, then the largest moves."""
    lately = entities.of_project(project).filter(
        observed_at__gte=now - timedelta(hours=DEFAULT_WINDOW_HOURS), muted=False
    )
    changed = lately.exclude(previous_at=None).exclude(type__in=["event", "mention"]).order_by("-changed_at")
    measured = [(one, change.measure(one, now, DEFAULT_WINDOW_HOURS)) for one in changed[:_MEASURED_FOR_MOVERS]]
    moved = [(one, move) for one, move in measured if move and move.trend != "flat"]
    return sorted(moved, key=lambda pair: -abs(pair[1].change_pct or 1e9))[:most]


def world_page(request: PageRequest) -> HttpResponse:
    project, end = chosen_project(request), timezone.now()
    span = request.GET.get("range", "") if request.GET.get("range") in RANGES else "30d"
    start, shared = end - timedelta(RANGES[span]), {"ranges": RANGES, "range": span}
    if project and (name := request.GET.get("entity", "").replace("\0", "")):
        return _entity_page(request, project, entities.find(project, name), start, shared)

    def add() -> str:
        added = add_observation(request.caller, **posted(request, "project", "entity", "observation_type", "value"))
        return " ".join([f"Recorded {added.entity}: {added.reading()}.", *added.notes])

    if response := submit(request, {"add": add}):
        return response
    shared["types"] = ["metric", "price", "state", "event", "mention"]
    if not project:
        return page(request, "timeline/world.html", **shared)
    wanted = projects.key_of(request.GET.get("name", "").replace("\0", ""))
    listed = entities.of_project(project).filter(key__contains=wanted).order_by("-has_premise", "is_version", "key")
    shown = Paginator(listed, _PAGE).get_page(request.GET.get("page"))
    first_seen = _first_seen(project) if span == "all" else start
    return page(
        request,
        "timeline/world.html",
        project,
        entities=shown,
        rows=[_row(entity, first_seen, end) for entity in shown],
        movers=movers(project, end),
        alerts=list_alerts(request.caller, project=project.name, limit=5).alerts,
        **shared,
    )


def _first_seen(project: Project) -> datetime:
    firsts = (one.observations.order_by("observed_at").first() for one in entities.of_project(project)[:100])
    return min([timezone.now() - timedelta(1), *(first.observed_at for first in firsts if first)])


def _row(entity: Entity, start: datetime, end: datetime) -> dict[str, Any]:
    return {
        "entity": entity,
        "value": context_block.shown_value(entity),
        "sparkline": charts.sparkline(entity, start, end) if entity.is_numeric else "",
        "lane": charts.lane(entity, start, end) if entity.type == "state" else [],
    }


def _entity_page(
    request: PageRequest, project: Project, entity: Entity, start: datetime, shared: dict[str, Any]
) -> HttpResponse:
    caller, end = request.caller, max(timezone.now(), entity.observed_at or start)
    which = {"project": project.name, "entity": entity.name}

    def watch() -> str:
        rules = posted(request, "threshold_pct", "alert_above", "alert_below")
        watch_entity(caller, **which, **rules, muted="muted" in request.POST)
        return "Saved."

    def delete() -> HttpResponse:
        delete_entity(caller, **which)
        return redirect(f"/world-model?{urlencode({'project': project.name})}")

    actions: Actions = {
        "watch": watch,
        "retract": lambda: retract_observation(caller, **posted(request, "observation_id")).saying("Retracted."),
        "merge": lambda: merge_entities(caller, **which, **posted(request, "into")).saying("Merged."),
        "delete": delete,
    }
    if response := submit(request, actions):
        return response
    alerts = list(entity.alerts.filter(observed_at__gte=start).order_by("-observed_at")[:50])
    history = get_entity_history(caller, **which, since=start.isoformat(), limit=15, **asked(request, "cursor"))
    figures = history.summary.model_dump(include={"low", "mean", "high"}, exclude_none=True) if history.summary else {}
    return page(
        request,
        "timeline/entity.html",
        project,
        entity=entity,
        value=context_block.shown_value(entity),
        change=change.measure(entity, end, DEFAULT_WINDOW_HOURS),
        chart=charts.chart(entity, alerts, start, end, caller.zone)
        if entity.type not in ("event", "mention")
        else None,
        alerts=alerts[:10],
        history=history,
        figures={name: quantities.show(number, entity.unit) for name, number in figures.items()},
        rules={
            name: quantities.plain(bound)
            for name in ("alert_above", "alert_below")
            if (bound := getattr(entity, name)) is not None
        },
        **shared,
    )
