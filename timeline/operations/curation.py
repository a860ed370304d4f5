"""Retract observations, set what alerts, and merge or delete entities."""

from datetime import datetime

from django.db.models import QuerySet
from pydantic import Field

from timeline import corrections, entities, quantities
from timeline.models import Alert, Entity, Observation
from timeline.schemas import OfEntity, Percent
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Limit, Line, Name, RowId
from wakeiq.api.cursors import Cursor, cursor_at
from wakeiq.api.operations import Record, Result, operation
from wakeiq.errors import NotFound, Refused
from wakeiq.storage import db


class Retract(Arguments):
    observation_id: RowId


@operation("POST /observations/{observation_id}/retract", effect="destroys")
def retract_observation(caller: Caller, args: Retract) -> Result:
    """Take a wrong observation out of the history, the summaries and the current value."""
    own = Observation.objects.within(caller).filter(id=args.observation_id)
    if not (observation := own.select_related("entity__project").first()):
        raise NotFound(f"No observation has the id {args.observation_id}.")
    corrections.retract(observation)
    return Result()


class Watch(OfEntity):
    muted: bool | None = None
    threshold_pct: Percent | None = None
    alert_above: Line | None = Field(None, description="A value such as 250 ms. An empty string clears the rule.")
    alert_below: Line | None = None

    @classmethod
    def clearable(cls) -> tuple[str, ...]:
        return "alert_above", "alert_below"


class Watched(Result):
    muted: bool
    threshold_pct: float
    alert_above: float | None
    alert_below: float | None
    unit: str


@operation("PATCH /entities", effect="changes")
def watch_entity(caller: Caller, args: Watch) -> Watched:
    """Mute an entity, or set its threshold and rules."""
    project = projects.find(caller, args.project)
    with db.writing():
        projects.next_revision(project)
        entity = entities.find(project, args.entity)
        changes = args.model_dump(exclude={"project", "entity"}, exclude_none=True)
        for name, value in changes.items():
            setattr(entity, name, _bound(entity, value) if name in args.clearable() else value)
        entity.save(update_fields=list(changes))
    return Watched.model_validate(entity)


def _bound(entity: Entity, text: str) -> float | None:
    if not text:
        return None
    if not entity.is_numeric:
        raise Refused(f"`{entity.name}` is a {entity.type}; rules are for numbers.")
    try:
        value, unit = quantities.read(text)
    except ValueError as error:
        raise Refused(f"{error}.") from None
    if (scale := quantities.factor(unit or entity.unit, entity.unit)) is None:
        raise Refused(
            f"`{entity.name}` is measured in {entity.unit or 'no unit'}, and {unit} does not convert to that."
        )
    return float(value) * scale


class MergeEntities(OfEntity):
    into: Name


@operation("POST /entities/merge", effect="destroys")
def merge_entities(caller: Caller, args: MergeEntities) -> Result:
    """Move an entity's history into another. The old name leads there."""
    project = projects.find(caller, args.project)
    with db.writing():
        projects.next_revision(project)
        corrections.merge(entities.find(project, args.entity), entities.find(project, args.into), project)
    return Result()


@operation("DELETE /entities", effect="destroys")
def delete_entity(caller: Caller, args: OfEntity) -> Result:
    """Erase an entity with its whole history and its alerts."""
    project = projects.find(caller, args.project)
    corrections.delete(entities.find(project, args.entity), project)
    db.scrub()
    return Result()


class OfAlerts(Arguments):
    project: Name | None = None


class ListAlerts(OfAlerts):
    unseen_only: bool = False
    limit: Limit = 20
    cursor: Cursor | None = None


class AlertEntry(Record):
    project: str
    entity: str
    reason: str
    text: str
    observed_at: datetime
    raised_at: datetime
    delivery: str
    judgement: str
    seen: bool


class Alerts(Result):
    alerts: list[AlertEntry]
    next_cursor: str | None


def _alerts(caller: Caller, args: OfAlerts) -> QuerySet[Alert]:
    own = Alert.objects.within(caller)
    return own.filter(entity__project=projects.find(caller, args.project)) if args.project else own


@operation("GET /alerts")
def list_alerts(caller: Caller, args: ListAlerts) -> Alerts:
    """Alerts, newest first."""
    found = _alerts(caller, args).filter(**{"seen": False} if args.unseen_only else {})
    found = found.filter(id__lt=args.cursor[1]) if args.cursor else found
    page = list(found.select_related("entity__project").defer("entity__detector").order_by("-id")[: args.limit])
    entries = [AlertEntry(**vars(alert), project=alert.entity.project.name, entity=alert.entity.name) for alert in page]
    return Alerts(
        alerts=entries, next_cursor=cursor_at(page[-1].raised_at, page[-1].id) if len(page) == args.limit else None
    )


@operation("POST /alerts/seen", effect="adds")
def mark_alerts_seen(caller: Caller, args: OfAlerts) -> Result:
    """Take alerts out of what needs attention."""
    with db.writing():
        _alerts(caller, args).filter(seen=False).update(seen=True)
    return Result()
