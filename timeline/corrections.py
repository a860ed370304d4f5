"""What a person can do to a timeline: retract an observation, and merge or delete entities."""

import math
from collections.abc import Iterable

from django.db.models import F

from timeline import buckets, entities, quantities, recorder
from timeline.alerts.novelty import MEMORY, Detector
from timeline.models import Entity, Observation, values_changed
from wakeiq import projects
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.storage import db


def retract(observation: Observation) -> None:
    with db.writing():
        projects.next_revision(observation.entity.project)
        if Observation.objects.filter(id=observation.id, retracted=False).update(retracted=True, unusual=False):
            observation.entity.refresh_from_db()
            if observation.number is not None:
                buckets.take_out(observation)
            observation.entity.alerts.filter(observed_at=observation.observed_at).delete()
            _rework(observation.entity, observation.entity.project)


def merge(source: Entity, target: Entity, project: Project) -> None:
    """Inside a transaction. The old name leads to the merged entity."""
    if source.id == target.id:
        raise Refused(f"`{source.name}` and `{target.name}` are the same entity.")
    scale = quantities.factor(source.unit or target.unit, target.unit or source.unit)
    if source.value_types != target.value_types or scale is None:
        kinds = [f"a {one.type}{f' in {one.unit}' if one.unit else ''}" for one in (source, target)]
        raise Refused(f"`{source.name}` is {kinds[0]} and `{target.name}` {kinds[1]}, so they cannot be merged.")
    source.observations.update(entity=target, number=F("number") * scale)
    for seconds in buckets.SPANS:
        rows = source.buckets.filter(seconds=seconds).values_list("start", "count", "total", "low", "high")
        buckets.put(
            target, seconds, ((at, n, total * scale, low * scale, high * scale) for at, n, total, low, high in rows)
        )
    source.buckets.all().delete()
    source.alerts.update(entity=target)
    source.aliases.update(merged_into=target)
    Entity.objects.filter(id=source.id).update(merged_into=target, unexamined=False)
    target.unit, target.has_premise = target.unit or source.unit, target.has_premise or source.has_premise
    for rule in ("alert_above", "alert_below"):
        if getattr(target, rule) is None and (bound := getattr(source, rule)) is not None:
            setattr(target, rule, bound * scale)
    target.examined_id = max(source.examined_id, target.examined_id)
    _rework(target, project)


def delete(entity: Entity, project: Project) -> None:
    for rows in (entity.observations, entity.buckets):
        for batch in db.write_batches(list(rows.values_list("id", flat=True)), 5000):
            with db.writing():
                db.run(f"DELETE FROM {rows.model._meta.db_table} WHERE id IN {db.numbers(batch)}")
    with db.writing():
        names = [entity, *entity.aliases.all()]
        entity.delete()
        if not project.deleted:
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
    points = kept.exclude(number=None).values_list("observed_at", "number")
    rows: Iterable[buckets.Row] = (
        (math.floor(at.timestamp()), 1, number, number, number)
        for at, number in points.iterator()
        if number is not None
    )
    is_behind = kept.filter(observed_at__gt=entity.observed_at).exists() if entity.observed_at else kept.exists()
    for seconds in buckets.SPANS:
        rows = buckets.coarsened(rows, seconds)
        counts = dict(entity.buckets.filter(seconds=seconds).values_list("start", "count"))
        for batch in db.batches(row for row in rows if row[1] > counts.get(row[0], 0)):
            entity.buckets.filter(seconds=seconds, start__in=[row[0] for row in batch]).delete()
            buckets.put(entity, seconds, batch)
    if is_behind:
        _rework(entity, entity.project)


def _merges(entity: Entity, namesake: Entity, project: Project) -> bool:
    try:
        merge(entity, namesake, project)
    except Refused:
        return False
    return True


def _rework(entity: Entity, project: Project) -> None:
    recorder.reread_current(entity)
    numbers = entity.observations.filter(retracted=False).exclude(number=None).order_by("-observed_at", "-id")
    if entity.number is None and not entity.buckets.exists():  # a mistaken unit goes with its last value
        entity.unit = ""
    detector = Detector({})
    for number in reversed(list(numbers.values_list("number", flat=True)[:MEMORY])):
        detector.is_unusual(number or 0)
    entity.detector, entity.revision = detector.state(), project.revision
    entity.examined_state = "" if entity.is_numeric else entity.value
    entity.save()
    values_changed.send(Entity, project=project, entities=[entity])
