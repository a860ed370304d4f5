"""What a person can do to a timeline: retract an observation, and merge or delete entities."""

from datetime import UTC, datetime

from django.db.models import F, Min
from django.db.models.functions import TruncDay

from timeline import buckets, entities, quantities, recorder
from timeline.alerts import upkeep
from timeline.alerts.novelty import MEMORY, Detector
from timeline.models import DEFAULT_THRESHOLD_PCT, Entity, Observation, values_changed
from wakeiq import projects
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.storage import db, erasures

_DELETE_BATCH = 5000
_LIKE_SIZES = 10  # times, at most, between two means that are taken to share a unit


def retract(observation: Observation) -> None:
    with db.writing():
        projects.next_revision(project := observation.entity.project)
        row = Observation.objects.filter(id=observation.id)
        if not row.filter(retracted=False).update(retracted=True, unusual=False):
            return
        observation = row.select_related("entity").get()  # a merge may have moved it meanwhile
        if observation.number is not None:
            buckets.take_out(observation)
        _rework(observation.entity, project, observation.observed_at)


def merge(source: Entity, target: Entity, project: Project) -> None:
    """Inside a transaction. The old name leads to the merged entity."""
    scale = _scale_for_merging(source, target)
    _take_settings(source, target, scale)
    first = source.observations.aggregate(first=Min("observed_at"))["first"]
    source.observations.update(entity=target, number=F("number") * scale)
    buckets.move(source, target, scale)
    source.alerts.update(entity=target, number=F("number") * scale, baseline=F("baseline") * scale)
    source.aliases.update(merged_into=target)
    Entity.objects.filter(id=source.id).update(merged_into=target, unexamined=False)
    _rework(target, project, first and max(first, upkeep.earliest_replayed(target)))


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
    if target.threshold_pct == DEFAULT_THRESHOLD_PCT:
        target.threshold_pct = source.threshold_pct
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
    kept = entity.observations.filter(retracted=False, observation_type__in=entity.value_types)
    days = kept.exclude(number=None).annotate(day=TruncDay("observed_at", tzinfo=UTC)).values_list("day", flat=True)
    for day in days.distinct():
        buckets.rebuild_day(entity, buckets.day_of(day))
    newer = kept.filter(observed_at__gt=entity.observed_at) if entity.observed_at else kept
    if newer.exists():
        _rework(entity, entity.project, None)


def _merges(entity: Entity, namesake: Entity, project: Project) -> bool:
    try:
        merge(entity, namesake, project)
    except Refused:
        return False
    return True


def _rework(entity: Entity, project: Project, changed_from: datetime | None) -> None:
    """From `changed_from` on, verdicts and alerts become what the corrected history would have given."""
    recorder.reread_current(entity)
    if entity.number is None and not entity.buckets.exists():  # a mistaken unit goes with its last value
        entity.unit = ""
    entity.detector, entity.revision = _judge_again(entity, changed_from), project.revision
    entity.save()
    values_changed.send(Entity, project=project, entities=[entity])
    if changed_from:
        upkeep.replay(entity, changed_from)


def _judge_again(entity: Entity, changed_from: datetime | None) -> dict:
    """Returns the detector's state. A point gets a new verdict only if all that it would be held against was read."""
    numbers = entity.observations.filter(retracted=False).exclude(number=None).order_by("-observed_at", "-id")
    newest = list(numbers.values_list("id", "number", "observed_at", "unusual")[: 2 * MEMORY])
    first_judged = MEMORY if len(newest) == 2 * MEMORY else 0
    detector = Detector({})
    turned: dict[bool, list[int]] = {True: [], False: []}
    for place, (row_id, number, at, was_unusual) in enumerate(reversed(newest)):
        is_unusual = detector.is_unusual(number or 0, at.timestamp())
        if is_unusual != was_unusual and place >= first_judged and changed_from and at >= changed_from:
            turned[is_unusual].append(row_id)
    for is_unusual, row_ids in turned.items():
        Observation.objects.filter(id__in=row_ids).update(unusual=is_unusual)
    return detector.state() if newest else {}
