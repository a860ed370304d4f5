"""The briefing, as an operation."""

from brain.lessons import votes
from brain.models import Briefing, Occasion
from brain.prediction import usage
from brain.recall import brief, items
from brain.recall.brief import Brief, PrimeContext
from contexts import lists
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import operation
from wakeiq.api.replies import Block
from wakeiq_client.shared import mask, without_private


def note_given(
    caller: Caller, project_id: int, occasion: Occasion, session: str, given: list[int], **more: object
) -> None:
    """For learning, and for the page of the session."""
    if given:
        who = {"caller": caller.name, "member_id": caller.member_id, "session": session}
        usage.note(caller, Briefing(project_id=project_id, occasion=occasion, offered=given, **who, **more))


def _log(caller: Caller, args: PrimeContext, result: Brief, reply: Block | None) -> None:
    if not result.project_id:
        return
    given = [card.pk for card in (result.contexts if reply is None else items.given(result.relevant, reply))]
    if reply and result.left_off:
        given += [said.pk for said in result.left_off.turns if said.id in reply.ids]
    if reply:
        given += {item.pk for item in result.open_items if item.id in reply.ids}.difference(given)
    lessons = [rule.id for rule in result.rules] + [pitfall.id for pitfall in result.pitfalls]
    told = [lesson for lesson in lessons if reply is None or lesson in reply.ids]
    votes.note_told(caller, result.project_id, args.session, told)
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
