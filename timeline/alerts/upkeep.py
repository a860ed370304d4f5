"""Keep an entity's alerts in step with its history: as values arrive, and after a correction."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from timeline.alerts.findings import MOST_OPEN, WINDOW, Walk
from timeline.models import Alert, Delivery, Entity, Observation, Reason, premises_wanted
from wakeiq import projects
from wakeiq.jobs import background
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows

_POINTS_AT_ONCE = 2000
_POINTS_REPLAYED = 5000


def examine_all(now: datetime) -> bool:
    """Whether more is left. It pauses between short transactions, since a batch can touch thousands of entities."""
    waiting = Entity.objects.filter(unexamined=True, project__deleted=False)
    for project in list(Project.objects.filter(id__in=waiting.values("project_id"))):
        own = waiting.filter(project=project).order_by("id").defer("detector")
        for batch in db.write_batches(list(own.values_list("id", flat=True))):
            with db.writing():
                projects.lock_workspace(project.workspace_id)
                _pass_over_the_unchanged(own.filter(id__in=batch))
        for batch in db.write_batches(list(own.values_list("id", flat=True)), 1):
            if background.stopping.is_set():
                return False
            with db.writing():
                projects.lock_workspace(project.workspace_id)
                if (entity := own.filter(id__in=batch).first()) and _examine(entity, now):
                    projects.next_revision(project)
    return waiting.exists()


def _pass_over_the_unchanged(waiting: QuerySet[Entity]) -> None:
    """A value that has never changed can break only a rule or a premise."""
    newest = Observation.objects.filter(entity=OuterRef("id")).order_by("-observed_at", "-id").values("id")[:1]
    unchanged = waiting.filter(previous_at=None, has_premise=False, alert_above=None, alert_below=None)
    unchanged.update(unexamined=False, examined_id=Coalesce(Subquery(newest), 0))


def _examine(entity: Entity, now: datetime) -> bool:
    """Whether its alerts have changed."""
    values = _values(entity)
    examined = Observation.objects.filter(id=entity.examined_id, entity=entity, late=False, retracted=False).first()
    # Values that were current when they came are in order by id as well as by time.
    since = max(examined.observed_at, now - 2 * WINDOW) if examined else now - 2 * WINDOW
    fresh = list(values.filter(late=False, id__gt=entity.examined_id, observed_at__gte=since)[:_POINTS_AT_ONCE])
    place: dict[str, object] = {"unexamined": len(fresh) == _POINTS_AT_ONCE}
    if not fresh:
        Entity.objects.filter(id=entity.id).update(**place)
        return False
    Entity.objects.filter(id=entity.id).update(**place, examined_id=max(point.id for point in fresh))
    first = fresh[0]
    before = values.filter(observed_at__lte=first.observed_at, late=False)
    previous = before.exclude(observed_at=first.observed_at, id__gte=first.id).last()
    earlier = _newest_alerts(entity.alerts.all())
    were_open = [alert for alert in earlier if not alert.ended_at]
    found = _walk(entity, previous, earlier, fresh)
    ended = [alert for alert in were_open if alert.ended_at]
    Alert.objects.bulk_update(ended, ["ended_at"])
    _raise(entity, found, now)
    return bool(ended or found)


def earliest_replayed(entity: Entity) -> datetime:
    """How far back a replay can begin and still reach the present."""
    times = _values(entity).reverse().values_list("observed_at", flat=True)
    return list(times[:_POINTS_REPLAYED])[-1] if times.exists() else timezone.now()


def replay(entity: Entity, since: datetime) -> None:
    """Inside a transaction, after a correction. An alert that still stands keeps its delivery and its settling."""
    now, values = timezone.now(), _values(entity)
    points = list(values.filter(observed_at__gte=since)[: _POINTS_REPLAYED + 1])
    stored = entity.alerts.filter(observed_at__gte=since)
    if is_cut := len(points) > _POINTS_REPLAYED:
        stored = stored.filter(observed_at__lte=points[-1].observed_at)
    earlier = _newest_alerts(entity.alerts.filter(observed_at__lt=since))
    for alert in earlier:
        if alert.ended_at and alert.ended_at >= since:
            alert.ended_at = None
    found = _walk(entity, values.filter(observed_at__lt=since).last(), earlier, _current_on_arrival(points))
    Alert.objects.bulk_update(earlier, ["ended_at"])
    new, withdrawn = _carry_over(found, list(stored.order_by("id")))
    for batch in db.batches(withdrawn):
        Alert.objects.filter(id__in=[alert.id for alert in batch]).delete()
    # An old alert needs attention only if it takes the place of one that did.
    needed_attention = any(not alert.seen for alert in withdrawn)
    for alert in new:
        alert.seen = alert.observed_at < now - WINDOW and not needed_attention
    _raise(entity, new, now)
    if points and not is_cut:
        examined_id = max(entity.examined_id, *(point.id for point in points))
        Entity.objects.filter(id=entity.id).update(examined_id=examined_id)


def _values(entity: Entity) -> QuerySet[Observation]:
    values = entity.observations.filter(retracted=False, observation_type__in=entity.value_types)
    return values.order_by("observed_at", "id")


def _newest_alerts(alerts: QuerySet[Alert]) -> list[Alert]:
    return list(alerts.order_by("-observed_at", "-id")[:MOST_OPEN])[::-1]


def _current_on_arrival(points: list[Observation]) -> list[Observation]:
    """Without those that arrived after a newer one."""
    kept: list[Observation] = []
    for point in reversed(points):
        if not kept or point.id < kept[-1].id:
            kept.append(point)
    return kept[::-1]


def _walk(entity: Entity, previous: Observation | None, earlier: list[Alert], points: list[Observation]) -> list[Alert]:
    answers: list[tuple[Any, Any]] = premises_wanted.send(Entity, entity=entity)
    premises = [premise for _, answer in answers for premise in answer]
    walk = Walk(entity, previous, earlier, premises)
    for point in points:
        walk.step(point)
    return walk.found


def _carry_over(found: list[Alert], stored: list[Alert]) -> tuple[list[Alert], list[Alert]]:
    """Reword the stored alerts that were found again. Returns the new ones, and those that are withdrawn."""
    by_moment = defaultdict(list)
    for alert in stored:
        by_moment[alert.observed_at].append(alert)
    new = []
    for alert in found:
        candidates = by_moment[alert.observed_at]
        same = next((one for one in candidates if one.number in (alert.number, None)), None)
        if not same:
            new.append(alert)
            continue
        candidates.remove(same)
        for name in ("reason", "text", "change_pct", "number", "baseline", "rule", "ended_at"):
            setattr(same, name, getattr(alert, name))
        hot_rows.update(same)
    return new, [alert for left in by_moment.values() for alert in left]


def _raise(entity: Entity, alerts: list[Alert], now: datetime) -> None:
    wanted = [alert for alert in alerts if entity.is_watched or (alert.reason == Reason.PREMISE and not entity.muted)]
    for alert in wanted:
        if alert.observed_at < now - WINDOW:
            alert.delivery = Delivery.SHOWN
    hot_rows.insert(wanted)
