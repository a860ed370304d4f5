"""Agents do not report what they used, so it is taken from what a session shows."""

import re
from collections.abc import Sequence

from brain.models import Session, Use, UseKind
from brain.prediction import usage
from contexts import search
from contexts.models import Context
from wakeiq.accounts.access import Caller

_CONTEXT_ID = re.compile(r"ctx_[a-z2-7]{12}")


def note_from_work(caller: Caller, session: Session, changed_files: Sequence[str], turns: Sequence[Context]) -> None:
    """A note was used if the session was given it, and then named it or changed a file that it is about."""
    usage.hurry()
    briefings = session.project.briefings.filter(session=session.label)
    given = {one for offered in briefings.values_list("offered", flat=True) for one in offered}
    if not given:
        return
    reported = session.project.uses.filter(session=session.label).values_list("used", flat=True)
    unreported = given.difference(*reported)
    named = {uid for turn in turns for uid in _CONTEXT_ID.findall(turn.content)}
    used = [
        context.id
        for context in Context.objects.filter(id__in=unreported).defer("terms", "metadata")
        if context.uid in named or search.is_about_any(context, changed_files)
    ]
    if used:
        usage.note(caller, Use(project=session.project, kind=UseKind.WORKED_ON, session=session.label, used=used))
