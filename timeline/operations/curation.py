"""Retract or correct observations, set what alerts, and merge or delete entities."""

from typing import Annotated

from django.utils import timezone
from pydantic import BeforeValidator, Field

from timeline import corrections, entities, quantities
from timeline.context_block import HEADING
from timeline.models import BEGINNING, DEFAULT_THRESHOLD_PCT, Entity, Observation
from timeline.operations.observations import Observed, observed
from timeline.schemas import NewObservation, OfEntity, Percent, Value
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Line, Name, RowId
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import Layout, clip, one_line
from wakeiq.errors import Conflict, NotFound, Refused
from wakeiq.models import Project
from wakeiq.projects import erasures
from wakeiq.storage import db

BOUNDS = ("alert_above", "alert_below")


class OfObservation(Arguments):
    observation_id: RowId = Field(description="From get_entity_history")


def _locked_observation(caller: Caller, observation_id: int) -> tuple[Observation, Project]:
    projects.lock_workspace(caller.workspace_id)
    own = Observation.objects.within(caller).filter(id=observation_id)
    if not (observation := own.select_related("entity__project").first()):
        raise NotFound(f"No observation has the id {observation_id}.")
    projects.next_revision(observation.entity.project)
    return observation, observation.entity.project


@operation("POST /observations/{observation_id}/retract", effect="destroys")
def retract_observation(caller: Caller, args: OfObservation) -> Result:
    """Take a wrong observation out of the history, the summaries and the current value."""
    with db.writing():
        corrections.retract(*_locked_observation(caller, args.observation_id))
    return Result()


class Correct(OfObservation):
    value: Value
    project: Name | None = None


class Corrected(Observed, Result):
    was: str


def _corrected_text(result: Corrected, layout: Layout) -> list[str]:
    change = f"{result.entity} at {layout.time(result.observed_at)}: {result.reading()}, not {result.was}"
    return [f"{HEADING} Corrected:\n- {one_line(change)}"]


@operation("POST /observations/{observation_id}/correct", effect="destroys", toolset="timeline", text=_corrected_text)
def correct_observation(caller: Caller, args: Correct) -> Corrected:
    """Put the right value in place of a wrong one."""
    with db.writing():
        observation, project = _locked_observation(caller, args.observation_id)
        if args.project and projects.find(caller, args.project).id != project.id:
            raise NotFound(f"No observation of `{args.project}` has the id {args.observation_id}.")
        if observation.retracted:
            raise Conflict("That observation has been retracted. Add the right value as a new one.")
        name, was = observation.entity.name, clip(f"{observation.value} {observation.unit}".strip(), 200)
        given = {"entity": name, "observation_type": observation.observation_type, "value": args.value}
        try:
            right = NewObservation.parse(given, masking=False)
            if (right.value, right.unit or observation.unit) != (observation.value, observation.unit):
                corrections.correct(observation, right, project)
        except Refused as error:
            raise Refused(str(error), fields={"value": str(error)}) from None
        observation.refresh_from_db()
    return Corrected(**dict(observed(observation)), was=was)


def _locked(caller: Caller, name: str) -> Project:
    projects.lock_workspace(caller.workspace_id)
    project = projects.find(caller, name)
    projects.next_revision(project)
    return project


class Watch(OfEntity):
    muted: bool | None = None
    threshold_pct: Annotated[Percent | None, BeforeValidator(lambda given: None if given == "" else given)] = Field(
        None, description="Every move of this size alerts. An empty string goes back to unusual moves only."
    )
    alert_above: Line | None = Field(None, description="A value such as 250 ms. An empty string clears the rule.")
    alert_below: Line | None = None

    @classmethod
    def clearable(cls) -> tuple[str, ...]:
        return "threshold_pct", *BOUNDS


class Watched(Result):
    muted: bool
    threshold_pct: float
    alerts_on_every_move: bool
    alert_above: float | None
    alert_below: float | None
    unit: str


@operation("PATCH /entities", effect="changes")
def watch_entity(caller: Caller, args: Watch) -> Watched:
    """Mute an entity, or set its threshold and rules."""
    with db.writing():
        project = _locked(caller, args.project)
        entity = entities.find(project, args.entity)
        rules_before = _rules(entity)
        if args.muted is not None and args.muted != entity.muted:
            entity.muted = args.muted
            entity.mute_switches.append(timezone.now().timestamp())
            entity.note_change(timezone.now())
        if "threshold_pct" in args.model_fields_set:
            entity.threshold_is_set = args.threshold_pct is not None
            entity.threshold_pct = DEFAULT_THRESHOLD_PCT if args.threshold_pct is None else args.threshold_pct
        for name in args.model_fields_set.intersection(BOUNDS):
            setattr(entity, name, _bound(entity, name, getattr(args, name)))
        if _rules(entity) != rules_before:
            _require_room_between_bounds(entity)
            entity.note_change(BEGINNING)
        entity.save()
        corrections.follow(entity)
    return Watched.model_validate(entity)


def _rules(entity: Entity) -> tuple:
    return entity.threshold_pct, entity.alerts_on_every_move, entity.alert_above, entity.alert_below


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
