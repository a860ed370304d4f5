"""The briefing, as an operation."""

from collections.abc import Iterable

from brain.models import Briefing, Occasion
from brain.prediction import usage
from brain.recall import brief
from brain.recall.brief import Brief, PrimeContext
from contexts import lists
from contexts.cards import Card
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import operation
from wakeiq_client.shared import mask, without_private


def given_in(text: str, found: Iterable[Card]) -> list[Card]:
    """Those of these cards, and of their later notes, that made it into a text."""
    every = {one.id: one for card in found for one in (card, *(card.later or ()))}
    return [card for uid, card in every.items() if uid in text]


def note_given(
    caller: Caller, project_id: int, occasion: Occasion, session: str, given: list[int], **more: object
) -> None:
    """For learning, and for the page of the session."""
    if given:
        who = {"caller": caller.name, "member_id": caller.member_id, "session": session}
        usage.note(caller, Briefing(project_id=project_id, occasion=occasion, offered=given, **who, **more))


def _log(caller: Caller, args: PrimeContext, result: Brief, text: str | None) -> None:
    if not result.project_id:
        return
    given = [card.pk for card in (result.contexts if text is None else given_in(text, result.relevant))]
    if text and result.left_off:
        given += [said.pk for said in result.left_off.turns]
    more = {"task": mask(without_private(args.task))[0], "most_recent": result.most_recent[: len(given)]}
    note_given(caller, result.project_id, Occasion.BRIEFING, args.session, given, **more)


@operation("POST /briefings", toolset="foresight", text=brief.words, delivered=_log)
def prime_context(caller: Caller, args: PrimeContext) -> Brief:
    """Call at the start of a task, unless a hook has briefed you: what it will probably need, with reasons."""
    try:
        project = projects.find(caller, args.project)
    except projects.UnknownProject as unknown:
        return Brief(project=args.project, pinned=lists.standing_everywhere(caller), notes=[str(unknown)])
    return brief.gather(caller, project, args)
