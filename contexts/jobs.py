from datetime import timedelta

from django.utils import timezone

from contexts import enrichment
from contexts.lifecycle import accesses, pruning
from wakeiq.jobs import background
from wakeiq.jobs.schedule import job
from wakeiq.models import Project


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
