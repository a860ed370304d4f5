"""Alerts that nobody has settled. One that only tells of a broken premise is left to that premise's flag."""

from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from brain.models import Flag, Settlement
from brain.reviews.queue.entries import Choice, Entry, Kind, among
from contexts.models import Context
from timeline.models import Alert, Reason
from timeline.operations.alerts import mark_alerts_seen
from wakeiq.accounts.access import Caller
from wakeiq.models import Project
from wakeiq.storage import db

_SETTLE = Choice(name="settle", label="Settle", outcome="Settled.")
_ONLY_OF_A_PREMISE = Q(reason=Reason.PREMISE, rule="")
_ITS_FLAGS = Flag.objects.filter(
    among(Context.objects.current().filter(private=False), "context"),
    premise__entity=OuterRef("entity"),
    cleared_at=None,
)
# A reviewed flag counts too, since a job may raise the alert after the review.
_TOLD_BY_A_FLAG = _ONLY_OF_A_PREMISE & Q(Exists(_ITS_FLAGS))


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
        return Settlement.objects.get(item=f"alert-{key}")

    def undo(self, caller: Caller, key: int, settlement: Settlement) -> None:
        mark_alerts_seen(caller, alert_ids=[key], seen=False)

    def titles(self, settled: dict[int, Settlement]) -> dict[int, str]:
        return dict(Alert.objects.filter(id__in=settled).values_list("id", "text"))


def on_marking(caller: Caller, alerts: QuerySet[Alert], seen: bool, **signal: Any) -> None:
    """Wherever an alert is settled or reopened, the queue has the record of it."""
    projects_by_item = {f"alert-{key}": project for key, project in alerts.values_list("id", "entity__project_id")}
    for items in db.batches(projects_by_item):
        Settlement.objects.filter(item__in=items).delete()
    if seen:
        how = {"choice": _SETTLE.name, "outcome": _SETTLE.outcome, "settled_by": caller.name}
        made = (Settlement(project_id=project, item=item, **how) for item, project in projects_by_item.items())
        Settlement.objects.bulk_create(made, db.BATCH_ROWS)


def settle_with_flags(entity_ids: Collection[int]) -> list[int]:
    """Once the last flag that rests on an entity is settled, its alerts are no news. Returns their ids."""
    told = Alert.objects.filter(_ONLY_OF_A_PREMISE, entity__in=entity_ids, seen=False)
    alert_ids = list(told.exclude(Exists(_ITS_FLAGS.filter(reviewed=False))).values_list("id", flat=True))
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
