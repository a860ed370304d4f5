"""The fitted numbers. benchmarks/fit_search.py makes them."""

import json
from enum import IntEnum
from pathlib import Path

FILE = Path(__file__).with_name("weights.json")
_FITTED = json.loads(FILE.read_text())


class Kind(IntEnum):
    """Of text. Each feature has a weight for each, and a query blends them by what its candidates are."""

    NOTE = 0
    LONG_TURN = 1  # of a dialogue that was saved turn by turn
    CHAT = 2  # a short turn of one, beside another short turn
    CAPTURED_TURN = 3


RANKING: dict[str, list[float]] = _FITTED["ranking"]
QUOTES: dict[str, float] = _FITTED["quotes"]
# For a note and for a turn.
CLARITY: dict[str, list[float]] = _FITTED["clarity"]
