"""Keep an entity's stored alerts equal to what its values, rules and mutes give.

Whatever changes one of those notes the earliest time that it affects, in `Entity.examine_from`. The values are then
walked from that time on, and the stored alerts made to agree. A new value at the end is the shortest such walk.
"""

from datetime import datetime

from django.db.models import Exists, Max, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from timeline.alerts import carry_over, verdicts
from timeline.alerts.findings import WINDOW, Walk
from timeline.models import Alert, Entity, Observation, Reason
from wakeiq import app_hooks, projects
from wakeiq.jobs import background
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows

POINTS_AT_ONCE = 2000


def examine_all(now: datetime) -> bool:
    """Whether more is left. It pauses between short transactions, since a batch can touch thousands of entities."""
    waiting = Entity.objects.filter(examine_from__isnull=False, project__deleted=False)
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
                if (entity := own.filter(id__in=batch).first()) and examine(entity, now):
                    projects.next_revision(project)
    return waiting.exists()


def _pass_over_the_unchanged(waiting: QuerySet[Entity]) -> None:
    """A value that has never changed can break only a rule or a premise."""
    newest = Observation.objects.filter(entity=OuterRef("id")).order_by("-observed_at", "-id").values("id")[:1]
    unchanged = waiting.filter(previous_at=None, has_premise=False, alert_above=None, alert_below=None, judge_from=None)
    never_alerted = unchanged.exclude(Exists(Alert.objects.filter(entity=OuterRef("id"))))
    never_alerted.update(examine_from=None, examined_id=Coalesce(Subquery(newest), 0))


def examine(entity: Entity, now: datetime, *, after_a_mistake: bool = False) -> bool:
    """Inside a transaction: walk the next stretch of values. Returns whether a page would now show something else."""
    since, was_reordered = entity.examine_from, entity.judge_from is not None
    assert since
    if entity.judge_from:
        verdicts.judge_again(entity, entity.judge_from)
    points, rest_from = _next_stretch(entity, since)
    stored = _stored_alerts(entity, since, rest_from)
    before = {alert.id: carry_over.state_of(alert) for alert in stored}
    fixed, replaceable = _split(entity, stored, since)

    premises = app_hooks.call("premises_on", entity)
    walk = Walk(entity, entity.values().filter(observed_at__lt=since).last(), fixed, premises)
    latest = entity.values().last() if rest_from else None
    raised = [(alert, point) for point in points if (alert := walk.step(point))]
    found = []
    for alert, point in raised:
        is_over = alert.ended_at or (latest and walk.is_ended_by(alert, latest))
        # A broken bound matters however it comes to light. A move does if a wrong value had hidden it.
        still_matters = not is_over and (after_a_mistake or alert.reason in (Reason.RULE, Reason.PREMISE))
        found.append(carry_over.Found(alert, is_news=_is_fresh(entity, point) or still_matters))
    added = carry_over.replace(entity, replaceable, found, now)
    changed = [alert for alert in stored if carry_over.state_of(alert) != before[alert.id]]
    for alert in changed:
        hot_rows.update(alert)

    entity.examine_from, entity.judge_from = rest_from, None
    if not rest_from:
        entity.examined_id = max([entity.examined_id, *(point.id for point in points)])
    entity.save(update_fields=["examine_from", "judge_from", "examined_id"])
    return bool(added or changed or was_reordered)


def take_as_history(entity: Entity) -> None:
    """Values that were copied in are no news, unless they leave an alert open."""
    entity.examined_id = entity.observations.aggregate(last=Max("id"))["last"] or 0


def _next_stretch(entity: Entity, since: datetime) -> tuple[list[Observation], datetime | None]:
    """Its values, and when the stretch after it begins. Values of one moment stay together."""
    values = entity.values().filter(observed_at__gte=since).defer("expires_at")
    points = list(values[:POINTS_AT_ONCE])
    if len(points) < POINTS_AT_ONCE:
        return points, None
    last = points[-1]
    points += values.filter(observed_at=last.observed_at, id__gt=last.id)
    return points, values.filter(observed_at__gt=last.observed_at).values_list("observed_at", flat=True).first()


def _stored_alerts(entity: Entity, since: datetime, rest_from: datetime | None) -> list[Alert]:
    """Those of the stretch, withdrawn or not, and the earlier ones that reach into it or may silence a move in it."""
    own = Alert.with_withdrawn.filter(entity=entity)
    near = own.filter(observed_at__gte=since - 2 * WINDOW)
    if rest_from:
        near = near.filter(observed_at__lt=rest_from)
    earlier = own.filter(observed_at__lt=since)
    # Three queries, each of which has an index to go by.
    parts = (near, earlier.filter(ended_at=None), earlier.filter(ended_at__gte=since))
    by_id = {alert.id: alert for part in parts for alert in part}
    return sorted(by_id.values(), key=lambda alert: (alert.observed_at, alert.id))


def _split(entity: Entity, stored: list[Alert], since: datetime) -> tuple[list[Alert], list[Alert]]:
    """The alerts that the walk takes as given, and those that it must find again.

    What rests on a value that has expired cannot be worked out again, so it stays as it is.
    """
    moments = {at for alert in stored for at in (alert.observed_at, alert.ended_at) if at and at >= since}
    kept: set[datetime] = set()
    for batch in db.batches(moments):
        kept.update(entity.observations.filter(observed_at__in=batch).values_list("observed_at", flat=True))
    fixed, replaceable = [], []
    for alert in stored:
        if alert.observed_at in kept:
            replaceable.append(alert)
        elif not alert.withdrawn:
            if alert.ended_at in kept:
                alert.ended_at = None
            fixed.append(alert)
    return fixed, replaceable


def _is_fresh(entity: Entity, point: Observation) -> bool:
    """Whether it came as the current value, since the last walk."""
    return point.id > entity.examined_id and not point.late
