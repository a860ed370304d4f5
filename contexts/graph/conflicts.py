"""Whether a later note looks as if it contradicts an earlier one. It is a reason to ask a person, never a verdict."""

from contexts.graph import contradictions
from contexts.models import Context, Origin
from wakeiq.language import disagreement, substance
from wakeiq.language.reader import Kind, Speaker

_CLOSE = 0.65
_LONGEST_COMPARED = 600


def is_mere_turn(context: Context) -> bool:
    """One that stands counts as a note."""
    return context.origin == Origin.CAPTURED and not context.pinned


def may_outdate(earlier: Context, later: Context, likeness: float) -> bool:
    """Most turns ask, order or report on the way. Only what states something can be outdated, or outdate."""
    if is_mere_turn(earlier) and is_mere_turn(later):
        return False
    if not all(_makes_a_claim(one) for one in (earlier, later) if is_mere_turn(one)):
        return False
    if _is_a_report(earlier) and _is_a_report(later) and likeness < _CLOSE:
        return False
    return _is_said_on_purpose(earlier, later) or _tells_of_a_change(later)


def may_be_in_doubt(context: Context) -> bool:
    """Commits and turns are history, which stays true."""
    is_history = is_mere_turn(context) or context.origin in (Origin.COMMIT, Origin.CHANGELOG)
    return not is_history and context.action_type not in ("file_edit", "tool_use")


def between(earlier: Context, later: Context, likeness: float = 0) -> str:
    """Why, or nothing. Only a note or a person's own words can put a note in doubt."""
    if not may_be_in_doubt(earlier) or _is_a_report(later) or later.origin == Origin.CHANGELOG:
        return ""
    if found := contradictions.between(earlier, later):
        return found.reason
    # The weaker signs need two texts on one subject. A document that tells of a change mostly tells its own history.
    if likeness < _CLOSE or contradictions.is_a_document(later):
        return ""
    opening = later.content[:_LONGEST_COMPARED]
    if disagreement.takes_up(earlier.content, opening) and _tells_of_a_change(later):
        return "the later one tells of a change"
    return "one forbids what the other allows" if disagreement.one_forbids(earlier.content, opening) else ""


def _makes_a_claim(turn: Context) -> bool:
    is_on_the_way = _is_agents_turn(turn) and substance.ends_on_an_announcement(turn.content)
    return not is_on_the_way and substance.states_something(turn.content, _speaker(turn))


def _is_said_on_purpose(earlier: Context, later: Context) -> bool:
    """Otherwise it shares a subject in passing, as a commit or a pasted log does."""
    if not is_mere_turn(later):
        return later.origin != Origin.COMMIT
    return not _is_agents_turn(later) and len(later.content) <= _LONGEST_COMPARED


def _is_a_report(context: Context) -> bool:
    """Of work that was done. A project has thousands, and each resembles many others."""
    return _is_agents_turn(context) or context.origin == Origin.COMMIT


def _is_agents_turn(context: Context) -> bool:
    return context.origin == Origin.CAPTURED and context.author_type != "human"


def _tells_of_a_change(context: Context) -> bool:
    return substance.has(Kind.CHANGE, context.content, _speaker(context))


def _speaker(context: Context) -> Speaker:
    if not is_mere_turn(context):
        return Speaker.NOTE
    return Speaker.AGENT if _is_agents_turn(context) else Speaker.PERSON
