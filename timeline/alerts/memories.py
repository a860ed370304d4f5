"""What the detector remembers of a series. Each memory is bounded, and its fields are plain JSON."""

from bisect import bisect
from dataclasses import dataclass, field

_FARTHEST = 1e6  # ranges
_BLOCK_POINTS = 50
_BLOCKS_KEPT = 80
_BLOCKS_SKIPPED = 2
_BLOCKS_OF_DRIFT = 24
SLOT_SECONDS = 1800
_SLOT_RATE = 0.25
_ERROR_POINTS = 500


@dataclass(slots=True)
class Levels:
    """The values seen lately. Close ones share a level, and a level that stays unseen is forgotten."""

    values: list[float] = field(default_factory=list)
    last_seen: list[int] = field(default_factory=list)
    same_level: float = 0.004  # of the range

    def visit(self, value: float, now: int, leeway: float = 0) -> float:
        """How far the value was from the nearest level, or 0 if it was within the leeway."""
        values = self.values
        place = bisect(values, value)
        distance = 0.0
        if values:
            lower_is_nearer = place == len(values) or (place > 0 and value - values[place - 1] <= values[place] - value)
            nearest = place - 1 if lower_is_nearer else place
            # A flat line has no range; a millionth of its height stands in for one.
            span, gap = max(values[-1] - values[0], abs(values[0]) * 1e-6, 1e-300), abs(value - values[nearest])
            distance = min(gap / span, _FARTHEST) if gap > leeway else 0
            if gap / span <= self.same_level:
                self.last_seen[nearest] = now
                return distance
        values.insert(place, value)
        self.last_seen.insert(place, now)
        return distance

    def forget_before(self, moment: int) -> None:
        """Also join levels that a widening range has brought close together."""
        if not self.values:
            return
        close = (self.values[-1] - self.values[0]) * self.same_level / 2
        values: list[float] = []
        last_seen: list[int] = []
        for value, seen in zip(self.values, self.last_seen, strict=True):
            if seen >= moment and values and value - values[-1] < close:
                last_seen[-1] = max(last_seen[-1], seen)
            elif seen >= moment:
                values.append(value)
                last_seen.append(seen)
        self.values, self.last_seen = values, last_seen


@dataclass(slots=True)
class Extent:
    """The low and high of each block of points. It notices a slide out of the range, which has no single large step."""

    blocks: list[list[float]] = field(default_factory=list)
    # The range of all blocks but the newest, and by how much each end moves in a steady drift.
    low: float = 0
    high: float = 0
    falling: float = 0
    rising: float = 0

    def visit(self, value: float, now: int) -> float:
        """How far beyond the range and its drift the value lies, as a share of the range."""
        if not self.blocks or now % _BLOCK_POINTS == 0:
            self.blocks = [*self.blocks[-_BLOCKS_KEPT:], [value, value]]
            self._measure()
        block = self.blocks[-1]
        if value < block[0]:
            block[0] = value
        elif value > block[1]:
            block[1] = value
        beyond = max(value - self.high - self.rising, self.low - self.falling - value)
        return min(beyond / (self.high - self.low), _FARTHEST) if beyond > 0 and self.high > self.low else 0

    def _measure(self) -> None:
        settled = self.blocks[: -1 - _BLOCKS_SKIPPED]
        if len(settled) < 2 * _BLOCKS_SKIPPED:
            return
        lows, highs = [block[0] for block in settled], [block[1] for block in settled]
        self.low, self.high = min(lows), max(highs)
        self.falling, self.rising = _drift([-low for low in lows]), _drift(highs)


def _drift(highs: list[float]) -> float:
    """What a record may gain next, if both of the last two periods set one."""
    period = min(_BLOCKS_OF_DRIFT // 2, len(highs) // 3)
    first, second, third = max(highs[: -2 * period]), max(highs[:-period]), max(highs)
    return 2 * min(second - first, third - second) * max(1, (1 + _BLOCKS_SKIPPED) / period)


@dataclass(slots=True)
class Rhythm:
    """How far from its level a series usually is in each half hour of a day, or of a week."""

    offsets: dict[str, float] = field(default_factory=dict)
    # The mean size of its errors, and of the errors with no rhythm, over the points that it could predict.
    error: float = 0
    plain_error: float = 0
    predicted: int = 0

    def learn(self, slot: int, offset: float) -> None:
        known = self.offsets.get(str(slot), offset)
        self.offsets[str(slot)] = float(f"{known + _SLOT_RATE * (offset - known):.5g}")

    def score(self, residual: float, offset: float) -> None:
        self.predicted += 1
        rate = 1 / min(self.predicted, _ERROR_POINTS)
        self.error += rate * (abs(residual) - self.error)
        self.plain_error += rate * (abs(offset) - self.plain_error)
