"""How far an entity has moved within a window."""

from copy import copy
from datetime import datetime, timedelta
from typing import Literal

from timeline import buckets, quantities, queries
from timeline.models import Entity
from timeline.queries import Reading
from timeline.recorder import reread_current, same_state
from wakeiq.api.operations import Record


class Change(Record):
    previous_value: str
    current_value: str
    change_pct: float | None  # none for a state, or a move from zero
    previous_at: datetime
    current_at: datetime
    unit: str
    trend: Literal["up", "down", "flat", "changed"]

    def passes(self, threshold_pct: float) -> bool:
        return self.trend != "flat" and (self.change_pct is None or abs(self.change_pct) >= threshold_pct)

    def __str__(self) -> str:
        if self.trend == "changed":
            return f"{self.previous_value} → {self.current_value}"
        before, after = (
            quantities.show(float(value), self.unit) for value in (self.previous_value, self.current_value)
        )
        return f"{before} → {after}{'' if self.change_pct is None else f' ({self.change_pct:+.1f}%)'}"


def of_numbers(previous: Reading, current: Reading, unit: str) -> Change:
    before, after = (float(quantities.plain(number)) for number, _ in (previous, current))
    return Change(
        previous_value=quantities.plain(before),
        current_value=quantities.plain(after),
        change_pct=round(100 * (after - before) / abs(before), 6) if before else None,
        previous_at=previous[1],
        current_at=current[1],
        unit=unit,
        trend="flat" if after == before else "up" if after > before else "down",
    )


def measure(entity: Entity, now: datetime, window_hours: float) -> Change | None:
    """From the value in force at the window's start to the current one. None if nothing is new in the window."""
    start = now - timedelta(hours=window_hours)
    if not entity.observed_at or entity.observed_at < start:
        return None
    if entity.number is not None:
        return of_numbers(baseline(entity, start), (entity.number, entity.observed_at), entity.unit)
    if entity.type == "mention" or not (entity.previous_at and entity.changed_at and entity.changed_at >= start):
        return None
    previous_value, previous_at = _state_before(entity, start) or (entity.previous_value, entity.previous_at)
    return Change(
        previous_value=previous_value,
        current_value=entity.value,
        change_pct=None,
        previous_at=previous_at,
        current_at=entity.changed_at,
        unit="",
        trend="changed",
    )


def _state_before(entity: Entity, start: datetime) -> tuple[str, datetime] | None:
    """The state in force at `start`, unless the entity is back in it: leaving and returning is a change too."""
    found = queries.states_until(entity.id, start) if entity.type == "state" else []
    return found[0] if found and not same_state(found[0][0], entity.value) else None


def baseline(entity: Entity, start: datetime) -> Reading:
    """The number in force at `start`, else the first one after it."""
    reading = queries.number_at(entity.id, start)
    # Where observations have been thinned out, a later day's mean is the best that is known.
    after = int(reading[1].timestamp()) + 1 if reading else -(10**11)
    if whole_day := queries.last_bucket_mean(entity.id, buckets.DAY, after, int(start.timestamp()) - buckets.DAY + 1):
        return whole_day[0], buckets.moment(whole_day[1])
    return reading or queries.first_number_after(entity.id, start)


def as_it_stood(entity: Entity, moment: datetime) -> Entity:
    """A copy that has the value of that time, or none."""
    past = copy(entity)
    reread_current(past, moment)
    if entity.number is not None:
        number, at = baseline(entity, moment)
        if at <= moment and at != past.observed_at:  # the mean of a thinned day
            past.value, past.number, past.observed_at, past.changed_at = quantities.plain(number), number, at, at
    return past
