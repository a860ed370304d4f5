"""Add observations: check their units, judge them, and keep each entity's current value."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from timeline import buckets, entities, quantities, queries
from timeline.alerts.novelty import Detector
from timeline.models import LIFE, NUMERIC_TYPES, Entity, values_changed
from timeline.schemas import NewObservation
from wakeiq import projects
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows

# A version from the repository's files outranks one that a command printed, which depends on the shell it ran in.
FROM_MANIFEST = "manifest"
FROM_COMMAND = "command"
# What a person imported is kept, whichever source each row names.
FROM_IMPORT = "import"
# These swing with which tests were picked, so they start muted.
_NOISY = ("tests passed", "tests skipped", "test time", "failing tests")
_PLAUSIBLE_STEP = 100
_SAME_STATES = {"passing": "green", "failing": "red", "online": "up", "offline": "down"}


@dataclass(slots=True)
class Point:
    new: NewObservation
    entity: Entity
    at: datetime
    number: float | None
    expires_at: datetime | None
    unusual: bool = False
    late: bool = False
    id: int = 0


class Misfit(Refused):
    """An observation that its entity cannot take."""


def record(
    project: Project, news: Sequence[NewObservation], source: str, skipped: dict[int, str] | None = None
) -> list[Point]:
    """Inside a transaction: all or none. With `skipped`, misfits are left out and explained there by row."""
    revision, now = projects.next_revision(project), timezone.now()
    keys = {name: projects.key_of(name) for name in {new.entity for new in news}}
    known = entities.by_keys(project, set(keys.values()))
    points, by_key = [], defaultdict(list)
    for row, new in enumerate(news):
        key = keys[new.entity]
        if key not in known:
            known[key] = _new_entity(project, key, new)
        entity = known[key]
        try:
            number = fit(entity, new)
        except Misfit as misfit:
            if skipped is None:
                raise Misfit(f"`observations[{row}]`: {misfit}" if len(news) > 1 else str(misfit)) from None
            skipped[row] = str(misfit)
            continue
        if not _adds_nothing(entity, new, new.source or source):
            # Another machine's clock may run a little ahead, and must not hide what is seen now.
            at = new.observed_at or max(now, entity.observed_at or now)
            points.append(Point(new, entity, at, number, _expiry(new, source, now)))
            by_key[entity.key].append(points[-1])
    histories = [sorted(own, key=lambda point: point.at) for own in by_key.values()]
    for history in histories:
        history[0].entity.revision = revision
        _advance(history[0].entity, history, source)
    _store(histories, source, now)
    values_changed.send(Entity, project=project, entities=[history[0].entity for history in histories])
    return points


def _new_entity(project: Project, key: str, new: NewObservation) -> Entity:
    entity = Entity(project_id=project.id, key=key, name=new.entity, type=new.observation_type, muted=key in _NOISY)
    entity.first_keyword, entity.last_keyword = entities.keywords(new.entity)
    return entity


def _expiry(new: NewObservation, source: str, now: datetime) -> datetime | None:
    """An event leaves no summary behind, and an import is a person's own record, so both are kept."""
    if new.expires_at:
        return new.expires_at
    return None if new.observation_type == "event" or source == FROM_IMPORT else now + LIFE


def fit(entity: Entity, new: NewObservation) -> float | None:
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
    if new.unit and not entity.unit and not is_plausible_step(entity.number, float(new.value)):
        raise Misfit(
            f"`{entity.name}` was {entity.value} with no unit, which can hardly have been {new.unit}. "
            "Use the same unit as before, or another name."
        )
    entity.unit = entity.unit or new.unit
    scale = quantities.factor(new.unit or entity.unit, entity.unit)
    if scale is None:
        raise Misfit(f"`{entity.name}` is measured in {entity.unit}, and {new.unit} does not convert to that.")
    return float(new.value) * scale


def is_plausible_step(unitless: float | None, number: float | None, times: float = _PLAUSIBLE_STEP) -> bool:
    """Whether a number that came without a unit can have been in the other one's."""
    return not unitless or not number or 1 / times < abs(number / unitless) < times


def _adds_nothing(entity: Entity, new: NewObservation, source: str) -> bool:
    """Manifests are read at every session's start; only a change is news."""
    if entity.source != FROM_MANIFEST:
        return False
    return source == FROM_COMMAND or (source == FROM_MANIFEST and new.value == entity.value)


def _advance(entity: Entity, history: list[Point], source: str) -> None:
    """Judge its new points, oldest first, and take the last as its value."""
    detector = Detector(queries.detector_state(entity.id) if entity.id else {}) if entity.is_numeric else None
    value_types = entity.value_types
    for point in history:
        point.late = entity.observed_at is not None and point.at < entity.observed_at
        if point.new.observation_type not in value_types:
            continue
        entity.note_change(point.at, of_its_past=point.late)
        if not point.late:
            if detector and point.number is not None:
                point.unusual = detector.is_unusual(point.number, point.at.timestamp())
            _take_value(entity, point, point.new.source or source)
    entity.detector = detector.state() if detector else {}
    _tidy_value(entity)


def _store(histories: list[list[Point]], source: str, now: datetime) -> None:
    """A few statements for the whole batch, however many entities it makes: the write lock is held meanwhile."""
    existing = [history for history in histories if history[0].entity.id]
    hot_rows.insert([history[0].entity for history in histories if not history[0].entity.id])
    points = [point for history in histories for point in history]
    recorded_at = db.stamp(now)
    row_ids = queries.insert_observations(_row(point, source, recorded_at) for point in points)
    for point, row_id in zip(points, row_ids, strict=True):
        point.id = row_id
    bucket_rows: list[tuple] = []
    for history in histories:
        readings = ((point.number, point.at) for point in history if point.number is not None)
        bucket_rows += buckets.rows_for(history[0].entity.id, buckets.of_numbers(readings))
    if bucket_rows:
        queries.add_to_buckets(bucket_rows)
    for history in existing:
        entity = history[0].entity
        if any(map(_may_alter_the_last_change, history)):
            reread_current(entity)
        hot_rows.update(entity)


def _may_alter_the_last_change(point: Point) -> bool:
    entity = point.entity
    is_late_value = point.late and point.new.observation_type in entity.value_types
    return is_late_value and (not entity.previous_at or point.at >= entity.previous_at)


def _row(point: Point, source: str, recorded_at: object) -> tuple:
    new = point.new
    unit = new.unit or (point.entity.unit if point.number is not None else "")
    return (
        *(point.entity.id, db.stamp(point.at), recorded_at, db.stamp(point.expires_at)),
        *(new.observation_type, new.value, unit, point.number),
        *(new.source or source, new.confidence, new.chat_id, point.unusual, point.late, False),
    )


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
    newest = entity.values()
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
