"""Counts over the sessions within a reader's reach."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import combinations
from typing import NamedTuple

from django.db.models import Max, QuerySet

from brain.models import Session, SuiteResult
from brain.prediction import regularities
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

_MOST_SESSIONS = 2000
_MOST_RUNS = 3000
# A session that changes more, as a renaming does, says little about which files belong together.
_FOCUSED_FILES = 30


class Worked(NamedTuple):
    """Of one session."""

    id: int
    ended_at: datetime
    fate: str
    files_changed: list[str]
    commits: list[dict[str, str]]


@dataclass(frozen=True)
class Period:
    """It ends with the latest session, however long ago that was."""

    start: datetime
    end: datetime
    sessions: list[Worked]  # the latest first
    is_cut: bool

    @property
    def commits(self) -> int:
        return len({made["hash"] for session in self.sessions for made in session.commits})

    @property
    def files(self) -> int:
        return len({path for session in self.sessions for path in session.files_changed})


class BusyFile(NamedTuple):
    path: str
    sessions: int
    last_changed: datetime


class Pair(NamedTuple):
    first: str
    second: str
    both: int  # the sessions that changed both
    either: int


def recorded(caller: Caller, project: Project | None) -> QuerySet[Session]:
    sessions = Session.objects.within(caller).exclude(member=None)
    return sessions.filter(project=project) if project else sessions


def latest(caller: Caller, project: Project | None, days: int) -> Period | None:
    sessions = recorded(caller, project)
    if not (end := sessions.aggregate(at=Max("ended_at"))["at"]):
        return None
    rows = sessions.filter(ended_at__gt=end - timedelta(days)).order_by("-ended_at").values_list(*Worked._fields)
    found = list(map(Worked._make, rows[:_MOST_SESSIONS]))
    return Period(found[-1].ended_at, end, found, is_cut=len(found) == _MOST_SESSIONS)


def busiest_files(period: Period, most: int) -> list[BusyFile]:
    counts = Counter(path for session in period.sessions for path in session.files_changed)
    last = {path: session.ended_at for session in reversed(period.sessions) for path in session.files_changed}
    return [BusyFile(path, count, last[path]) for path, count in counts.most_common(most)]


def changed_together(period: Period, most: int) -> list[Pair]:
    """Two busy files meet often by chance, so a pair counts by its share of the sessions that changed either."""
    changed = [sorted(set(one.files_changed)) for one in period.sessions if len(one.files_changed) <= _FOCUSED_FILES]
    alone = Counter(path for paths in changed for path in paths)
    together = Counter(pair for paths in changed for pair in combinations(paths, 2))
    pairs = [Pair(a, b, both, alone[a] + alone[b] - both) for (a, b), both in together.items() if both > 1]
    return sorted(pairs, key=lambda pair: -(pair.both**2) / pair.either)[:most]


def regularities_of_files(period: Period) -> list[regularities.Regularity]:
    """Where a change to one file reliably comes with a change to another."""
    focused = [one for one in period.sessions if 0 < len(one.files_changed) <= _FOCUSED_FILES]
    trials = [(one.files_changed, dict.fromkeys(one.files_changed, one.id)) for one in focused]
    found = sorted(regularities.reliable("files", trials), key=lambda one: (-one.confidence * one.support, one.given))
    # Of two files that bring each other, the surer way round is enough.
    first_of_pair = {frozenset((one.given, one.expect)): one for one in reversed(found)}
    return [one for one in found if one in first_of_pair.values()]


def suite_results(period: Period) -> list[SuiteResult]:
    """The oldest first."""
    runs = SuiteResult.objects.filter(session__in=[session.id for session in period.sessions])
    return list(runs.order_by("-at")[:_MOST_RUNS])[::-1]
