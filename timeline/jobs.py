from datetime import timedelta

from django.utils import timezone

from timeline import judging, outbox, perception, thinning
from timeline.models import Entity
from wakeiq.jobs import background
from wakeiq.jobs.schedule import job

PERCEPTION_DELAY_SECONDS = 1.0


@job(every=timedelta(minutes=5))
def perceive() -> None:
    """Looks at new observations, raises alerts, and sends those that are due."""
    perception.examine_all(timezone.now())
    judging.judge_waiting()
    outbox.queue_alerts(timezone.now())
    if due_at := outbox.deliver_due():
        perceive.enqueue((due_at - timezone.now()).total_seconds())


@job(every=timedelta(days=1))
def thin_observations() -> None:
    """Thins out expired observations. Latest values, changes of state and daily summaries stay."""
    for entity in Entity.objects.filter(merged_into=None, project__deleted=False).defer("detector"):
        if not background.stopping.is_set():
            thinning.thin(entity, timezone.now())
    outbox.forget_old(timezone.now())
