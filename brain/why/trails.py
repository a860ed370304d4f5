"""A commit with the conversations behind it, from whichever end is at hand."""

from datetime import datetime, timedelta

from django.db.models import Q
from pydantic import Field

from brain.models import Session
from brain.why import accounts, makers
from brain.why.accounts import Account
from brain.why.makers import Change
from contexts.models import Context, ContextQuerySet, Origin
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.models import Project

_MOST_SESSIONS = 5
# Amending keeps a commit's time, so the one that was imported may be older than the session's.
_AMENDED_WITHIN = timedelta(days=1)


class Trail(Record):
    commit: str = Field(description="Empty for what is not committed yet.")
    subject: str
    timestamp: datetime
    context_id: str | None = Field(description="The commit as it was imported, if it was.")
    sessions: list[Account] = Field(description="Empty if no session within the caller's reach led to it.")
    more_sessions: int = 0


def of_change(caller: Caller, project: Project, change: Change, context_id: str | None = None) -> Trail:
    found = makers.find(caller, project, change)
    if change.hash and not context_id:
        same = _imported(caller, change.hash).filter(project=project, timestamp=change.at)
        context_id = same.values_list("uid", flat=True).first()
    return Trail(
        commit=change.hash,
        subject=change.message.partition("\n")[0],
        timestamp=change.at,
        context_id=context_id,
        sessions=[accounts.of(maker, change) for maker in found[:_MOST_SESSIONS]],
        more_sessions=max(0, len(found) - _MOST_SESSIONS),
    )


def of_context(caller: Caller, context: Context) -> Trail | None:
    """For an imported commit, and for a turn that is part of the trail of its session's next commit."""
    if context.origin == Origin.COMMIT:
        return _of_imported(caller, context)
    if context.origin != Origin.CAPTURED:
        return None
    sessions = Session.objects.within(caller).filter(project=context.project_id, member=context.member_id)
    if not (session := sessions.filter(label=context.session).first()):
        return None
    by_time = sorted(session.commits, key=lambda made: makers.time_of(made, session))
    before = sum(makers.time_of(made, session) < context.timestamp for made in by_time)
    # An agent's report comes after its commit.
    for made in (*by_time[before : before + 1], *by_time[before - 1 : before]):
        trail = of_own_commit(caller, session, made)
        if any(turn.id == context.uid for account in trail.sessions for turn in account.turns):
            return trail
    return None


def of_hash(caller: Caller, prefix: str) -> Trail | None:
    """Of an imported commit, or else of one that a session made."""
    if imported := _imported(caller, prefix).first():
        return _of_imported(caller, imported)
    for session in Session.objects.within(caller).filter(commits__icontains=prefix[:7]).order_by("started_at"):
        for made in session.commits:
            if any(one.startswith(prefix) or prefix.startswith(one) for one in _hashes(made)):
                return of_own_commit(caller, session, made)
    return None


def _of_imported(caller: Caller, commit: Context) -> Trail:
    change = Change(str(commit.metadata.get("commit", "")), commit.timestamp, commit.content, commit.files)
    return of_change(caller, commit.project, change, commit.uid)


def of_own_commit(caller: Caller, session: Session, made: dict[str, str]) -> Trail:
    at = makers.time_of(made, session)
    later = _imported(caller, *_hashes(made)).filter(project=session.project_id, timestamp__gt=at - _AMENDED_WITHIN)
    if imported := later.first():
        return _of_imported(caller, imported)
    return of_change(caller, session.project, Change(made["hash"], at, made["subject"], session.files_changed))


def _hashes(made: dict[str, str]) -> list[str]:
    return [made[name] for name in ("hash", "landed_as") if name in made]


def _imported(caller: Caller, *prefixes: str) -> ContextQuerySet:
    named = Q(*(Q(metadata__commit__startswith=prefix) for prefix in prefixes), _connector=Q.OR)
    return Context.objects.within(caller).kept().notes().filter(named, origin=Origin.COMMIT).order_by("timestamp")
