"""The fitted numbers of inferred links and of later notes. benchmarks/fit_links.py and fit_later.py write them."""

import json
from pathlib import Path

LINKS_FILE = Path(__file__).with_name("link_weights.json")
LINKS: dict[str, float] = json.loads(LINKS_FILE.read_text())["weights"]

PAIRING_FILE = Path(__file__).with_name("pairing_weights.json")
_PAIRING = json.loads(PAIRING_FILE.read_text())
# Of the parts of two texts' likeness. They add up to 2, which is what copies reach.
LIKENESS: list[float] = _PAIRING["likeness"]
# A pair loses this many times the gap to a nearer one.
GAP_COST: float = _PAIRING["gap_cost"]
# The likeness from which two texts may be on one subject.
ENOUGH: float = _PAIRING["enough"]
