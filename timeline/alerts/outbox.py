"""Send alerts to the operator's channels: within a daily cap, outside quiet hours, and until they arrive."""

from datetime import datetime, time, timedelta
from enum import Enum, auto
from zoneinfo import ZoneInfo

from django.db.models import Q, QuerySet
from django.utils import timezone

from timeline.models import UNSENT, Alert, AlertSettings, Delivery, Message
from wakeiq import projects
from wakeiq.accounts.access import digest
from wakeiq.api.replies import one_line
from wakeiq.config import config
from wakeiq.jobs import background
from wakeiq.models import Workspace
from wakeiq.storage import db
from wakeiq.upkeep.installation import FIRST_WORKSPACE

_DIGEST_LINES = 25
_FIRST_RETRY = timedelta(seconds=5)
_LONGEST_RETRY = timedelta(hours=1)
# Longer than Apprise takes to give up on connecting, so a channel that is silent this long was most likely reached.
ANSWER_SECONDS = 25.0
# A sender that died is overtaken after this long.
_LEASE = timedelta(seconds=ANSWER_SECONDS + 10)
_GIVE_UP = timedelta(days=7)
_KEEP = timedelta(days=8)
# Much can happen between an alert and its sending.
_WORTH_SENDING = Q(seen=False, entity__muted=False, entity__project__deleted=False)


class Outcome(Enum):
    TAKEN = auto()
    FAILED = auto()
    UNANSWERED = auto()


def channels(workspace: Workspace) -> dict[str, str]:
    """Addresses by their hash. `name=address` is for that workspace, and a bare address for the first."""
    addresses = []
    for entry in config.alert_urls:
        name, address = FIRST_WORKSPACE, entry
        if "=" in entry.partition("://")[0]:
            name, address = entry.split("=", 1)
        if name == workspace.name:
            addresses.append(address)
    return {digest(address): address for address in addresses}


def settings_of(workspace: Workspace) -> AlertSettings:
    return AlertSettings.objects.filter(workspace=workspace).first() or AlertSettings(workspace=workspace)


def queue_alerts(now: datetime) -> None:
    unsent = Alert.objects.filter(delivery__in=UNSENT)
    for workspace in list(Workspace.objects.filter(id__in=unsent.values("entity__project__workspace_id"))):
        with db.writing():
            projects.lock_workspace(workspace.id)
            own = unsent.filter(entity__project__workspace=workspace)
            if channels(workspace):
                own.exclude(_WORTH_SENDING).update(delivery=Delivery.SHOWN)
                _queue(workspace, own, now)
            else:
                own.update(delivery=Delivery.SHOWN)


def _queue(workspace: Workspace, unsent: QuerySet[Alert], now: datetime) -> None:
    alert_ids = list(unsent.order_by("id").values_list("id", flat=True))
    as_digest = unsent.filter(delivery=Delivery.HELD).exists()
    groups = [alert_ids] if as_digest else [[alert_id] for alert_id in alert_ids]
    for number, group in enumerate(groups[: _room(workspace, now)]):
        # The copies of one notification share a time, by which the cap counts them once.
        created_at = now + timedelta(microseconds=number)
        messages = [
            Message.objects.create(workspace=workspace, channel=channel, created_at=created_at, due_at=now)
            for channel in channels(workspace)
        ]
        for batch in db.batches(group):
            Alert.objects.filter(id__in=batch).update(delivery=Delivery.QUEUED)
            for message in messages:
                message.alerts.add(*batch)
    unsent.filter(delivery=Delivery.WAITING).update(delivery=Delivery.HELD)


def _room(workspace: Workspace, now: datetime) -> int:
    """How many more notifications may go out now."""
    settings, local = settings_of(workspace), now.astimezone(ZoneInfo(workspace.time_zone))
    if settings.is_quiet(local.time()):
        return 0
    today = Message.objects.filter(workspace=workspace, created_at__gte=datetime.combine(local, time(), local.tzinfo))
    return max(0, settings.daily_cap - today.values("created_at").distinct().count())


def _wording(message: Message, zone: ZoneInfo) -> tuple[str, str]:
    alerts = message.alerts.all()
    count, lines = alerts.count(), []
    newest = alerts.select_related("entity__project").defer("entity__detector").order_by("-id")[:_DIGEST_LINES]
    for alert in reversed(newest):
        over = f" (over since {alert.ended_at.astimezone(zone):%Y-%m-%d %H:%M %Z})" if alert.ended_at else ""
        lines.append(one_line(f"[{alert.entity.project.name}] {alert.text}{over}"))
    if count > _DIGEST_LINES:
        lines.append(f"And {count - _DIGEST_LINES} earlier ones, in the dashboard.")
    title = "WakeIQ alert" if count == 1 else f"WakeIQ digest: {count} alerts"
    return f"{title} [{message.public_id}]", "\n".join(lines)


def deliver_due() -> datetime | None:
    """Returns when the next attempt is due."""
    for message in Message.objects.filter(due_at__lte=timezone.now()).select_related("workspace").order_by("id"):
        if background.stopping.is_set():
            break
        _deliver(message, timezone.now())
    upcoming = Message.objects.filter(due_at__gt=timezone.now()).order_by("due_at")
    return upcoming.values_list("due_at", flat=True).first()


def _deliver(message: Message, now: datetime) -> None:
    """A message that failed is tried again. One that got no answer is not, since it may have arrived."""
    zone, row = ZoneInfo(message.workspace.time_zone), Message.objects.filter(id=message.id)
    if settings_of(message.workspace).is_quiet(now.astimezone(zone).time()):
        return
    with db.writing():
        if not row.filter(due_at=message.due_at).update(due_at=now + _LEASE, attempts=message.attempts + 1):
            return
        Message.alerts.through.objects.filter(
            message=message, alert__in=message.alerts.exclude(_WORTH_SENDING)
        ).delete()
        if not message.alerts.exists():
            row.delete()
            return
        title, body = _wording(message, zone)
    address = channels(message.workspace).get(message.channel)
    outcome = send(address, title, body) if address else Outcome.FAILED
    sent = outcome != Outcome.FAILED
    retry_at = now + min(_FIRST_RETRY * 2 ** min(message.attempts, 20), _LONGEST_RETRY)
    is_over = sent or not address or now - message.created_at > _GIVE_UP
    with db.writing():
        row.update(
            sent_at=now if sent else None,
            unanswered=outcome == Outcome.UNANSWERED,
            due_at=None if is_over else retry_at,
        )


def forget_old(now: datetime) -> None:
    with db.writing():
        Message.objects.filter(created_at__lt=now - _KEEP, due_at=None).delete()


def send(address: str, title: str, body: str) -> Outcome:
    import apprise

    # Chat services would act on <!channel>, @everyone and <link|label> in an entity's name.
    inert = body.replace("<", "‹").replace(">", "›").replace("@", "@\u200b").replace("](", "] (")
    sender = apprise.Apprise(address)
    for service in sender:  # its own four seconds would make a slow answer look like a failure
        service.socket_read_timeout = 2 * ANSWER_SECONDS
    result = sender.notify(inert, title, body_format=apprise.NotifyFormat.TEXT, timeout=ANSWER_SECONDS)
    if result.timeout_count:
        return Outcome.UNANSWERED
    return Outcome.TAKEN if result else Outcome.FAILED
