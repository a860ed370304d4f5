"""List alerts, and settle them."""

from datetime import datetime
from typing import Annotated

from django.db.models import QuerySet
from pydantic import BeforeValidator, Field

from timeline import entities
from timeline.models import Alert, Delivery, Reason, marking_alerts
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Limit, Name, RowId, from_json
from wakeiq.api.cursors import Cursor, cursor_at
from wakeiq.api.operations import Record, Result, operation
from wakeiq.errors import NotFound, Refused
from wakeiq.seen import State
from wakeiq.storage import db


class OfAlerts(Arguments):
    project: Name | None = None


class ListAlerts(OfAlerts):
    entity: Name | None = None
    unseen_only: bool = False
    limit: Limit = 20
    cursor: Cursor | None = None


class AlertEntry(Record):
    id: int
    project: str
    entity: str
    reason: str
    text: str
    observed_at: datetime
    raised_at: datetime
    ended_at: datetime | None
    delivery: str
    judgement: str
    seen: bool

    @property
    def reason_in_words(self) -> str:
        return dict(Reason.choices).get(self.reason, self.reason)

    @property
    def state(self) -> State:
        return {"the alert": self.text, "its state": "settled" if self.seen else "not settled"}


class Alerts(Result):
    alerts: list[AlertEntry]
    total: int
    next_cursor: str | None


def _alerts(caller: Caller, args: OfAlerts) -> QuerySet[Alert]:
    own = Alert.objects.within(caller)
    return own.filter(entity__project=projects.find(caller, args.project)) if args.project else own


@operation("GET /alerts")
def list_alerts(caller: Caller, args: ListAlerts) -> Alerts:
    """Alerts, newest first."""
    found = _alerts(caller, args)
    if args.entity:
        if not args.project:
            raise Refused("Give the `project` of that entity.")
        found = found.filter(entity=entities.find(projects.find(caller, args.project), args.entity))
    if args.unseen_only:
        found = found.filter(seen=False)
    rest = found.select_related("entity__project").defer("entity__detector").order_by("-observed_at", "-id")
    if args.cursor:
        rest = rest.filter(observed_at__lte=args.cursor[0]).exclude(observed_at=args.cursor[0], id__gte=args.cursor[1])
    newest = list(rest[: args.limit + 1])
    shown, is_cut = newest[: args.limit], len(newest) > args.limit
    return Alerts(
        alerts=[entry(alert) for alert in shown],
        total=found.count() if is_cut or args.cursor else len(shown),
        next_cursor=cursor_at(shown[-1].observed_at, shown[-1].id) if is_cut else None,
    )


def entry(alert: Alert) -> AlertEntry:
    names = {"project": alert.entity.project.name, "entity": alert.entity.name}
    return AlertEntry(**{name: getattr(alert, name) for name in AlertEntry.model_fields if name not in names}, **names)


class MarkAlerts(OfAlerts):
    alert_ids: Annotated[list[RowId], Field(max_length=100), BeforeValidator(from_json)] | None = Field(
        None, description="Only these. Without it, all."
    )
    seen: bool = True


@operation("POST /alerts/seen", effect="adds")
def mark_alerts_seen(caller: Caller, args: MarkAlerts) -> Result:
    """Settle alerts: they no longer need attention, and are not sent. `seen=false` reopens them."""
    chosen = _alerts(caller, args)
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        if args.alert_ids is not None:
            chosen = chosen.filter(id__in=args.alert_ids)
            if chosen.count() < len(set(args.alert_ids)):
                raise NotFound("There is no such alert. A correction of the history may have withdrawn it.")
        changing = chosen.exclude(seen=args.seen)
        for project in caller.projects().filter(id__in=changing.values("entity__project_id")):
            projects.next_revision(project)
        marking_alerts.send(Alert, caller=caller, alerts=changing, seen=args.seen)
        changing.update(seen=args.seen)
        chosen.filter(delivery=Delivery.PAST).update(delivery=Delivery.SHOWN)  # now it is a person's choice
    return Result()
