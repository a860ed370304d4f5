"""Is a number unusual, judged from the entity's earlier numbers alone?

`Signals` measures in six ways how unlike its past a point is, and `Incidents` turns those into verdicts. A spike that
has happened before is no surprise, nor is a steady drift, or a peak that comes each day or week. A point costs the
same however long the history. benchmarks/fit_unusual.py fits the limits.
"""

from dataclasses import dataclass, field
from math import inf
from operator import truediv
from typing import NamedTuple

from timeline.alerts.memories import SLOT_SECONDS, Extent, Levels, Rhythm

SHORT_HISTORY = 20  # points
MEMORY = 4000
_SMOOTHING = 0.1  # the weight of the latest value in the running average
_DEPARTURE_SMOOTHING = 0.2  # the same, for how far values have left their rhythm
_DAY_SLOTS = 86_400 // SLOT_SECONDS
_PERIODS = (_DAY_SLOTS, 7 * _DAY_SLOTS)
# The level follows a drift over about this many half hours, and so averages a day's rhythm out.
_LEVEL_SLOTS = 2 * _DAY_SLOTS
# A rhythm counts once it has predicted this many points with at most this share of the error without it.
_PROVEN_POINTS = 48
_PROVEN_ERROR = 0.85
# What is learned from few points has wide gaps by chance, so a surprise counts for less until there are this many.
_SETTLED_POINTS = 200
_SETTLED_PREDICTIONS = 400
_ORDINARY = 4.5  # times the mean jump
_AS_EXPECTED = 3  # times a rhythm's mean error
_COARSE = 0.01  # of the range, for levels whose limit is high
# One incident is one verdict, unless it gets this many times worse.
_INCIDENT_POINTS = 100
_WORSE = 3
_MOST_SURPRISE = 1e6


class Distances(NamedTuple):
    """Each is a share of the range that its own measure has had."""

    value: float  # from the nearest value seen
    average: float  # the running average, from the nearest one seen
    slide: float  # the running average, beyond its range of a while ago
    jump: float  # the step from the running average, from the nearest one seen
    off_day: float  # the running departure from the daily rhythm, beyond its range
    off_week: float


LIMITS = Distances(value=0.03, average=0.04, slide=0.2, jump=0.06, off_day=0.11, off_week=0.15)


@dataclass(slots=True)
class Season:
    """A rhythm, and how the series has departed from it."""

    rhythm: Rhythm = field(default_factory=Rhythm)
    departure: float = 0
    departures: Extent = field(default_factory=Extent)


class Signals:
    def __init__(self, state: dict) -> None:
        self.count: int = state.get("count", 0)
        self._average: float = state.get("average", 0)
        self._usual_jump, self._jumps_seen = state.get("usual_jump", (0, 0))
        self._values = Levels(*state.get("values", ()))
        self._averages = Levels(*state.get("averages", ([], [], _COARSE)))
        self._jumps = Levels(*state.get("jumps", ([], [], _COARSE)))
        self._extent = Extent(*state.get("extent", ()))
        self._seasons = [
            Season(Rhythm(*rhythm), departure, Extent(*departures))
            for rhythm, departure, departures in state.get("seasons", [((), 0, ())] * len(_PERIODS))
        ]
        self._level, self._slots_seen = state.get("level", (0, 0))
        # The half hour that is being filled: its number, and the sum and count of its values.
        self._slot, self._slot_total, self._slot_count = state.get("slot", (0, 0, 0))

    def state(self) -> dict:
        return {
            "count": self.count,
            "average": self._average,
            "usual_jump": [self._usual_jump, self._jumps_seen],
            "values": _fields(self._values),
            "averages": _fields(self._averages),
            "jumps": _fields(self._jumps),
            "extent": _fields(self._extent),
            "seasons": [[_fields(one.rhythm), one.departure, _fields(one.departures)] for one in self._seasons],
            "level": [self._level, self._slots_seen],
            "slot": [self._slot, self._slot_total, self._slot_count],
        }

    def measure(self, number: float, at: float) -> Distances:
        """Measure the number, observed at so many seconds, and then learn it."""
        now = self.count = self.count + 1
        jump = number - self._average if now > 1 else 0
        # A plain mean at first, so that the first value does not linger as a level of its own.
        step = (number - self._average) * max(_SMOOTHING, 1 / now)
        self._average += step
        # A value that is new only because the whole series has crept there is left to the average.
        is_ordinary_step = abs(jump) < _ORDINARY * self._usual_jump
        self._jumps_seen += 1
        self._usual_jump += (abs(jump) - self._usual_jump) / min(self._jumps_seen, _SETTLED_POINTS)
        value = self._values.visit(number, now, leeway=inf if is_ordinary_step else 0)
        # A familiar spike throws the average to a slightly different place each time.
        average = self._averages.visit(self._average, now, leeway=abs(step) / 2)
        slide = self._extent.visit(self._average, now)
        jumped = self._jumps.visit(jump, now, leeway=inf if is_ordinary_step else 0)
        if self._jumps_seen < min(now, _SETTLED_POINTS):  # the first release did not keep them
            jumped = 0
        if now % _SETTLED_POINTS == 0:
            for levels in (self._values, self._averages, self._jumps):
                levels.forget_before(now - MEMORY)
        self._enter_slot(int(at // SLOT_SECONDS), number)
        off_day, as_every_day = self._against_rhythm(self._seasons[0], _PERIODS[0], number)
        off_week, as_every_week = self._against_rhythm(self._seasons[1], _PERIODS[1], number)
        if as_every_week:
            return Distances(0, 0, 0, 0, 0, off_week)
        if as_every_day:
            return Distances(0, 0, 0, 0, off_day, off_week)
        return Distances(value, average, slide, jumped, off_day, off_week)

    def _enter_slot(self, slot: int, number: float) -> None:
        """A half hour is learned once it is over, so that an incident is not held against itself."""
        if slot != self._slot and self._slot_count:
            mean = self._slot_total / self._slot_count
            self._slots_seen += 1
            self._level += (mean - self._level) / min(self._slots_seen, _LEVEL_SLOTS)
            if self._slots_seen >= _DAY_SLOTS // 2:
                for season, period in zip(self._seasons, _PERIODS, strict=True):
                    season.rhythm.learn(self._slot % period, mean - self._level)
            self._slot_total = self._slot_count = 0
        self._slot = slot
        self._slot_total += number
        self._slot_count += 1

    def _against_rhythm(self, season: Season, period: int, number: float) -> tuple[float, bool]:
        """How unusual its departure from the rhythm is, and whether it is just what the rhythm foretold."""
        rhythm = season.rhythm
        usual_offset = rhythm.offsets.get(str(self._slot % period))
        if usual_offset is None:
            return 0, False
        residual = number - self._level - usual_offset
        is_proven = rhythm.predicted >= _PROVEN_POINTS and rhythm.error < _PROVEN_ERROR * rhythm.plain_error
        is_foretold = abs(residual) < _AS_EXPECTED * rhythm.error
        rhythm.score(residual, number - self._level)
        season.departure += _DEPARTURE_SMOOTHING * (residual - season.departure)
        distance = season.departures.visit(season.departure, rhythm.predicted)
        distance /= max(1, _SETTLED_PREDICTIONS / rhythm.predicted)
        return (distance, is_foretold) if is_proven else (0, False)


def _fields(memory: Levels | Extent | Rhythm) -> list:
    return [getattr(memory, name) for name in memory.__slots__]


@dataclass(slots=True)
class Incidents:
    began_at: int = -_INCIDENT_POINTS
    surprise: float = 0

    def begins_one(self, now: int, surprise: float) -> bool:
        """`surprise` is 1 at the limit."""
        if now <= SHORT_HISTORY or surprise <= max(1, _SETTLED_POINTS / now):
            return False
        if now - self.began_at <= _INCIDENT_POINTS and surprise <= _WORSE * self.surprise:
            return False
        self.began_at, self.surprise = now, min(surprise, _MOST_SURPRISE)
        return True


class Detector:
    def __init__(self, state: dict) -> None:
        self._signals, self._incidents = Signals(state), Incidents(*state.get("incident", ()))

    def state(self) -> dict:
        return self._signals.state() | {"incident": [self._incidents.began_at, self._incidents.surprise]}

    def is_unusual(self, number: float, at: float) -> bool:
        """Judge the number, observed at so many seconds, and then learn it."""
        distances = self._signals.measure(number, at)
        return self._incidents.begins_one(self._signals.count, max(map(truediv, distances, LIMITS)))
