"""A period's sessions, summed up as pieces of work: a branch, or a run of sessions on a shared one."""

import math
from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q, QuerySet
from pydantic import Field

from brain.models import Session
from brain.recall import open_items
from brain.recall.open_items import OpenItem
from brain.sessions import records, stories
from brain.sessions.models import Fate
from brain.sessions.records import SessionEntry
from brain.sessions.stories import Story
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.language.times import Period
from wakeiq.models import Project
from wakeiq_client.shared import SHARED_BRANCHES

_SESSIONS_TOLD = 20  # of one piece: its first, and its latest
_SAME_FILES = 0.3  # the share of two sessions' changed files that both changed, for one to go on from the other
_RUNS_TRIED = 30
_RESULT_TRIED = 3
_AN_EARLIER_RESULT = 0.8


class Piece(Record):
    project: str
    branch: str
    is_a_branch: bool = Field(description="Rather than a run of sessions on a branch that all kinds of work share.")
    members: list[str]
    started_at: datetime
    ended_at: datetime
    session_count: int
    commits: int
    files_changed: int
    asked: str
    ended: str
    main_commit: str
    fate: str
    fate_at: datetime | None
    failing_tests: list[str]
    open_items: list[OpenItem]
    sessions: list[SessionEntry] = Field(exclude=True)  # for the page


class Digest(Record):
    since: datetime
    until: datetime
    sessions: int
    branches: int
    commits: int
    files_changed: int
    members: list[str]
    pieces: list[Piece] = Field(description="The largest first.")
    pieces_left_out: int
    sessions_left_out: int = Field(description="Those of the pieces that are left out.")


def sessions_of(caller: Caller, projects: Sequence[Project], periods: Sequence[Period]) -> QuerySet[Session]:
    """The latest first."""
    during = Q(*(Q(ended_at__gte=since, started_at__lte=until) for since, until in periods), _connector=Q.OR)
    return records.within(caller).filter(during, project__in=projects).order_by("-ended_at", "-id")


def of(caller: Caller, sessions: QuerySet[Session], periods: Sequence[Period], most_pieces: int) -> Digest:
    """All are counted, and only the turns of the largest pieces are read."""
    since, until = min(period.first for period in periods), max(period.last for period in periods)
    every = list(sessions.select_related("project", "member__user").defer("transcripts"))[::-1]
    groups = sorted(_grouped(every), key=_weight, reverse=True)
    # Beside work on files, one that touched none is mostly a quick question, or a script's call of the agent.
    shown = (list(filter(_touched_files, groups)) or groups)[:most_pieces]
    read = [one for group in shown for one in (group[0], *group[1:][1 - _SESSIONS_TOLD :])]
    told = {story.session.id: story for story in stories.of(caller, read, until)}
    left_open = open_items.among(list(told.values()))
    return Digest(
        since=since,
        until=until,
        sessions=len(every),
        branches=len({(one.project_id, one.branch) for one in every if one.branch}),
        commits=_commits(every),
        files_changed=_files_changed(every),
        members=_members(every),
        pieces=[_piece(group, [told[one.id] for one in group if one.id in told], left_open) for group in shown],
        pieces_left_out=len(groups) - len(shown),
        sessions_left_out=len(every) - sum(map(len, shown)),
    )


def _grouped(sessions: list[Session]) -> list[list[Session]]:
    branches: dict[tuple[int, str], list[Session]] = {}
    runs: list[list[Session]] = []
    for session in sessions:
        if _is_on_its_own_branch(session):
            branches.setdefault((session.project_id, session.branch), []).append(session)
        elif run := next((run for run in runs[: -_RUNS_TRIED - 1 : -1] if _goes_on_from(session, run[-1])), None):
            run.append(session)
        else:
            runs.append([session])
    return [*branches.values(), *runs]


def _touched_files(group: list[Session]) -> bool:
    return any(one.files_read or one.files_changed or one.commits for one in group)


def _is_on_its_own_branch(session: Session) -> bool:
    return session.branch not in (*SHARED_BRANCHES, "dev", "development")


def _goes_on_from(session: Session, earlier: Session) -> bool:
    own, theirs = set(session.files_changed), set(earlier.files_changed)
    return session.project_id == earlier.project_id and len(own & theirs) > _SAME_FILES * len(own | theirs)


def _weight(group: list[Session]) -> tuple[float, datetime]:
    """Work that was dropped is news, however small."""
    size = math.log1p(len(group)) + math.log1p(_commits(group)) + math.log1p(_files_changed(group))
    return size + (_judged(group).fate in (Fate.NOT_MERGED, Fate.REVERTED)), group[-1].ended_at


def _judged(group: list[Session]) -> Session:
    """The latest of whose work git has told."""
    return next((one for one in reversed(group) if one.fate), group[-1])


def _piece(group: list[Session], told: list[Story], left_open: list[OpenItem]) -> Piece:
    # A later question about the work is not how it ended.
    worked = [story for story in told if story.session.files_changed or story.session.commits] or told
    results = [one for story in worked[::-1][:_RESULT_TRIED] for one in (story.last_result, story.result) if one]
    scored = [(result.chance * _AN_EARLIER_RESULT**place, result.text) for place, result in enumerate(results)]
    own = {one.uid for one in group}
    return Piece(
        project=group[0].project.name,
        branch=group[0].branch,
        is_a_branch=_is_on_its_own_branch(group[0]),
        members=_members(group),
        started_at=min(one.started_at for one in group),
        ended_at=group[-1].ended_at,
        session_count=len(group),
        commits=_commits(group),
        files_changed=_files_changed(group),
        asked=told[0].title,
        ended=max(scored)[1] if scored else "",
        main_commit=next((story.main_commit for story in told if story.main_commit), ""),
        fate=_judged(group).fate,
        fate_at=_judged(group).fate_at,
        failing_tests=worked[-1].session.failing_tests,
        open_items=[item for item in left_open if item.session_id in own],
        sessions=list(map(records.entry, told)),
    )


def _commits(sessions: list[Session]) -> int:
    return len({commit["hash"] for session in sessions for commit in session.commits})


def _files_changed(sessions: list[Session]) -> int:
    return len({(session.project_id, path) for session in sessions for path in session.files_changed})


def _members(sessions: list[Session]) -> list[str]:
    return sorted({session.member.user.username for session in sessions if session.member})
