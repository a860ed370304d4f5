from datetime import timedelta

from django.utils import timezone

from timeline import expiry
from timeline.alerts import llm_filter, outbox, upkeep
from wakeiq.jobs.schedule import job
from wakeiq.models import Workspace

PERCEPTION_DELAY_SECONDS = 1.0


@job(every=timedelta(minutes=5))
def perceive() -> None:
    """Looks at new observations, raises alerts, and sends those that are due."""
    if upkeep.examine_all(timezone.now()):
        perceive.enqueue()
    llm_filter.judge_waiting()
    outbox.queue_alerts(timezone.now())
    if due_at := outbox.deliver_due():
        perceive.enqueue((due_at - timezone.now()).total_seconds())


@job(every=timedelta(days=1))
def thin_observations() -> None:
    """Thins out expired observations. Latest values, changes of state and daily summaries stay."""
    for workspace in Workspace.objects.all():
        expiry.thin(workspace, timezone.now())
    outbox.forget_old(timezone.now())


@job(every=timedelta(minutes=10))
def complete_summaries() -> None:
    """Finds when each day's low and high were observed, where an import or an upgrade left that open."""
    expiry.complete_summaries()
