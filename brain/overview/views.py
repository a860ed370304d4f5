"""/: what needs the reader, where work was left, and what their agents were told, across the workspace."""

from datetime import datetime, time, timedelta

from django.db.models import Count, Max, OuterRef, Q, Subquery
from django.http import HttpResponse

from brain import demo
from brain.activity import charts, figures
from brain.hooks import health
from brain.overview import first_steps
from brain.overview.operations import get_contribution
from brain.prediction import outcomes, usage
from brain.recall import digests
from brain.recall.digests import Digest
from brain.recall.views import recalled
from brain.reviews import queue
from brain.sessions import records
from brain.sessions.records import SessionEntry
from brain.tasks import entries
from brain.tasks.models import Task
from contexts import cards
from contexts.models import Context
from playbooks.models import Bullet
from wakeiq.accounts.access import Caller
from wakeiq.jobs import schedule
from wakeiq.language.times import Period
from wakeiq.pages.shell import PageRequest, page

_RECENT = 5  # how many of each the page shows
_TO_REVIEW = 3
_BRANCHES = 3
_PIECES = 4
_TASKS = 3
_RECALLED = 4
_DAYS_CHARTED = 90


def overview_page(request: PageRequest) -> HttpResponse:
    caller = request.caller
    usage.flush()
    agents, recent = health.agents_of(caller), _newest(caller)
    waiting = queue.count(caller)
    withheld = Bullet.objects.within(caller).withheld()
    open_tasks = Task.objects.within(caller).open()
    period = figures.latest(caller, None, _DAYS_CHARTED)
    return page(
        request,
        "overview.html",
        steps=first_steps.remaining(caller, agents, recent),
        has_only_the_sample=not caller.projects().exclude(name=demo.PROJECT).exists() and bool(recent),
        failing_jobs=[(job, run) for job, run in schedule.health() if run and run.is_failing],
        failing_hooks=[problem for agent in agents for problem in agent.problems()],
        to_review=queue.first(caller, None, _TO_REVIEW) if waiting else [],
        waiting=waiting,
        withheld=withheld.values_list("playbook__project__name").annotate(n=Count("id")).order_by("-n"),
        left=_where_work_was_left(caller),
        tasks=entries.of(caller, open_tasks.select_related("project").order_by("created_at", "id")[:_TASKS]),
        task_count=open_tasks.count(),
        recalled=recalled.of(caller, list(outcomes.own_briefings(caller).order_by("-at")[:_RECALLED])),
        recent=recent,
        contribution=get_contribution(caller),
        digest=period and _last_week(caller, period.end),
        activity_chart=period and charts.sessions_by_day(period, caller.zone),
    )


def _where_work_was_left(caller: Caller) -> list[SessionEntry]:
    """The last session on each of the branches that were worked on last, however long ago."""
    sessions = figures.recorded(caller, None)
    branches = sessions.values_list("project_id", "branch").annotate(last=Max("ended_at")).order_by("-last")
    lasts = [Q(project=project_id, branch=branch, ended_at=at) for project_id, branch, at in branches[:_BRANCHES]]
    latest = sessions.filter(Q(*lasts, _connector=Q.OR)).order_by("-ended_at")
    return records.entries(caller, latest[:_BRANCHES]) if lasts else []


def _last_week(caller: Caller, end: datetime) -> Digest:
    """The seven days that end with the latest session."""
    week = [Period(datetime.combine(end.astimezone(caller.zone) - timedelta(days=6), time(), caller.zone), end)]
    return digests.of(caller, digests.sessions_of(caller, list(caller.projects()), week), week, _PIECES)


def _newest(caller: Caller) -> list[cards.Card]:
    """Only a project has an index by time. Nothing older than any one project's last shown context can be shown."""
    notes = Context.objects.within(caller).kept().notes()
    own_times = notes.filter(project=OuterRef("pk")).order_by("-timestamp").values("timestamp")
    last_shown = Subquery(own_times[_RECENT - 1 : _RECENT])
    cutoffs = dict(caller.projects().annotate(cutoff=last_shown).values_list("id", "cutoff"))
    recent = notes.filter(project_id__in=cutoffs)
    if cutoff := max(filter(None, cutoffs.values()), default=None):
        recent = recent.filter(timestamp__gte=cutoff)
    return cards.of(recent.order_by("-timestamp", "-id")[:_RECENT])
