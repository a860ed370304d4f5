"""Whether a later note looks as if it contradicts an earlier one. It is a reason to ask a person, never a verdict."""

import re

from contexts.models import Context, Origin
from wakeiq.language import sameness
from wakeiq.text.routine import ends_on_a_next_step, states_something

_CLOSE = 0.65
_LONGEST_COMPARED = 600
_TELLS_OF_A_CHANGE = re.compile(
    r"\b(?:no longer|any ?more|instead of|(?<=[a-z`] )now(?= )|switched|moved|migrated|replaced|renamed|removed"
    r"|dropped|raised|lowered|reverted|deprecated|retired|from now on)\b",
    re.IGNORECASE,
)
_OBJECTS = re.compile(r"\b(?:no|not|never|wrong|actually|instead|rather)\b|n't\b", re.IGNORECASE)
_TOO_WEAK = ("one word differs", "the names differ")


def is_mere_turn(context: Context) -> bool:
    """One that stands counts as a note."""
    return context.origin == Origin.CAPTURED and not context.pinned


def may_outdate(earlier: Context, later: Context, likeness: float) -> bool:
    """Most turns ask, order or report on the way. Only what states something can be outdated, or outdate."""
    if not all(_makes_a_claim(one) for one in (earlier, later) if is_mere_turn(one)):
        return False
    if _is_a_report(earlier) and _is_a_report(later) and likeness < _CLOSE:
        return False
    return _is_said_on_purpose(earlier, later) or _tells_of_a_change(later)


def between(earlier: Context, later: Context, likeness: float) -> str:
    """Why, or nothing. Commits and turns are history, so only a person's own words can put a note in doubt."""
    is_history = is_mere_turn(earlier) or earlier.origin in (Origin.COMMIT, Origin.CHANGELOG)
    is_history = is_history or earlier.action_type in ("file_edit", "tool_use")
    if likeness < _CLOSE or is_history or _is_a_report(later):
        return ""
    if _tells_of_a_change(later):
        return "the later one tells of a change"
    if max(len(earlier.content), len(later.content)) > _LONGEST_COMPARED:
        return ""
    kind, reason = sameness.difference(earlier.content, later.content)
    return reason if kind == "conflict" and reason not in _TOO_WEAK else ""


def _makes_a_claim(turn: Context) -> bool:
    is_on_the_way = _is_agents_turn(turn) and ends_on_a_next_step(turn.content)
    return states_something(turn.content) and not is_on_the_way


def _is_said_on_purpose(earlier: Context, later: Context) -> bool:
    """Otherwise it shares a subject in passing, as a commit or a pasted log does."""
    if not is_mere_turn(later):
        return later.origin != Origin.COMMIT
    is_typed = not _is_agents_turn(later) and len(later.content) <= _LONGEST_COMPARED
    return is_typed and (not _is_agents_turn(earlier) or bool(_OBJECTS.search(later.content)))


def _is_a_report(context: Context) -> bool:
    """Of work that was done. A project has thousands, and each resembles many others."""
    return _is_agents_turn(context) or context.origin == Origin.COMMIT


def _is_agents_turn(context: Context) -> bool:
    return context.origin == Origin.CAPTURED and context.author_type != "human"


def _tells_of_a_change(context: Context) -> bool:
    return bool(_TELLS_OF_A_CHANGE.search(context.content[:_LONGEST_COMPARED]))
