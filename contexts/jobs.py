from datetime import timedelta

from django.utils import timezone

from contexts import accesses, indexing, pruning
from wakeiq import background
from wakeiq.jobs import job
from wakeiq.models import Project

# Long enough for a burst of saves to be embedded together, rather than compete with each other.
INDEX_DELAY_SECONDS = 0.3


@job(every=timedelta(minutes=5))
def index_contexts() -> None:
    """Embeds new contexts and infers their links."""
    indexing.work_through_pending()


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
