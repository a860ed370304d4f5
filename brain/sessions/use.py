"""Agents do not report what they used, so it is taken from what a session shows."""

from collections import defaultdict
from collections.abc import Sequence

from brain.models import Session, Use, UseKind
from brain.prediction import usage
from contexts import search
from contexts.models import Context
from wakeiq.accounts.access import Caller
from wakeiq.text.ids import CONTEXT_ID


def note_from_work(caller: Caller, session: Session, changed_files: Sequence[str], turns: Sequence[Context]) -> None:
    """A note was used if the session was given it, and then named it or changed a file that it is about."""
    usage.hurry()  # waits for another thread's write, so the write lock must not be held
    briefings = session.project.briefings.filter(session=session.label, member=session.member).order_by("-id")
    # Each context, with the first occasion on which it was given.
    # What plain recency would have given gets the same chance, or the briefing would always seem to beat it.
    occasions = briefings.values_list("id", "offered", "most_recent")
    given = {one: briefing_id for briefing_id, _, recent in occasions for one in recent}
    given |= {one: briefing_id for briefing_id, offered, _ in occasions for one in offered}
    if not given:
        return
    reported = session.project.uses.filter(session=session.label).values_list("used", flat=True)
    named = {uid for turn in turns for uid in CONTEXT_ID.findall(turn.content)}
    used = defaultdict(list)
    for context in Context.objects.filter(id__in=set(given).difference(*reported)).defer("terms", "metadata"):
        if context.uid in named or search.is_about_any(context, changed_files):
            used[given[context.id]].append(context.id)
    for briefing_id, context_ids in used.items():
        where = {"project": session.project, "session": session.label, "briefing_id": briefing_id}
        usage.note(caller, Use(kind=UseKind.WORKED_ON, used=context_ids, **where))
