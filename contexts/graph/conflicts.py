"""Whether a later note looks as if it contradicts an earlier one. It is a reason to ask a person, never a verdict."""

import re

from contexts.models import Context, Origin
from wakeiq.text import sameness

_CLOSE = 0.8
_LONGEST_COMPARED = 600
_TELLS_OF_A_CHANGE = re.compile(
    r"\b(?:no longer|any ?more|instead of|now|switched|moved|migrated|replaced|renamed|removed|dropped|raised|lowered"
    r"|reverted|deprecated|retired|from now on)\b",
    re.IGNORECASE,
)
_TOO_WEAK = ("one word differs", "the names differ")


def between(earlier: Context, later: Context, likeness: float) -> str:
    """Why, or nothing. Commits and turns are history, so only a person's own words can put a note in doubt."""
    is_history = earlier.origin == Origin.CAPTURED or earlier.source in ("git", "changelog")
    is_a_guess = later.origin == Origin.CAPTURED and later.author_type != "human"
    if likeness < _CLOSE or is_history or is_a_guess or later.source == "git":
        return ""
    if _TELLS_OF_A_CHANGE.search(later.content[:_LONGEST_COMPARED]):
        return "the later one tells of a change"
    if max(len(earlier.content), len(later.content)) > _LONGEST_COMPARED:
        return ""
    kind, reason = sameness.difference(earlier.content, later.content)
    return reason if kind == "conflict" and reason not in _TOO_WEAK else ""
