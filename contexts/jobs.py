from datetime import timedelta

from django.utils import timezone

from contexts import backlog, enrichment, queries
from contexts.lifecycle import accesses, pruning
from wakeiq import llm
from wakeiq.jobs import background
from wakeiq.jobs.schedule import job
from wakeiq.models import Project

# Long enough for a burst of saves to be embedded together, rather than compete with each other.
_DELAY_SECONDS = 0.3
_LOOK_SECONDS = 2

_newest_noticed = 0


def follow_up() -> None:
    """After a save or an edit."""
    index_contexts.enqueue(_DELAY_SECONDS)
    if llm.is_configured():
        enrich_contexts.enqueue(_DELAY_SECONDS)


@job(every=timedelta(minutes=1))
def index_contexts() -> None:
    """Embeds new contexts and infers their links."""
    background.soon(_LOOK_SECONDS, _notice_imports)
    backlog.work_through_pending()


def _notice_imports() -> None:
    """`wakeiq import` is a process of its own, so its rows come unannounced."""
    global _newest_noticed
    if background.stopping.is_set():
        return
    if (newest := queries.newest_pending_id()) and newest != _newest_noticed:
        _newest_noticed = newest
        index_contexts.enqueue(_DELAY_SECONDS)
    background.soon(_LOOK_SECONDS, _notice_imports)


@job(every=timedelta(minutes=30))
def enrich_contexts() -> None:
    """Has the LLM improve summaries and tags, if one is configured."""
    enrichment.work_through_pending()


@job(every=timedelta(days=1))
def decay_and_prune() -> None:
    """Sets expired contexts aside, and applies the retention setting if there is one."""
    accesses.flush()
    for project in Project.objects.filter(deleted=False).select_related("workspace"):
        if background.stopping.is_set():
            return
        pruning.prune(project, timezone.now())
        if days := project.workspace.retention_days:
            pruning.apply_retention(project, days, timezone.now())
