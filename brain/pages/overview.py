"""/: what needs attention, then recent activity, across the workspace."""

from django.http import HttpResponse

from contexts import cards
from wakeiq import db, jobs
from wakeiq.pages.shell import PageRequest, page

_RECENT = 20


def overview_page(request: PageRequest) -> HttpResponse:
    within = request.caller.reach_sql("p")
    # Each project's own newest, since a workspace has no index of its own by time.
    newest = db.rows(
        f"""SELECT c.id FROM wakeiq_project p CROSS JOIN contexts_context c WHERE {within} AND c.id IN (
            SELECT id FROM contexts_context WHERE project_id = p.id AND trashed_at IS NULL
            ORDER BY timestamp DESC, id DESC LIMIT {_RECENT}
        ) ORDER BY c.timestamp DESC, c.id DESC LIMIT {_RECENT}"""
    )
    return page(
        request,
        "overview.html",
        recent=cards.by_ids(row[0] for row in newest),
        failing_jobs=[(job, run) for job, run in jobs.health() if run and run.is_failing],
    )
