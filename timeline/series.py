"""An entity's numbers thinned for drawing. Each stretch keeps its low and its high, so no spike is lost."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from timeline import buckets
from timeline.models import Entity
from timeline.recorder import same_state
from wakeiq.storage import db

_GAP = 12  # times the usual spacing, from which a pause is drawn as a gap
_NEWEST_STATES = 2000


@dataclass(frozen=True, slots=True)
class Band:
    value: str
    start: datetime
    end: datetime


def points(entity: Entity, start: datetime, end: datetime, most: int) -> list[tuple[float, float]]:
    """At most about `most` pairs of seconds and number."""
    first, last = start.timestamp(), end.timestamp()
    raw = db.rows(
        f"""SELECT observed_at, number FROM timeline_observation WHERE entity_id = %s AND observed_at >= %s
        AND observed_at <= %s AND number IS NOT NULL AND NOT retracted ORDER BY observed_at, id LIMIT {most + 1:d}""",
        [entity.id, db.stamp(start), db.stamp(end)],
    )
    kept_from = db.aware(raw[0][0]).timestamp() if raw else last
    # Before the oldest observation there may be days whose observations have expired.
    earlier = buckets.between(entity, buckets.DAY, first, kept_from - buckets.DAY, 50_000)
    if len(raw) <= most:
        return _drawn(earlier, buckets.DAY, most) + [(db.aware(at).timestamp(), number) for at, number in raw]
    length = min(last, entity.observed_at.timestamp() if entity.observed_at else last) - kept_from
    seconds = next((span for span in buckets.SPANS if length / span <= 1.5 * most), buckets.DAY)
    return _drawn(earlier, buckets.DAY, most) + _drawn(
        buckets.between(entity, seconds, kept_from, last, 50_000), seconds, most
    )


def _drawn(rows: list[buckets.Row], seconds: int, most: int) -> list[tuple[float, float]]:
    if 2 * len(rows) > most:
        seconds *= -(-2 * len(rows) // most)
        rows = buckets.coarsened(rows, seconds)
    drawn: list[tuple[float, float]] = []
    for start, _, _, low, high in rows:
        near, far = (low, high) if not drawn or abs(drawn[-1][1] - low) <= abs(drawn[-1][1] - high) else (high, low)
        drawn += [(start + seconds / 4, near), (start + seconds * 3 / 4, far)]
    return drawn


def with_gaps(drawn: list[tuple[float, float]]) -> list[tuple[float, float | None]]:
    """Break the line where a steady series paused. A value that is seen only now and then holds in between."""
    spacings = [later[0] - earlier[0] for earlier, later in pairwise(drawn)]
    if len(spacings) < 30:
        return list(drawn)
    broken: list[tuple[float, float | None]] = [drawn[0]]
    for place, (point, spacing) in enumerate(zip(drawn[1:], spacings, strict=True)):
        if spacing > _GAP * max(spacings[max(0, place - 4) : place] + spacings[place + 1 : place + 5]) > 0:
            broken.append((point[0] - spacing / 2, None))
        broken.append(point)
    return broken


def bands(entity: Entity, start: datetime, end: datetime) -> list[Band]:
    """Each value that a state held within the stretch."""
    query = """SELECT value, observed_at FROM timeline_observation
        WHERE entity_id = %s AND observation_type = 'state' AND NOT retracted AND observed_at {} %s
        ORDER BY observed_at DESC, id DESC LIMIT {}"""
    parameters = [entity.id, db.stamp(start)]
    seen = db.rows(query.format(">", _NEWEST_STATES), parameters)
    seen += db.rows(query.format("<=", 1), parameters) if len(seen) < _NEWEST_STATES else []
    changes: list[tuple[str, datetime]] = []
    for value, at in reversed(seen):
        if not changes or not same_state(value, changes[-1][0]):
            changes.append((value, max(start, db.aware(at))))
    return [Band(value, since, until) for (value, since), (_, until) in pairwise([*changes, ("", max(end, start))])]
