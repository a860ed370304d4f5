"""What a person can do to a timeline: retract or correct an observation, and merge or delete entities."""

from copy import copy
from datetime import UTC

from django.db import transaction
from django.db.models import F, Min
from django.db.models.functions import TruncDay
from django.utils import timezone

from timeline import buckets, entities, quantities, recorder
from timeline.alerts import upkeep
from timeline.jobs import perceive
from timeline.models import BEGINNING, Alert, Entity, Observation, values_changed
from timeline.schemas import NewObservation
from wakeiq import projects
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.projects import erasures
from wakeiq.storage import db

_DELETE_BATCH = 5000
_LIKE_SIZES = 10  # times, at most, between two means that are taken to share a unit


def retract(observation: Observation, project: Project) -> None:
    """Inside a transaction."""
    if observation.retracted:
        return
    Observation.objects.filter(id=observation.id).update(retracted=True, unusual=False)
    if observation.number is not None:
        buckets.take_out(observation)
    observation.entity.note_change(observation.observed_at, of_its_past=True)
    _rework(observation.entity, project, after_a_mistake=True)


def correct(observation: Observation, right: NewObservation, project: Project) -> None:
    """Inside a transaction. It keeps its id, and so its place among the values of one moment."""
    entity, wrong = observation.entity, copy(observation)
    # An import knows by the retracted copy that it has brought the wrong value before.
    wrong.pk, wrong.retracted, wrong.unusual = None, True, False
    wrong.save()
    Observation.objects.filter(id=observation.id).update(retracted=True)
    if wrong.number is not None:
        buckets.take_out(wrong)
        recorder.reread_current(entity)
        _forget_a_lone_unit(entity)
    # A bare number is meant in the unit that the page showed it in.
    right.unit = right.unit or observation.unit
    observation.number = recorder.fit(entity, right)
    observation.value, observation.unit = right.value, right.unit
    observation.save()
    if observation.number is not None:
        buckets.put_in(observation)
    entity.note_change(observation.observed_at, of_its_past=True)
    _rework(entity, project, after_a_mistake=True)


def merge(source: Entity, target: Entity, project: Project) -> None:
    """Inside a transaction. The old name leads to the merged entity."""
    scale = _scale_for_merging(source, target)
    _take_settings(source, target, scale)
    if first := source.observations.aggregate(first=Min("observed_at"))["first"]:
        target.note_change(first, of_its_past=True)
    target.note_change(BEGINNING)  # it may have taken rules
    source.observations.update(entity=target, number=F("number") * scale)
    buckets.move(source, target, scale)
    alerts = Alert.with_withdrawn.filter(entity=source)
    alerts.update(entity=target, number=F("number") * scale, baseline=F("baseline") * scale)
    source.aliases.update(merged_into=target)
    Entity.objects.filter(id=source.id).update(merged_into=target, examine_from=None, judge_from=None)
    _rework(target, project)


def _scale_for_merging(source: Entity, target: Entity) -> float:
    if source.id == target.id:
        raise Refused(f"`{source.name}` and `{target.name}` are the same entity.")
    scale = quantities.factor(source.unit or target.unit, target.unit or source.unit)
    if source.value_types != target.value_types or scale is None:
        kinds = [f"a {one.type}{f' in {one.unit}' if one.unit else ''}" for one in (source, target)]
        raise Refused(f"`{source.name}` is {kinds[0]} and `{target.name}` {kinds[1]}, so they cannot be merged.")
    if bool(source.unit) != bool(target.unit):
        _require_like_sizes(*sorted((source, target), key=lambda entity: entity.unit))
    return scale


def _require_like_sizes(unitless: Entity, measured: Entity) -> None:
    means = [buckets.summarise(entity, None, None).mean or 0 for entity in (unitless, measured)]
    if not recorder.is_plausible_step(means[0], means[1], _LIKE_SIZES):
        raise Refused(
            f"`{unitless.name}` is about {quantities.show(means[0], '')} with no unit, and `{measured.name}` about "
            f"{quantities.show(means[1], measured.unit)}. They can hardly be in one unit, so they cannot be merged."
        )


def _take_settings(source: Entity, target: Entity, scale: float) -> None:
    """The target's own settings win. A bound that would contradict them is left behind."""
    target.examined_id = max(source.examined_id, target.examined_id)
    target.unit, target.has_premise = target.unit or source.unit, target.has_premise or source.has_premise
    if not target.alerts_on_every_move:
        target.threshold_pct, target.threshold_is_set = source.threshold_pct, source.threshold_is_set
    above, below = target.alert_above, target.alert_below
    if above is None and source.alert_above is not None:
        above = source.alert_above * scale
    if below is None and source.alert_below is not None:
        below = source.alert_below * scale
    if above is None or below is None or below <= above:
        target.alert_above, target.alert_below = above, below


def delete(entity: Entity, project: Project) -> None:
    for rows in (entity.observations, entity.buckets):
        for batch in db.write_batches(list(rows.values_list("id", flat=True)), _DELETE_BATCH):
            with db.writing():
                rows.filter(id__in=batch).delete()
    with db.writing():
        projects.lock_workspace(project.workspace_id)
        names = [entity, *entity.aliases.all()]
        entity.delete()
        if not project.deleted:
            erasures.remember_in(project, "entity", [one.key for one in names])
            projects.next_revision(project)
            values_changed.send(Entity, project=project, entities=names)


def move_all(source: Project, target: Project) -> None:
    """Inside the transaction that merges two projects."""
    for entity in list(source.entities.order_by(F("merged_into").asc(nulls_first=True))):
        if namesake := entities.lookup(target, entity.key):
            if entity.merged_into_id or _merges(entity, namesake, target):
                continue
            entity.name = f"{entity.name[:150]} ({source.name[:40]})"
        Entity.objects.filter(id=entity.id).update(project=target, name=entity.name, key=projects.key_of(entity.name))


def reconcile(entity: Entity) -> None:
    """Inside a transaction, after observations were copied in beside its own: mend its summaries and its value."""
    kept = entity.values().order_by()
    days = kept.exclude(number=None).annotate(day=TruncDay("observed_at", tzinfo=UTC)).values_list("day", flat=True)
    for day in days.distinct():
        buckets.rebuild_day(entity, buckets.day_of(day))
    if first := kept.filter(id__gt=entity.examined_id).aggregate(first=Min("observed_at"))["first"]:
        entity.note_change(first, of_its_past=True)
        upkeep.take_as_history(entity)
        _rework(entity, entity.project)


def _merges(entity: Entity, namesake: Entity, project: Project) -> bool:
    try:
        merge(entity, namesake, project)
    except Refused:
        return False
    return True


def follow(entity: Entity, *, after_a_mistake: bool = False) -> None:
    """Inside a transaction: bring its alerts up to date, for the page that is drawn next. The job does a long rest."""
    if entity.examine_from:
        upkeep.examine(entity, timezone.now(), after_a_mistake=after_a_mistake)
        transaction.on_commit(perceive.enqueue)


def _rework(entity: Entity, project: Project, *, after_a_mistake: bool = False) -> None:
    recorder.reread_current(entity)
    _forget_a_lone_unit(entity)
    entity.revision = project.revision
    entity.save()
    values_changed.send(Entity, project=project, entities=[entity])
    follow(entity, after_a_mistake=after_a_mistake)


def _forget_a_lone_unit(entity: Entity) -> None:
    """A mistaken unit goes with its last value, unless a bound is written in it."""
    has_bound = entity.alert_above is not None or entity.alert_below is not None
    if entity.number is None and not has_bound and not entity.buckets.exists():
        entity.unit = ""
