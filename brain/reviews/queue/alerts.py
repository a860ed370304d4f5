"""Alerts that nobody has settled. One that only tells of a broken premise is left to that premise's flag."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from brain.models import Flag, Settlement
from brain.reviews.queue.entries import Choice, Entry, Kind, among
from contexts.models import Context
from timeline.models import Alert, Reason
from timeline.operations.alerts import mark_alerts_seen
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

_SETTLE = Choice(name="settle", label="Settle", outcome="Settled.")
_ONLY_OF_A_PREMISE = Q(reason=Reason.PREMISE, rule="")
_OPEN_FLAGS = Flag.objects.filter(among(Context.objects.current().filter(private=False), "context"), reviewed=False)
_TOLD_BY_A_FLAG = _ONLY_OF_A_PREMISE & Q(Exists(_OPEN_FLAGS.filter(premise__entity=OuterRef("entity"))))


class Alerts(Kind):
    name, plural = "alert", "Alerts"

    def waiting(self, caller: Caller, project: Project | None = None) -> QuerySet[Alert]:
        alerts = Alert.objects.within(caller).filter(seen=False).exclude(_TOLD_BY_A_FLAG)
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


def settle_with_flags(entity_ids: Collection[int]) -> list[int]:
    """Once the last flag that rests on an entity is settled, its alerts are no news. Returns their ids."""
    told = Alert.objects.filter(_ONLY_OF_A_PREMISE, entity__in=entity_ids, seen=False).exclude(_TOLD_BY_A_FLAG)
    alert_ids = list(told.values_list("id", flat=True))
    Alert.objects.filter(id__in=alert_ids).update(seen=True)
    return alert_ids


def reopen(alert_ids: Collection[int]) -> None:
    Alert.objects.filter(id__in=alert_ids).update(seen=False)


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
