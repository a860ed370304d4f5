"""Keep each premise's verdict in step with the timeline. All of this runs inside the writer's transaction."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from brain.models.reviews import Premise
from brain.reviews import conditions, flags
from contexts.models import Context
from timeline import context_block, entities
from timeline.alerts import rules
from timeline.extraction.found import other_names, usual_name
from timeline.models import DEFAULT_WINDOW_HOURS, Alert, Entity
from wakeiq.api.replies import counted
from wakeiq.models import Project
from wakeiq.projects import key_of
from wakeiq.storage import db, hot_rows


def build(context: Context, text: str, *, inferred: bool = False) -> Premise:
    name, sign, expected = conditions.parse(text)
    return Premise(
        context=context,
        project=context.project,
        text=text,
        entity_key=key_of(name),
        operator=sign,
        expected=expected,
        inferred=inferred,
    )


def add(project: Project, new: list[Premise]) -> None:
    """Judge and store them. Their flags are the caller's to refresh."""
    _judge(project, new)
    hot_rows.insert(new)
    _mark_entities(premise.entity_id for premise in new)


def remove(dropped: list[Premise]) -> None:
    Premise.objects.filter(id__in=[premise.id for premise in dropped]).delete()
    _forget_alerts(dropped)
    _mark_entities(premise.entity_id for premise in dropped)


def assume(context: Context, texts: Sequence[str]) -> list[str]:
    from brain.reviews.changes import after_editing

    notes = after_editing(context, texts)
    context.premises.exclude(operator="").update(since=None)
    return notes


def broken_in(project: Project) -> int:
    """How many premises of current contexts are broken, reviewed or not."""
    return project.premises.filter(status="broken", context__in=project.contexts.current()).count()


def entities_named(project: Project, keys: Collection[str]) -> dict[str, Entity]:
    """A premise on `nodejs` hears of `node` too."""
    known = entities.by_keys(project, {*keys, *map(usual_name, keys)})
    return {key: entity for key in keys if (entity := known.get(key) or known.get(usual_name(key)))}


def on_values_changed(project: Project, entities: Iterable[Entity], **signal: Any) -> None:
    if not project.premises.exists():
        return
    for batch in db.batches(entities):
        keys = [key for one in batch for key in (one.key, *other_names(one.key))]
        concerned = Q(entity_key__in=keys) | Q(entity_id__in=[one.id for one in batch if one.id])
        # An erased entity has left its premises with a verdict and no entity.
        moved = Q(entity__merged_into__isnull=False) | (Q(entity=None) & ~Q(status="unobserved"))
        rejudge(project, list(project.premises.filter(concerned | moved)))


def rejudge(project: Project, premises: list[Premise]) -> None:
    turned = _judge(project, premises)
    for premise in turned:
        hot_rows.update(premise)
    _mark_entities(premise.entity_id for premise in turned)
    flags.refresh({premise.context_id for premise in turned})
    by_entity: dict[Entity, list[Premise]] = {}
    for premise in turned:
        if premise.entity and premise.status == "broken" and premise.flags.exists():
            by_entity.setdefault(premise.entity, []).append(premise)
    for entity, broken in by_entity.items():
        _alert(entity, broken)


def on_erasing(context_ids: list[int], **signal: Any) -> None:
    """An alert quotes the premise, which is part of the context."""
    remove(list(Premise.objects.filter(context_id__in=context_ids)))


def _forget_alerts(dropped: list[Premise]) -> None:
    for entity_id, text in {(premise.entity_id, premise.text) for premise in dropped if premise.entity_id}:
        if not Premise.objects.filter(entity_id=entity_id, text=text).exists():
            Alert.objects.filter(entity_id=entity_id, reason="premise", text__contains=f"“{text}”").delete()


def _judge(project: Project, premises: list[Premise]) -> list[Premise]:
    """Returns those whose verdict, or whose episode of being broken, is new. Nothing is saved."""
    known = entities_named(project, {premise.entity_key for premise in premises})
    # Premises that say the same are in one episode, whenever each was stated.
    twins: dict[tuple[int, str, str], Premise] = {}
    turned = []
    for premise in premises:
        before = (premise.entity_id, premise.status, premise.episode)
        entity = premise.entity = known.get(premise.entity_key)
        _pin_bare(premise, entity)
        premise.status = conditions.judge(conditions.of(premise), entity)
        if entity and premise.status == "broken":
            saying = (entity.id, premise.operator, premise.expected)
            twin = twins[saying] = twins.get(saying) or _in_its_episode(premise, entity)
            premise.episode, premise.seen, premise.seen_at = twin.episode, twin.seen, twin.seen_at
        else:
            premise.episode = ""
            premise.seen, premise.seen_at = _seen(entity)
        if before != (premise.entity_id, premise.status, premise.episode):
            turned.append(premise)
    return turned


def _pin_bare(premise: Premise, entity: Entity | None) -> None:
    """A bare name takes the entity's value, and loses it when the entity is erased."""
    if premise.operator:
        return
    if not entity:
        premise.expected = ""
    elif not premise.expected and entity.observed_at:
        premise.expected, premise.since = f"{entity.value} {entity.unit}".strip(), premise.since or entity.observed_at


def _in_its_episode(premise: Premise, entity: Entity) -> Premise:
    """A review lasts as long as the episode: while a state keeps its value, or a number stays out of bounds."""
    if entity.is_numeric and not premise.id:
        same = entity.premises.filter(operator=premise.operator, expected=premise.expected, status="broken")
        if twin := same.first():
            return twin
    if not entity.is_numeric or not premise.episode or _was_retracted(entity, premise):
        premise.episode = f"{entity.changed_at} {entity.value[:100]}"
        premise.seen, premise.seen_at = _seen(entity)
    return premise


def _seen(entity: Entity | None) -> tuple[str, datetime | None]:
    return (context_block.shown_value(entity), entity.changed_at) if entity else ("", None)


def _was_retracted(entity: Entity, premise: Premise) -> bool:
    """Whether the value that broke it has been taken back, leaving none at that time."""
    at_the_time = entity.observations.filter(observed_at=premise.seen_at or timezone.now())
    return set(at_the_time.values_list("retracted", flat=True)) == {True}


def _mark_entities(entity_ids: Iterable[int | None]) -> None:
    for batch in db.batches(set(filter(None, entity_ids))):
        Entity.objects.filter(id__in=batch).update(has_premise=Exists(Premise.objects.filter(entity=OuterRef("id"))))


def _alert(entity: Entity, broken: list[Premise]) -> None:
    if (
        entity.changed_at
        and entity.changed_at > timezone.now() - timedelta(hours=DEFAULT_WINDOW_HOURS)
        and not entity.muted
    ):
        affected = Context.objects.filter(flags__premise__in=broken).distinct().count()
        quoted = ", ".join(dict.fromkeys(f"“{premise.text}”" for premise in broken[:3]))
        text = f"{entity.name} is now {broken[0].seen}, which breaks {quoted}: {counted(affected, 'context')} to review"
        rules.raise_alert(entity, rules.Finding("premise", text, entity.changed_at))
