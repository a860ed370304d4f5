"""When the person says outright that something is to be remembered, that turn is pinned."""

from brain.sessions import capture, identity, orders
from brain.sessions.schemas import SessionFacts, Turn
from contexts import revisions
from contexts.models import Context
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.storage import db
from wakeiq_client.shared import MASK


def keep_if_ordered(caller: Caller, project_name: str, facts: SessionFacts, prompt: str) -> Context | None:
    """For a prompt that a person has just typed. Returns the turn if it has become a standing note."""
    if not orders.is_outright(prompt):
        return None
    turn = Turn.parse({"role": "person", "text": prompt}, caller.zone)
    if MASK in turn.text:
        return None
    said = (
        Context.objects.current()
        .turns()
        .filter(member_id=caller.member_id, import_digest=identity.text_digest(turn.role, turn.text))
    )
    # This may read the whole project, so it comes before the lock.
    known = projects.lookup(caller, project_name)
    stands_already = known and said.filter(project=known, pinned=True).exists()
    with db.explained_errors(), db.writing(patience=0.3):
        session = capture.take(caller, project_name, facts, [turn]).session
        context = said.in_session(session.project_id, facts.session).first() if session else None
        if not context or context.pinned or stands_already:
            return None
        revisions.change([context.id], pinned=True)
    return context
