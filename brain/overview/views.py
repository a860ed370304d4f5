"""/: what needs the reader, where work was left, and what their agents were told, across the workspace."""

from django.db.models import Count, Max, OuterRef, Subquery
from django.http import HttpResponse

from brain import demo
from brain.activity import charts, figures
from brain.hooks import health
from brain.models import Session
from brain.overview import first_steps
from brain.overview.operations import get_contribution
from brain.prediction import outcomes, usage
from brain.recall import left_off
from brain.recall.left_off import LeftOff
from brain.recall.views import recalled
from brain.reviews import queue
from brain.tasks import entries
from brain.tasks.models import Task
from contexts import cards
from contexts.models import Context
from playbooks.models import Bullet
from wakeiq.accounts.access import Caller
from wakeiq.jobs import schedule
from wakeiq.models import Project
from wakeiq.pages.shell import PageRequest, page

_RECENT = 5  # how many of each the page shows
_TO_REVIEW = 3
_BRANCHES = 3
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
        period=period,
        activity_chart=period and charts.sessions_by_day(period, caller.zone),
    )


def _where_work_was_left(caller: Caller) -> list[tuple[Project, LeftOff]]:
    """The branches that were worked on last, however long ago, each as an agent would have been told of it then."""
    sessions = Session.objects.within(caller).exclude(member=None)
    branches = sessions.values_list("project_id", "branch").annotate(last=Max("ended_at")).order_by("-last")
    latest = list(branches[:_BRANCHES])
    projects = caller.projects().in_bulk({project_id for project_id, _, _ in latest})
    found = []
    for project_id, branch, ended_at in latest:
        if left := left_off.find(caller, projects[project_id], branch, "", ended_at, is_asked_for=True):
            found.append((projects[project_id], left))
    return found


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
