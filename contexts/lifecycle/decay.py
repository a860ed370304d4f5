"""Tiers and the relevance curve, from idle time alone. Nothing here is stored, so nothing goes stale."""

import math
from bisect import bisect_right
from datetime import datetime
from itertools import pairwise

import numpy as np

from wakeiq.config import config

TIERS = ("active", "recent", "archived", "expired")
TIER_STARTS = (0, 1, 24, 720)  # idle hours
EXPIRY_HOURS = TIER_STARTS[-1]
RELEVANT = 0.1
_MOST_BOOST = 0.3  # by how much accesses can raise relevance
_ACCESSES_FOR_MOST = 100


def idle_hours(timestamp: datetime, last_accessed_at: datetime | None, now: datetime) -> float:
    return max(0, (now - max(timestamp, last_accessed_at or timestamp)).total_seconds() / 3600)


def tier(idle: float) -> str:
    return TIERS[bisect_right(TIER_STARTS, idle) - 1]


def tier_counts(idle: np.ndarray) -> dict[str, int]:
    at_least = [len(idle), *(int(np.count_nonzero(idle >= start)) for start in TIER_STARTS[1:]), 0]
    return {name: at_least[number] - at_least[number + 1] for number, name in enumerate(TIERS)}


def relevance(idle: np.ndarray, accesses: np.ndarray) -> np.ndarray:
    """One falling curve: each idle hour costs what the tier that it was spent in says."""
    spent = np.zeros_like(idle, float)
    bounds: list[float] = [*TIER_STARTS, math.inf]
    for (start, end), constant in zip(pairwise(bounds), config.decay_hours, strict=True):
        spent += (np.clip(idle, start, end) - start) / constant
    boost = 1 + _MOST_BOOST * np.minimum(1, np.log1p(accesses) / np.log1p(_ACCESSES_FOR_MOST))
    return np.minimum(1, np.exp(-spent) * boost)
