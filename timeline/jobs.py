from datetime import timedelta

from django.utils import timezone

from timeline import expiry
from timeline.alerts import llm_filter, outbox, rules
from timeline.models import Entity
from wakeiq.jobs import background
from wakeiq.jobs.schedule import job

PERCEPTION_DELAY_SECONDS = 1.0


@job(every=timedelta(minutes=5))
def perceive() -> None:
    """Looks at new observations, raises alerts, and sends those that are due."""
    rules.examine_all(timezone.now())
    llm_filter.judge_waiting()
    outbox.queue_alerts(timezone.now())
    if due_at := outbox.deliver_due():
        perceive.enqueue((due_at - timezone.now()).total_seconds())


@job(every=timedelta(days=1))
def thin_observations() -> None:
    """Thins out expired observations. Latest values, changes of state and daily summaries stay."""
    for entity in Entity.objects.filter(merged_into=None, project__deleted=False).defer("detector"):
        if not background.stopping.is_set():
            expiry.thin(entity, timezone.now())
    outbox.forget_old(timezone.now())
