"""Add observations: check their units, judge them, and keep each entity's current value."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from timeline import buckets, entities, quantities
from timeline.alerts.novelty import Detector
from timeline.models import NUMERIC_TYPES, Entity, values_changed
from timeline.schemas import NewObservation
from wakeiq import projects
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows

LIFE = timedelta(days=30)
# A version from the repository's files outranks one that a command printed, which depends on the shell it ran in.
FROM_MANIFEST, FROM_COMMAND = "manifest", "command"
# These swing with which tests were picked, so they start muted.
_NOISY = ("tests passed", "tests skipped", "test time")
_PLAUSIBLE_STEP = 100
_SAME_STATES = {"passing": "green", "failing": "red", "online": "up", "offline": "down"}
_COLUMNS = (
    *("entity_id", "observed_at", "observation_type", "value", "unit", "number", "source", "confidence", "chat_id"),
    *("expires_at", "unusual", "late", "retracted"),
)


@dataclass(slots=True)
class Point:
    new: NewObservation
    entity: Entity
    at: datetime
    number: float | None
    expires_at: datetime
    unusual: bool = False
    id: int = 0


class Misfit(Refused):
    """An observation that its entity cannot take."""


def record(
    project: Project, news: Sequence[NewObservation], source: str, skipped: dict[int, str] | None = None
) -> list[Point]:
    """Inside a transaction: all or none. With `skipped`, misfits are left out and explained there by row."""
    revision, now = projects.next_revision(project), timezone.now()
    usual_expiry = now + LIFE
    keys = {name: projects.key_of(name) for name in {new.entity for new in news}}
    known = entities.by_keys(project, set(keys.values()))
    points, by_entity = [], defaultdict(list)
    for row, new in enumerate(news):
        key = keys[new.entity]
        entity = known.get(key) or known.setdefault(key, _create(project, key, new))
        try:
            number = _fit(entity, new)
            # Another machine's clock may run a little ahead, and must not hide what is seen now.
            at = new.observed_at or max(now, entity.observed_at or now)
            point = Point(new, entity, at, number, new.expires_at or usual_expiry)
        except Misfit as misfit:
            if skipped is None:
                raise Misfit(f"`observations[{row}]`: {misfit}" if len(news) > 1 else str(misfit)) from None
            skipped[row] = str(misfit)
            continue
        if not _adds_nothing(entity, new, new.source or source):
            points.append(point)
            by_entity[entity.id].append(point)
    for own in by_entity.values():
        own[0].entity.revision = revision
        _append(own[0].entity, sorted(own, key=lambda point: point.at), source, now)
    values_changed.send(Entity, project=project, entities=[own[0].entity for own in by_entity.values()])
    return points


def _create(project: Project, key: str, new: NewObservation) -> Entity:
    entity = Entity(project=project, key=key, name=new.entity, type=new.observation_type, muted=key in _NOISY)
    entity.first_keyword, entity.last_keyword = entities.keywords(new.entity)
    hot_rows.insert([entity])
    return entity


def _fit(entity: Entity, new: NewObservation) -> float | None:
    """The observation's number in the entity's unit, if it has one."""
    kind = new.observation_type
    if kind not in entity.value_types:
        if kind == "mention" or (kind == "event" and entity.type != "mention"):
            return None
        if entity.type not in ("mention", "event"):
            raise Misfit(f"`{entity.name}` is a {entity.type}, so it cannot take a {kind}. Use another name.")
        entity.type, entity.value, entity.observed_at = kind, "", None  # what was only talked about now has a value
    if kind not in NUMERIC_TYPES:
        return None
    step = abs(float(new.value) / entity.number) if new.unit and not entity.unit and entity.number else 0
    if step and not 1 / _PLAUSIBLE_STEP < step < _PLAUSIBLE_STEP:
        raise Misfit(
            f"`{entity.name}` was {entity.value} with no unit, which can hardly have been {new.unit}. "
            "Use the same unit as before, or another name."
        )
    entity.unit = entity.unit or new.unit
    scale = quantities.factor(new.unit or entity.unit, entity.unit)
    if scale is None:
        raise Misfit(f"`{entity.name}` is measured in {entity.unit}, and {new.unit} does not convert to that.")
    return float(new.value) * scale


def _adds_nothing(entity: Entity, new: NewObservation, source: str) -> bool:
    """Manifests are read at every session's start; only a change is news."""
    if entity.source != FROM_MANIFEST:
        return False
    return source == FROM_COMMAND or (source == FROM_MANIFEST and new.value == entity.value)


def _append(entity: Entity, points: list[Point], source: str, now: datetime) -> None:
    detector = Detector(_detector_state(entity) if entity.is_numeric else {})
    usual_expiry, value_types = db.stamp(now + LIFE), entity.value_types
    rows, any_late = [], False
    for point in points:
        new = point.new
        late = entity.observed_at is not None and point.at < entity.observed_at
        if new.observation_type in value_types and not late:
            point.unusual = point.number is not None and detector.is_unusual(point.number)
            _take_value(entity, point, new.source or source)
        any_late |= late
        unit = new.unit or (entity.unit if point.number is not None else "")
        expiry = db.stamp(new.expires_at) if new.expires_at else usual_expiry
        details = (new.source or source, new.confidence, new.chat_id, expiry, point.unusual, late, False)
        rows.append((entity.id, db.stamp(point.at), new.observation_type, new.value, unit, point.number, *details))
    for point, row_id in zip(points, hot_rows.insert_rows("timeline_observation", _COLUMNS, rows), strict=True):
        point.id = row_id
    if entity.is_numeric:
        buckets.add(entity, ((point.at.timestamp(), point.number) for point in points if point.number is not None))
    elif any_late:
        reread_current(entity)
    entity.detector, entity.unexamined = detector.state() if entity.is_numeric else {}, True
    _tidy_value(entity)
    hot_rows.update(entity)


def _detector_state(entity: Entity) -> dict:
    return json.loads(db.rows("SELECT detector FROM timeline_entity WHERE id = %s", [entity.id])[0][0])


def _take_value(entity: Entity, point: Point, source: str) -> None:
    differs = point.number != entity.number if entity.is_numeric else not same_state(point.new.value, entity.value)
    if differs or not entity.observed_at:
        entity.previous_value, entity.previous_at, entity.changed_at = entity.value, entity.observed_at, point.at
    entity.value, entity.number, entity.observed_at, entity.source = point.new.value, point.number, point.at, source


def _tidy_value(entity: Entity) -> None:
    if entity.number is not None:
        entity.value = quantities.plain(entity.number)
    entity.is_version = entity.type == "state" and (
        entity.source == FROM_MANIFEST or quantities.is_version(entity.value)
    )


def same_state(one: str, other: str) -> bool:
    return _bare(one) == _bare(other)


def _bare(state: str) -> str:
    folded = state.casefold()
    return folded.removeprefix("v") if quantities.is_version(state) else _SAME_STATES.get(folded, folded)


def reread_current(entity: Entity, until: datetime | None = None) -> None:
    """Work the entity's value out again from its observations, or from those up to a time. Nothing is saved."""
    newest = entity.observations.filter(retracted=False, observation_type__in=entity.value_types)
    if until:
        newest = newest.filter(observed_at__lte=until)
    entity.value = entity.previous_value = entity.source = ""
    entity.number = entity.observed_at = entity.changed_at = entity.previous_at = None
    fields = newest.order_by("-observed_at", "-id").values_list("value", "number", "source", "observed_at")
    for value, number, source, at in fields.iterator(200):
        if not entity.observed_at:
            entity.value, entity.number, entity.source, entity.observed_at = value, number, source, at
        elif number != entity.number if entity.is_numeric else not same_state(value, entity.value):
            entity.previous_value, entity.previous_at = value, at
            break
        entity.changed_at = at
    _tidy_value(entity)
