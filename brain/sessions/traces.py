"""Store a session's edits and test runs. All of this runs inside a transaction."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from brain.models import Edit, Session, SuiteResult
from brain.sessions.schemas import FileEdit, SessionFacts, SuiteFigures
from wakeiq.storage import db, hot_rows


def store(session: Session, facts: SessionFacts, since: datetime | None = None) -> None:
    """What is sent again changes nothing. What is from before `since` was erased with the turns around it."""
    _add(Edit, "path", session, [one for one in facts.edits if not since or one.at >= since])
    _add(SuiteResult, "runner", session, [one for one in facts.test_runs if not since or one.at >= since])


def fold(copy: Session, into: Session) -> None:
    """Before one copy of a session is dropped for another."""
    copy.edits.exclude(at__in=into.edits.values("at")).update(session=into)
    copy.suite_results.exclude(at__in=into.suite_results.values("at")).update(session=into)


def _add(model: Any, name: str, session: Session, sent: Sequence[FileEdit | SuiteFigures]) -> None:
    """A row is known by its time and its field `name`, in a fork too, which repeats the calls of its origin."""
    known = set()
    for times in db.batches({one.at for one in sent}):
        rows = model.objects.filter(at__in=times).values_list("at", name, "session__project", "session__member")
        known |= {(at, value) for at, value, *whose in rows if whose == [session.project_id, session.member_id]}
    new = {(one.at, getattr(one, name)): one for one in sent}
    rows_to_add = [model(session=session, **one.model_dump()) for key, one in new.items() if key not in known]
    hot_rows.insert(rows_to_add)
