"""Retract observations, set what alerts, and merge or delete entities."""

from pydantic import Field

from timeline import corrections, entities, quantities
from timeline.models import Entity, Observation
from timeline.schemas import OfEntity, Percent
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Line, Name, RowId
from wakeiq.api.operations import Result, operation
from wakeiq.errors import NotFound, Refused
from wakeiq.models import Project
from wakeiq.storage import db, erasures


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


def _locked(caller: Caller, name: str) -> Project:
    projects.lock_workspace(caller.workspace_id)
    project = projects.find(caller, name)
    projects.next_revision(project)
    return project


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
    with db.writing():
        project = _locked(caller, args.project)
        entity = entities.find(project, args.entity)
        changes = args.model_dump(exclude={"project", "entity"}, exclude_none=True)
        for name, value in changes.items():
            setattr(entity, name, _bound(entity, name, value) if name in args.clearable() else value)
        if changes.keys() & args.clearable():
            _require_room_between_bounds(entity)
        entity.save(update_fields=list(changes))
    return Watched.model_validate(entity)


def _bound(entity: Entity, name: str, text: str) -> float | None:
    try:
        return _in_its_unit(entity, text) if text else None
    except ValueError as error:
        raise Refused(f"{error}.", fields={name: f"{error}."}) from None


def _in_its_unit(entity: Entity, text: str) -> float:
    if not entity.is_numeric:
        raise ValueError(f"`{entity.name}` is a {entity.type}; rules are for numbers")
    value, unit = quantities.read(text)
    if (scale := quantities.factor(unit or entity.unit, entity.unit)) is None:
        raise ValueError(
            f"`{entity.name}` is measured in {entity.unit or 'no unit'}, and {unit} does not convert to that"
        )
    return float(value) * scale


def _require_room_between_bounds(entity: Entity) -> None:
    if entity.alert_above is not None and entity.alert_below is not None and entity.alert_below > entity.alert_above:
        above, below = (quantities.show(bound, entity.unit) for bound in (entity.alert_above, entity.alert_below))
        why = f"Every value is above {above} or below {below}. Swap the two bounds, or clear one."
        raise Refused(why, fields={"alert_below": why})


class MergeEntities(OfEntity):
    into: Name


@operation("POST /entities/merge", effect="destroys")
def merge_entities(caller: Caller, args: MergeEntities) -> Result:
    """Move an entity's history into another. The old name leads there."""
    with db.writing():
        project = _locked(caller, args.project)
        source, target = (entities.find_exactly(project, name) for name in (args.entity, args.into))
        corrections.merge(source, target, project)
    return Result()


@operation("DELETE /entities", effect="destroys")
def delete_entity(caller: Caller, args: OfEntity) -> Result:
    """Erase an entity with its whole history and its alerts."""
    with db.writing():
        project = _locked(caller, args.project)
        entity = entities.find_exactly(project, args.entity)
    corrections.delete(entity, project)
    erasures.scrub()
    return Result()
