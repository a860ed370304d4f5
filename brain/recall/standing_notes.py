"""Which standing notes a briefing has room for, and what their owner is told of the rest."""

from collections.abc import Sequence
from typing import NamedTuple

from contexts import lists
from contexts.cards import Card
from contexts.search import Filters
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import clip, counted, one_line
from wakeiq.models import Project

MOST_OF_A_PROJECT = 20
MOST_FROM_ELSEWHERE = 10
_MOST_READ = 500
_MOST_NAMED = 3
_NAME_CHARS = 60


class Standing(NamedTuple):
    given: list[Card]
    left_out: list[Card]


def of(caller: Caller, project: Project) -> Standing:
    own = lists.newest(project, Filters(caller.member_id, state="pinned"), _MOST_READ)
    own.sort(key=lambda card: card.is_turn)  # what was pinned on purpose is not pushed out by what was only said
    elsewhere = [card for card in lists.standing_everywhere(caller) if card.project != project.name]
    return Standing(
        given=elsewhere[:MOST_FROM_ELSEWHERE] + own[:MOST_OF_A_PROJECT],
        left_out=elsewhere[MOST_FROM_ELSEWHERE:] + own[MOST_OF_A_PROJECT:],
    )


def warning(left_out: Sequence[Card], briefings: str = "WakeIQ's briefing") -> str:
    if not left_out:
        return ""
    named = [f"“{clip(one_line(card.summary), _NAME_CHARS)}” ({card.id})" for card in left_out[:_MOST_NAMED]]
    if more := len(left_out) - len(named):
        named.append(f"and {more} more")
    lacking = f"{briefings} has no room for {counted(len(left_out), 'standing note')}: {', '.join(named)}."
    return f"{lacking} Unpin or combine some to make room."


def for_the_agent(left_out: Sequence[Card]) -> str:
    """Not every client shows a hook's message to the person."""
    return f"{warning(left_out)} Tell the user so. load_context with state=pinned lists a project's standing notes."


def after_pinning(caller: Caller, project: Project) -> list[str]:
    """For whoever has just pinned a note, since that may have pushed another out."""
    here = of(caller, project).left_out
    everywhere = [card for card in lists.standing_everywhere(caller)[MOST_FROM_ELSEWHERE:] if card not in here]
    return list(filter(None, [warning(here), warning(everywhere, "The briefing of your other projects")]))
