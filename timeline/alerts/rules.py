"""Look at what is new on watched entities, and raise an alert where a move is worth a person's attention."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from timeline import change, quantities
from timeline.alerts.novelty import SHORT_HISTORY
from timeline.models import DEFAULT_WINDOW_HOURS, Alert, Entity, Observation
from timeline.recorder import same_state
from wakeiq import projects
from wakeiq.api.replies import clip
from wakeiq.storage import db

_WINDOW = timedelta(hours=DEFAULT_WINDOW_HOURS)
_NEWEST_READ = 2000
_OVER = 0.1  # a move is over once no more than this share of it is left


@dataclass(frozen=True, slots=True)
class Finding:
    reason: str
    text: str
    observed_at: datetime
    change_pct: float | None = None


def raise_alert(entity: Entity, finding: Finding) -> None:
    """Inside a transaction. One move alerts once: a broken premise rewords the alert that its move raised."""
    same_move = entity.alerts.filter(observed_at=finding.observed_at).first()
    if not same_move:
        Alert.objects.create(entity=entity, **asdict(finding))
    elif finding.reason == "premise":
        entity.alerts.filter(id=same_move.id).update(reason=finding.reason, text=finding.text, seen=False)


def examine_all(now: datetime) -> None:
    waiting = Entity.objects.filter(unexamined=True, project__deleted=False).order_by("id")
    for entity_id in list(waiting.values_list("id", flat=True)):
        with db.writing():
            for project in projects.by_ids(Entity.objects.filter(id=entity_id).values_list("project_id", flat=True)):
                projects.next_revision(project)
                if entity := Entity.objects.filter(id=entity_id, unexamined=True).first():
                    _examine(entity, now)


def _examine(entity: Entity, now: datetime) -> None:
    values = entity.observations.filter(retracted=False, late=False, observation_type__in=entity.value_types)
    newest = list(values.filter(observed_at__gte=now - _WINDOW).order_by("-observed_at", "-id")[:_NEWEST_READ])
    fresh = [one for one in reversed(newest) if one.id > entity.examined_id]
    if entity.is_numeric:
        finding = _broken_rule(entity, fresh) or (_notable_move(entity, fresh, now) if fresh else None)
        state = _rule_broken_by(entity, entity.number)
    else:
        before = (
            values.filter(observed_at__lt=fresh[0].observed_at).order_by("-observed_at", "-id").first()
            if fresh
            else None
        )
        finding = _state_change(entity, before.value if before else entity.examined_state, fresh)
        state = entity.value
    if finding and entity.is_watched:
        raise_alert(entity, finding)
    examined_id = max([entity.examined_id, *(one.id for one in fresh)])
    Entity.objects.filter(id=entity.id).update(unexamined=False, examined_id=examined_id, examined_state=state)


def _state_change(entity: Entity, before: str, fresh: list[Observation]) -> Finding | None:
    states, changed_at = [before] if before else [], None
    for one in fresh:
        if not states or not same_state(one.value, states[-1]):
            changed_at = one.observed_at if states else None
            states.append(one.value)
    path = " → ".join(clip(state, 60) for state in states[-5:])
    return Finding("state", f"{entity.name}: {path}", changed_at) if changed_at else None


def _rule_broken_by(entity: Entity, number: float | None) -> str:
    if number is not None and entity.alert_above is not None and number > entity.alert_above:
        return f"above {quantities.show(entity.alert_above, entity.unit)}"
    if number is not None and entity.alert_below is not None and number < entity.alert_below:
        return f"below {quantities.show(entity.alert_below, entity.unit)}"
    return ""


def _broken_rule(entity: Entity, fresh: list[Observation]) -> Finding | None:
    """Only the crossing alerts, not every point beyond the line."""
    finding, before = None, entity.examined_state
    for one in fresh:
        broken = _rule_broken_by(entity, one.number)
        if broken and broken != before:
            text = f"{entity.name} is {quantities.show(one.number or 0, entity.unit)}, {broken}"
            finding = Finding("rule", text, one.observed_at)
        before = broken
    return finding


def _notable_move(entity: Entity, fresh: list[Observation], now: datetime) -> Finding | None:
    start = now - _WINDOW
    last_alert = entity.alerts.filter(observed_at__gte=start).order_by("-observed_at").first()
    unusual = entity.observations.filter(unusual=True, observed_at__gt=last_alert.observed_at if last_alert else start)
    is_short = entity.detector.get("count", 0) <= SHORT_HISTORY
    if not is_short and not unusual.exists():
        return None
    base = change.baseline(entity, start)
    # A spike that has already passed counts as much as a value that stays.
    ends = [*unusual.filter(id__gt=entity.examined_id).order_by("-observed_at")[:20], fresh[-1]]
    furthest = max(ends, key=lambda one: abs((one.number or 0) - base[0]))
    moved = change.of_numbers(base, (furthest.number or 0, furthest.observed_at), entity.unit)
    if not moved.passes(entity.threshold_pct) or (last_alert and _is_same_move(last_alert, base[0], furthest)):
        return None
    text = f"{entity.name}: {moved}{'' if is_short else ', which is unusual for it'}"
    return Finding("move" if is_short else "unusual", text, moved.current_at, moved.change_pct)


def _is_same_move(alerted: Alert, base: float, latest: Observation) -> bool:
    """It is another once it has turned the other way, gone twice as far, or been over in between."""
    numbers = Observation.objects.filter(entity_id=alerted.entity_id, retracted=False).exclude(number=None)
    then = numbers.filter(observed_at=alerted.observed_at).order_by("-id").first()
    if not then or not (step := (then.number or 0) - base):
        return False
    between = numbers.filter(observed_at__gt=alerted.observed_at, observed_at__lt=latest.observed_at)
    nearly_back = base + step * _OVER
    was_over = (
        between.filter(number__lte=nearly_back) if step > 0 else between.filter(number__gte=nearly_back)
    ).exists()
    return 0 < ((latest.number or 0) - base) / step < 2 and not was_over
