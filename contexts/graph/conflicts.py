"""Whether a later note looks as if it contradicts an earlier one. It is a reason to ask a person, never a verdict."""

from contexts.models import Context, Origin
from wakeiq.language import contrasts, sameness, substance
from wakeiq.language.reader import Kind, Speaker

_CLOSE = 0.65
_LONGEST_COMPARED = 600
_TOO_WEAK = (contrasts.ONE_WORD_DIFFERS, contrasts.NAMES_DIFFER)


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
    is_on_the_way = _is_agents_turn(turn) and substance.ends_on_an_announcement(turn.content)
    return not is_on_the_way and substance.states_something(turn.content, _speaker(turn))


def _is_said_on_purpose(earlier: Context, later: Context) -> bool:
    """Otherwise it shares a subject in passing, as a commit or a pasted log does."""
    if not is_mere_turn(later):
        return later.origin != Origin.COMMIT
    is_typed = not _is_agents_turn(later) and len(later.content) <= _LONGEST_COMPARED
    return is_typed and (not _is_agents_turn(earlier) or substance.has(Kind.CORRECTION, later.content, Speaker.PERSON))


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
