"""How close in meaning two bullets must be to be suggested as a pair."""

import json
from collections.abc import Mapping
from pathlib import Path

MOST_PER_BULLET = 3
# Two cosines, which benchmarks/fit_duplicates.py writes.
FILE = Path(__file__).with_suffix(".json")
_FITTED = json.loads(FILE.read_text())
_CLOSE: float = _FITTED["close"]
_PLAINLY_CLOSE: float = _FITTED["plainly_close"]
# Rules on one topic are all fairly close to each other, while a paraphrase stands out from them.
_LEAD = 0.1


def close_ones(cosines: Mapping[int, float]) -> dict[int, float]:
    """Of one bullet's cosines to others: those that are plainly close, or else one that is close and stands out."""
    ranked = sorted(cosines, key=lambda other: -cosines[other])
    if plain := [other for other in ranked if cosines[other] >= _PLAINLY_CLOSE]:
        return {other: cosines[other] for other in plain[:MOST_PER_BULLET]}
    best, runner_up, *_ = [*(cosines[other] for other in ranked), 0, 0]
    return {ranked[0]: best} if best >= _CLOSE and best - runner_up >= _LEAD else {}
