"""The fitted numbers. benchmarks/fit_search.py makes them."""

import json
from pathlib import Path

FILE = Path(__file__).with_name("weights.json")
_FITTED = json.loads(FILE.read_text())

# Each feature has a weight for each of these kinds of text. A query blends them by what its candidates are.
KINDS = ("notes", "long turns", "chat", "captured turns")
RANKING: dict[str, list[float]] = _FITTED["ranking"]
QUOTES: dict[str, float] = _FITTED["quotes"]
# For a note and for a turn.
CLARITY: dict[str, list[float]] = _FITTED["clarity"]
