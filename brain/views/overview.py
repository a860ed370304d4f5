"""/: what needs attention, then recent activity, across the workspace."""

from django.db.models import Count
from django.http import HttpResponse

from contexts import cards
from playbooks.models import Bullet, Suggestion
from timeline.operations.curation import list_alerts, mark_alerts_seen
from wakeiq.jobs import schedule
from wakeiq.pages.shell import PageRequest, page, submit
from wakeiq.storage import db

_RECENT = 20


def overview_page(request: PageRequest) -> HttpResponse:
    if response := submit(request, {"seen": lambda: mark_alerts_seen(request.caller).saying("Marked as seen.")}):
        return response
    within = request.caller.reach_sql("p")
    # Each project's own newest, since a workspace has no index of its own by time.
    newest = db.rows(
        f"""SELECT c.id FROM wakeiq_project p CROSS JOIN contexts_context c WHERE {within} AND c.id IN (
            SELECT id FROM contexts_context WHERE project_id = p.id AND trashed_at IS NULL
            ORDER BY timestamp DESC, id DESC LIMIT {_RECENT}
        ) ORDER BY c.timestamp DESC, c.id DESC LIMIT {_RECENT}"""
    )
    pairs = Suggestion.objects.within(request.caller).filter(
        dismissed=False, bullet__retired=False, earlier__retired=False
    )
    harmful = Bullet.objects.within(request.caller).withheld()
    return page(
        request,
        "overview.html",
        recent=cards.by_ids(row[0] for row in newest),
        to_review=cards.where(f"{within} AND {cards.FLAGGED} ORDER BY c.timestamp LIMIT {_RECENT}"),
        alerts=list_alerts(request.caller, unseen_only=True, limit=10).alerts,
        lookalikes=pairs.values_list("bullet__playbook__project__name").annotate(n=Count("id")).order_by("-n")[:10],
        withheld=harmful.values_list("playbook__project__name").annotate(n=Count("id")).order_by("-n")[:10],
        failing_jobs=[(job, run) for job, run in schedule.health() if run and run.is_failing],
    )
