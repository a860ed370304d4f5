"""What became of sessions' work. Git is asked where the repository is, and its verdicts are kept here."""

import posixpath
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from django.db.models import Max, Q, QuerySet
from pydantic import Field

from brain.sessions.models import Fate, Session
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Line, Name
from wakeiq.models import Project
from wakeiq.storage import db
from wakeiq_client.shared import default_branch, fates, git

MOST_AT_ONCE = 500
# Before the member's latest work. What is older keeps its last verdict, so that a report costs no more each year.
_JUDGED_AGAIN_FOR = timedelta(days=90)


class Verdict(Arguments):
    id: Name
    fate: Literal["", "merged", "not_merged", "reverted"] = ""
    at: Annotated[int, Field(ge=0, le=2**37)] | None = Field(None, description="In seconds since 1970.")
    files_gone: Annotated[list[Line], Field(max_length=limits.CONTEXT_BATCH)] = Field(default_factory=list)
    landed_as: Annotated[dict[Name, Name], Field(max_length=limits.CONTEXT_BATCH)] = Field(
        default_factory=dict, description="For each commit that was rebased or squashed, the one that has its changes."
    )


def to_judge(caller: Caller, project: Project, commit: str) -> list[fates.Work]:
    """The caller's own, the latest first."""
    with_work = _own(caller, project).exclude(files_changed=[], commits=[])
    if latest := with_work.aggregate(at=Max("ended_at"))["at"]:
        with_work = with_work.filter(Q(judged_with="") | Q(ended_at__gt=latest - _JUDGED_AGAIN_FOR))
    return [
        fates.Work(
            one.uid,
            one.branch,
            int(one.started_at.timestamp()),
            int(one.ended_at.timestamp()),
            one.commits,
            one.files_read,
            one.files_changed,
        )
        for one in with_work.exclude(judged_with=commit).order_by("-ended_at")[:MOST_AT_ONCE]
    ]


def record(caller: Caller, project: Project, commit: str, verdicts: Iterable[Verdict]) -> None:
    by_id = {verdict.id: verdict for verdict in verdicts}
    with db.writing_what_can_be_redone():
        projects.lock_workspace(caller.workspace_id)
        sessions = list(_own(caller, project).filter(uid__in=by_id))
        for session in sessions:
            _apply(session, by_id[session.uid])
            session.judged_with = commit
        Session.objects.bulk_update(sessions, ["fate", "fate_at", "files_gone", "commits", "judged_with"], 100)


def judge_here(caller: Caller, project: Project, root: str) -> None:
    """For an import, which has the repository at hand."""
    if ref := default_branch(root):
        head = git(root, "rev-parse", ref).decode().strip()
        while works := to_judge(caller, project, head):
            record(caller, project, head, map(Verdict.model_validate, fates.judge(root, head, works)))


def warning(fate: str, at: datetime | None, files_gone: list[str], quote: str | None = None) -> str:
    """A few words for work that did not last, else nothing. Beside a quote, only a file that it names is mentioned."""
    if fate == Fate.NOT_MERGED:
        return "not merged"
    if fate == Fate.REVERTED and at:
        return f"reverted on {at.date().isoformat()}"
    names = [posixpath.basename(path) for path in files_gone]
    names = [name for name in names if quote is None or name in quote]
    return f"`{names[0]}` is gone" if names else ""


def _own(caller: Caller, project: Project) -> QuerySet[Session]:
    return project.sessions.filter(member_id=caller.member_id)


def _apply(session: Session, verdict: Verdict) -> None:
    """A clone that sees less, being shallow or another repository's, takes nothing back."""
    has_landed = session.fate in (Fate.MERGED, Fate.REVERTED) and bool(session.judged_with)
    if verdict.fate in (Fate.MERGED, Fate.REVERTED) or not has_landed:
        session.fate, session.files_gone = verdict.fate, verdict.files_gone
        session.fate_at = datetime.fromtimestamp(verdict.at, UTC) if verdict.at else None
    for commit in session.commits:
        if commit["hash"] in verdict.landed_as:
            commit["landed_as"] = verdict.landed_as[commit["hash"]]
