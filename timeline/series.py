"""An entity's numbers thinned for drawing. Each stretch keeps its low and its high, so no spike is lost."""

import math
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from timeline import buckets, queries
from timeline.models import Entity
from timeline.recorder import same_state

_GAP = 12  # times the usual spacing, from which a pause is drawn as a gap
_NEWEST_STATES = 2000


@dataclass(frozen=True, slots=True)
class Band:
    value: str
    start: datetime
    end: datetime
    observed_at: datetime


def points(entity: Entity, start: datetime, end: datetime, most: int) -> list[tuple[float, float]]:
    """Observations of that time, as pairs of seconds and number: all of them, or about `most`."""
    readings = queries.numbers_between(entity.id, start, end, most + 1)
    if len(readings) <= most:
        return [(at.timestamp(), number) for number, at in readings]
    first, last = readings[0], queries.number_at(entity.id, end) or readings[-1]
    step = max(1, math.ceil(2 * (last[1] - first[1]).total_seconds() / (most - 4)))
    # Three times fewer points than asked for are better than sixty times more rows to read.
    span = max((span for span in buckets.SPANS if span <= 3 * step), default=buckets.MINUTE)
    stretches = [one for one in buckets.covering(entity, start, end, span) if one.low_at is not None]
    picked = {(at.timestamp(), number) for number, at in (first, last)}
    for stretch in buckets.coarsened(stretches, math.ceil(step / span) * span):
        picked |= {(stretch.low_at or 0, stretch.low), (stretch.high_at or 0, stretch.high)}
    return sorted(picked)


def summaries(entity: Entity, start: datetime, end: datetime, most: int) -> list[buckets.Stretch]:
    """The thinned days of that time, several in one where there are more than `most`."""
    days = buckets.thinned_days(entity, start, end)
    if len(days) <= most:
        return days
    days_in_one = math.ceil((days[-1].start - days[0].start) / buckets.DAY / (most - 1))
    joined = buckets.coarsened(days, days_in_one * buckets.DAY)
    return [joined[0]._replace(start=days[0].start), *joined[1:]]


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
    seen = queries.states_after(entity.id, start, _NEWEST_STATES)
    if len(seen) < _NEWEST_STATES:
        seen += queries.states_until(entity.id, start)
    changes: list[tuple[str, datetime]] = []
    for value, at in reversed(seen):
        if not changes or not same_state(value, changes[-1][0]):
            changes.append((value, at))
    return [
        Band(value, max(start, since), until, since)
        for (value, since), (_, until) in pairwise([*changes, ("", max(end, start))])
    ]
