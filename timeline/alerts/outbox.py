"""Send alerts to the operator's channels: within a daily cap, outside quiet hours, and until they arrive."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone

from timeline.models import Alert, AlertSettings, Delivery, Message
from wakeiq.accounts.access import digest
from wakeiq.config import config
from wakeiq.models import Workspace
from wakeiq.storage import db
from wakeiq.storage.installation import FIRST_WORKSPACE

_DIGEST_LINES = 25
_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=5), timedelta(hours=1)
# A sender that died is overtaken after this long. It outlasts Apprise's own time-outs.
_LEASE = timedelta(seconds=20)
_GIVE_UP, _KEEP = timedelta(days=7), timedelta(days=8)


def channels(workspace: Workspace) -> dict[str, str]:
    """Addresses by their hash. `name=address` is for that workspace, and a bare address for the first."""
    addresses = []
    for entry in config.alert_urls:
        name, _, address = entry.partition("=") if "=" in entry.partition("://")[0] else (FIRST_WORKSPACE, "", entry)
        addresses += [address] * (name == workspace.name)
    return {digest(address): address for address in addresses}


def settings_of(workspace: Workspace) -> AlertSettings:
    return AlertSettings.objects.filter(workspace=workspace).first() or AlertSettings(workspace=workspace)


def queue_alerts(now: datetime) -> None:
    unsent = Alert.objects.filter(delivery__in=[Delivery.WAITING, Delivery.HELD], entity__project__deleted=False)
    for workspace_id in set(unsent.values_list("entity__project__workspace_id", flat=True)):
        with db.writing():
            workspace = Workspace.objects.select_for_update(no_key=not db.IS_SQLITE).get(id=workspace_id)
            own = unsent.filter(entity__project__workspace=workspace).select_related("entity__project").order_by("id")
            _queue(workspace, list(own.defer("entity__detector")), now)


def _queue(workspace: Workspace, alerts: list[Alert], now: datetime) -> None:
    def mark(these: list[Alert], delivery: Delivery) -> None:
        for batch in db.batches(these):
            Alert.objects.filter(id__in=[alert.id for alert in batch]).update(delivery=delivery)

    if not (addresses := channels(workspace)):
        return mark(alerts, Delivery.SHOWN)
    settings, local = settings_of(workspace), now.astimezone(ZoneInfo(workspace.time_zone))
    today = Message.objects.filter(workspace=workspace, created_at__gte=datetime.combine(local, time(), local.tzinfo))
    room = (
        0
        if settings.is_quiet(local.time())
        else max(0, settings.daily_cap - today.values("created_at").distinct().count())
    )
    as_digest = any(alert.delivery == Delivery.HELD for alert in alerts)
    groups = ([alerts] if as_digest else [[alert] for alert in alerts])[:room]
    for number, group in enumerate(groups):
        title, body = _wording(group)
        # The copies of one notification share a time, by which the cap counts them once.
        created_at = now + timedelta(microseconds=number)
        for channel in addresses:
            Message.objects.create(
                workspace=workspace, channel=channel, title=title, body=body, created_at=created_at, due_at=now
            )
    queued = [alert for group in groups for alert in group]
    mark(queued, Delivery.QUEUED)
    return mark([alert for alert in alerts[len(queued) :] if alert.delivery != Delivery.HELD], Delivery.HELD)


def _wording(alerts: list[Alert]) -> tuple[str, str]:
    lines = [f"[{alert.entity.project.name}] {alert.text}" for alert in alerts[-_DIGEST_LINES:]]
    if len(alerts) > _DIGEST_LINES:
        lines.append(f"And {len(alerts) - _DIGEST_LINES} earlier ones, in the dashboard.")
    return "WakeIQ alert" if len(alerts) == 1 else f"WakeIQ digest: {len(alerts)} alerts", "\n".join(lines)


def deliver_due() -> datetime | None:
    """Returns when the next attempt is due. A message counts as sent only once its channel has taken it."""
    for message in Message.objects.filter(due_at__lte=timezone.now()).select_related("workspace").order_by("id"):
        now, workspace = timezone.now(), message.workspace
        if settings_of(workspace).is_quiet(now.astimezone(ZoneInfo(workspace.time_zone)).time()):
            continue
        row = Message.objects.filter(id=message.id)
        with db.writing():
            if not row.filter(due_at=message.due_at).update(due_at=now + _LEASE, attempts=message.attempts + 1):
                continue
        address = channels(workspace).get(message.channel)
        sent = bool(address) and send(address or "", message.title, message.body)
        retry_at = now + min(_FIRST_RETRY * 2 ** min(message.attempts, 20), _LONGEST_RETRY)
        is_over = sent or not address or now - message.created_at > _GIVE_UP
        with db.writing():
            row.update(sent_at=now if sent else None, due_at=None if is_over else retry_at)
    upcoming = Message.objects.filter(due_at__gt=timezone.now()).order_by("due_at")
    return upcoming.values_list("due_at", flat=True).first()


def forget_old(now: datetime) -> None:
    with db.writing():
        Message.objects.filter(created_at__lt=now - _KEEP, due_at=None).delete()


def send(address: str, title: str, body: str) -> bool:
    import apprise

    # Chat services would act on <!channel>, @everyone and <link|label> in an entity's name.
    inert = body.replace("<", "‹").replace(">", "›").replace("@", "@\u200b").replace("](", "] (")
    return bool(apprise.Apprise(address).notify(inert, title, body_format=apprise.NotifyFormat.TEXT))
