"""Series with labelled incidents, real and synthetic, and NAB's score for the points raised in them."""

import csv
import json
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

import numpy as np

DAY = 86_400
_MONDAY = datetime(2025, 1, 6, tzinfo=UTC).timestamp()
_SHAPES = ("daily", "office", "weekly", "drifting", "growing daily", "wandering", "smooth")
_NO_RHYTHM = ("drifting", "wandering", "smooth")
_INCIDENTS = ("none", "spike", "missing peak", "busy night", "slide", "shift")


@dataclass(frozen=True)
class Series:
    family: str
    name: str
    times: list[float]
    values: list[float]
    incidents: list[tuple[int, int]]  # first and last row


def nab_points(raised: list[int], incidents: list[tuple[int, int]], length: int) -> float:
    """NAB's standard profile: an early catch earns 1, a miss costs 1, a false alarm up to 0.11."""
    learning, points, caught = min(750, length * 15 // 100), 0.0, set()
    for row in (row for row in raised if row >= learning):
        start, end = max((span for span in incidents if span[0] <= row), default=(-2, -1))
        if row > end:
            lateness = (row - end) / (end - start) if end >= 0 else 4
            points -= 0.11 * (1 if lateness > 3 else np.tanh(2.5 * lateness))
        elif start not in caught:
            caught.add(start)
            points += np.tanh(2.5 * (end + 1 - row) / (end + 1 - start)) / np.tanh(2.5)
    return points - sum(start not in caught and end >= learning for start, end in incidents)


def nab_score(points: float, incidents: int) -> float:
    """0 for silence, 100 for a perfect detector."""
    return float(50 * (points / incidents + 1))


def real(folder: Path) -> Iterator[Series]:
    for name, spans in json.loads((folder / "nab/windows.json").read_text()).items():
        rows = list(csv.DictReader((folder / "nab" / name).read_text().splitlines()))
        times = [_seconds(row["timestamp"]) for row in rows]
        incidents = [(bisect_left(times, _seconds(first)), bisect_left(times, _seconds(last))) for first, last in spans]
        yield Series(str(folder), name, times, [float(row["value"]) for row in rows], incidents)


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()


def synthetic(seed: int) -> Iterator[Series]:
    """Each shape with each kind of incident, at a spacing and a level of noise that are drawn at random."""
    chance = np.random.default_rng(seed)
    for shape, incident in product(_SHAPES, _INCIDENTS):
        if shape not in _NO_RHYTHM or incident not in ("missing peak", "busy night"):
            yield made_up(shape, incident, chance)


def made_up(shape: str, incident: str, chance: np.random.Generator) -> Series:
    spacing = int(chance.choice([1800, 3600] if shape in ("weekly", "office") else [300, 600, 1800]))
    days = np.arange(4000) * spacing / DAY
    usual = _usual(shape, days, chance)
    noise = 0.005 if shape == "smooth" else chance.uniform(0.01, 0.06)
    values = usual + chance.normal(0, noise, len(days)) * (0.3 + usual.clip(0, 1))
    # A Wednesday in the second half, so that the rhythm has its peak then.
    day = 7 * int(chance.uniform(0.55, 0.85) * days[-1] // 7) + 2
    begins = int(np.searchsorted(days, day + (0.05 if incident == "busy night" else 0.4)))
    hours, size = 3600 / spacing, chance.uniform(0.2, 0.7)
    if incident == "spike":
        values[begins] += size if shape in _NO_RHYTHM else size + 0.4
    elif incident == "missing peak":
        values[begins : begins + int(8 * hours)] -= size
    elif incident == "busy night":
        values[begins : begins + int(4 * hours)] += size
    elif incident == "slide":
        values[begins : begins + 400] -= 2 * size * np.sin(np.linspace(0, np.pi, 400))
    elif incident == "shift":
        values[begins:] += size * np.minimum(1, np.arange(len(days) - begins) / 60)
    incidents = [] if incident == "none" else [(begins - 150, begins + 250)]
    return Series("synthetic", f"{shape}, {incident}", list(_MONDAY + days * DAY), list(100 * (2 + values)), incidents)


def _usual(shape: str, days: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    wave = (1 - np.cos(2 * np.pi * days)) / 2
    is_weekday = days % 7 < 5
    # No two days are quite alike.
    strength = chance.normal(1, 0.04, int(days[-1]) + 1)[days.astype(int)]
    match shape:
        case "daily":
            return wave * strength
        case "office":
            return ((days % 1 > 0.35) & (days % 1 < 0.75) & is_weekday) * strength
        case "weekly":
            return wave * np.where(is_weekday, 1, 0.4) * strength
        case "drifting":
            return 3 * days / days[-1]
        case "growing daily":
            return wave * strength + 2 * days / days[-1]
    steps = chance.normal(0, 0.015, len(days))
    return 0.5 + np.convolve(steps, 0.99 ** np.arange(500))[: len(days)]
