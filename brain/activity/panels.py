"""What /world-model and /cognitive show of a project's sessions."""

from dataclasses import dataclass

from brain.activity import charts, figures
from brain.activity.figures import BusyFile, Pair, Period
from brain.lessons import fixes, pitfalls
from brain.models import Session
from brain.prediction.regularities import Regularity
from brain.why import trails
from brain.why.trails import Trail
from wakeiq.accounts.access import Caller
from wakeiq.models import Project
from wakeiq.pages.charts import Figure

_FILES = 10
_PAIRS = 6
_DAYS = 90
_TRAILS = 3
_PATTERNS = 5


@dataclass(frozen=True)
class World:
    period: Period
    files: list[BusyFile]
    pairs: list[Pair]
    runs: int
    failed_runs: int
    test_charts: list[Figure]


@dataclass(frozen=True)
class Mind:
    period: Period
    chart: Figure
    trails: list[Trail]
    patterns: list[Regularity]
    pitfalls: int
    fixes: int


def world(caller: Caller, project: Project, days: int) -> World | None:
    if not (period := figures.latest(caller, project, days)):
        return None
    runs = figures.suite_results(period)
    drawn = [
        charts.runs_by_day(runs, caller.zone) if runs else None,
        charts.of_whole_runs(runs, "passed", "Tests that passed in each whole run", caller.zone),
        charts.of_whole_runs(runs, "seconds", "Seconds that each whole run took", caller.zone),
    ]
    return World(
        period,
        figures.busiest_files(period, _FILES),
        figures.changed_together(period, _PAIRS),
        runs=len(runs),
        failed_runs=sum(not run.is_clean for run in runs),
        test_charts=list(filter(None, drawn)),
    )


def mind(caller: Caller, project: Project) -> Mind | None:
    if not (period := figures.latest(caller, project, _DAYS)):
        return None
    committing = [session.id for session in period.sessions if session.commits][:_TRAILS]
    sessions = Session.objects.filter(id__in=committing).select_related("project").order_by("-ended_at")
    found = [trails.of_own_commit(caller, session, session.commits[-1]) for session in sessions]
    return Mind(
        period,
        charts.sessions_by_day(period, caller.zone),
        trails=[trail for trail in found if trail.sessions and trail.sessions[0].requests],
        patterns=figures.regularities_of_files(period)[:_PATTERNS],
        pitfalls=len(pitfalls.to_tell(pitfalls.find(caller, project))),
        fixes=len(fixes.find(caller, project)),
    )
