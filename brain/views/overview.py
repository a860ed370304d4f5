"""/: what needs attention, then recent activity, across the workspace."""

from django.db.models import Count, OuterRef, Subquery
from django.http import HttpResponse

from brain.views import review_list
from contexts import cards
from contexts.models import Context
from playbooks.models import Bullet, Suggestion
from timeline.operations.alerts import list_alerts, mark_alerts_seen
from wakeiq.accounts.access import Caller
from wakeiq.jobs import schedule
from wakeiq.pages.shell import PageRequest, page, submit

_RECENT, _MOST_LISTED = 20, 10


def overview_page(request: PageRequest) -> HttpResponse:
    caller = request.caller
    if response := submit(request, {"seen": lambda: mark_alerts_seen(caller).saying("Marked as seen.")}):
        return response
    pairs, withheld = Suggestion.objects.within(caller).open(), Bullet.objects.within(caller).withheld()
    return page(
        request,
        "overview.html",
        recent=_newest(caller),
        to_review=review_list.first(Context.objects.within(caller), _MOST_LISTED),
        unseen=list_alerts(caller, unseen_only=True, limit=_MOST_LISTED),
        lookalikes=pairs.values_list("bullet__playbook__project__name").annotate(n=Count("id")).order_by("-n"),
        withheld=withheld.values_list("playbook__project__name").annotate(n=Count("id")).order_by("-n"),
        failing_jobs=[(job, run) for job, run in schedule.health() if run and run.is_failing],
    )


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
