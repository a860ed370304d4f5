"""Is a number unusual, judged from the entity's earlier numbers alone?

It is when it, or the running average, lies far from every level seen lately. So a value between two usual
levels counts, as does a slow shift, while a spike that has happened before does not. A point costs the same
however long the history, since close values share a level and levels that stay unseen are forgotten.
"""

from bisect import bisect
from dataclasses import dataclass, field

SHORT_HISTORY = 20  # points
MEMORY = 4000
# Distances are shares of the range of the levels.
_SAME_LEVEL, _FAR_VALUE, _FAR_AVERAGE = 0.004, 0.03, 0.04
_SMOOTHING = 0.1
# One incident is one verdict, unless it gets this many times worse.
_INCIDENT_POINTS, _WORSE = 100, 3
_MOST_SURPRISE = 1e6


@dataclass(slots=True)
class Levels:
    values: list[float] = field(default_factory=list)
    last_seen: list[int] = field(default_factory=list)

    def visit(self, value: float, now: int, leeway: float = 0) -> float:
        """How far the value was from the nearest level, or 0 if it was within the leeway."""
        values = self.values
        place = bisect(values, value)
        distance = _MOST_SURPRISE
        if values:
            nearest = place - (
                place == len(values) or (place > 0 and value - values[place - 1] <= values[place] - value)
            )
            # A flat line has no range; a millionth of its height stands in for one.
            span, gap = max(values[-1] - values[0], abs(values[0]) * 1e-6, 1e-300), abs(value - values[nearest])
            distance = gap / span if gap > leeway else 0
            if gap / span <= _SAME_LEVEL:
                self.last_seen[nearest] = now
                return distance
        values.insert(place, value)
        self.last_seen.insert(place, now)
        return distance

    def forget_before(self, moment: int) -> None:
        """Also join levels that a widening range has brought close together."""
        close = (self.values[-1] - self.values[0]) * _SAME_LEVEL / 2
        values: list[float] = []
        last_seen: list[int] = []
        for value, seen in zip(self.values, self.last_seen, strict=True):
            if seen >= moment and values and value - values[-1] < close:
                last_seen[-1] = max(last_seen[-1], seen)
            elif seen >= moment:
                values.append(value)
                last_seen.append(seen)
        self.values, self.last_seen = values, last_seen


class Detector:
    def __init__(self, state: dict) -> None:
        self.count: int = state.get("count", 0)
        self._average: float = state.get("average", 0)
        self._incident_at, self._incident_surprise = state.get("incident", (-_INCIDENT_POINTS, 0))
        self._values, self._averages = (Levels(*state.get(name, ())) for name in ("values", "averages"))

    def state(self) -> dict:
        return {
            "count": self.count,
            "average": self._average,
            "incident": [self._incident_at, self._incident_surprise],
            "values": [self._values.values, self._values.last_seen],
            "averages": [self._averages.values, self._averages.last_seen],
        }

    def is_unusual(self, number: float, at: float) -> bool:
        """Judge the number, then learn it."""
        now = self.count = self.count + 1
        # A plain mean at first, so that the first value does not linger as a level of its own.
        step = (number - self._average) * max(_SMOOTHING, 1 / now)
        self._average += step
        # A familiar spike throws the average to a slightly different place each time.
        shift = self._averages.visit(self._average, now, leeway=abs(step) / 2)
        surprise = max(self._values.visit(number, now) / _FAR_VALUE, shift / _FAR_AVERAGE)
        if now % 200 == 0:
            self._values.forget_before(now - MEMORY)
            self._averages.forget_before(now - MEMORY)
        # With few points there are wide gaps between levels by chance.
        if now <= SHORT_HISTORY or surprise <= max(1, 200 / now):
            return False
        if now - self._incident_at <= _INCIDENT_POINTS and surprise <= _WORSE * self._incident_surprise:
            return False
        self._incident_at, self._incident_surprise = now, min(surprise, _MOST_SURPRISE)
        return True
