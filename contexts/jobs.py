from datetime import timedelta

from django.utils import timezone

from contexts import backlog, enrichment
from contexts.lifecycle import accesses, pruning
from wakeiq import llm
from wakeiq.jobs import background
from wakeiq.jobs.schedule import job
from wakeiq.models import Project

# Long enough for a burst of saves to be embedded together, rather than compete with each other.
_DELAY_SECONDS = 0.3


def follow_up() -> None:
    """After a save or an edit."""
    index_contexts.enqueue(_DELAY_SECONDS)
    if llm.is_configured():
        enrich_contexts.enqueue(_DELAY_SECONDS)


@job(every=timedelta(minutes=1))
def index_contexts() -> None:
    """Embeds new contexts and infers their links."""
    backlog.work_through_pending()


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
