"""Alerts that nobody has settled. The timeline's own operation settles them."""

from collections.abc import Collection

from django.db.models import QuerySet

from brain.models import Settlement
from brain.reviews.queue.entries import Choice, Entry, Kind
from timeline.models import Alert
from timeline.operations.alerts import mark_alerts_seen
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

_SETTLE = Choice(name="settle", label="Settle", outcome="Settled.")


class Alerts(Kind):
    name, plural = "alert", "Alerts"

    def waiting(self, caller: Caller, project: Project | None = None) -> QuerySet[Alert]:
        alerts = Alert.objects.within(caller).filter(seen=False)
        return alerts.filter(entity__project=project) if project else alerts

    def entries(self, caller: Caller, keys: Collection[int]) -> dict[int, Entry]:
        alerts = self.waiting(caller).filter(id__in=keys).select_related("entity__project").defer("entity__detector")
        return {alert.id: _entry(caller, alert) for alert in alerts}

    def settle(self, caller: Caller, key: int, choice: str, text: str) -> Settlement:
        mark_alerts_seen(caller, alert_ids=[key])
        return Settlement(project_id=Alert.objects.get(id=key).entity.project_id)

    def undo(self, caller: Caller, key: int, settlement: Settlement) -> None:
        mark_alerts_seen(caller, alert_ids=[key], seen=False)

    def titles(self, settled: dict[int, Settlement]) -> dict[int, str]:
        return dict(Alert.objects.filter(id__in=settled).values_list("id", "text"))


def _entry(caller: Caller, alert: Alert) -> Entry:
    times = {"Seen": alert.observed_at, "It ended": alert.ended_at}
    told = [f"{what} on {at.astimezone(caller.zone):%Y-%m-%d %H:%M %Z}." for what, at in times.items() if at]
    return Entry(
        id=f"alert-{alert.id}",
        kind="alert",
        label=f"Alert: {alert.get_reason_display()}",
        project=alert.entity.project.name,
        title=alert.text,
        reason=" ".join([*told, alert.judgement]).strip(),
        entity=alert.entity.name,
        choices=[_SETTLE],
    )
