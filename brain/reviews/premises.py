"""Keep each premise's verdict in step with the timeline. All of this runs inside the writer's transaction."""

from collections.abc import Collection, Iterable
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import Exists, F, Min, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from brain.reviews import conditions, flags
from brain.reviews.conditions import Condition
from brain.reviews.models import Premise
from contexts.models import Context
from timeline import context_block, entities, quantities
from timeline.alerts import findings
from timeline.extraction.found import other_names, usual_name
from timeline.models import Alert, Entity, Observation, Reason
from wakeiq.accounts.access import Caller
from wakeiq.models import Project
from wakeiq.projects import key_of
from wakeiq.storage import db, hot_rows

# Alerts are for everyone in the project, so a private context's premises raise none.
_OF_SHARED = Exists(Context.objects.kept().filter(id=OuterRef("context_id"), private=False))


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


def broken_in(project: Project, caller: Caller) -> int:
    """How many premises of current contexts are broken, reviewed or not."""
    seen = Exists(Context.objects.within(caller).current().filter(id=OuterRef("context_id")))
    return project.premises.filter(seen, status="broken").count()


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


def for_alerts(entity: Entity) -> list[findings.Premise]:
    """A premise that was stated after a value was recorded has not been broken by it."""
    stated = entity.premises.filter(_OF_SHARED).annotate(replaced_at=F("context__superseded_at"))
    distinct = stated.values("text", "operator", "expected", "replaced_at").order_by("text")
    return [
        findings.Premise(
            row["text"],
            row["stated_at"],
            partial(_is_broken_by, Condition("", row["operator"], row["expected"]), entity),
            row["replaced_at"],
        )
        for row in distinct.annotate(stated_at=Min(Coalesce("since", "context__created_at")))
    ]


def _is_broken_by(condition: Condition, entity: Entity, observation: Observation) -> bool:
    return conditions.judge(condition, entity, observation) == "broken"


def on_erasing(context_ids: list[int], **signal: Any) -> None:
    """An alert quotes the premise, which is part of the context."""
    remove(list(Premise.objects.filter(context_id__in=context_ids)))


def _forget_alerts(dropped: list[Premise]) -> None:
    for entity_id, text in {(premise.entity_id, premise.text) for premise in dropped if premise.entity_id}:
        if not Premise.objects.filter(entity_id=entity_id, text=text).exists():
            Alert.objects.filter(entity_id=entity_id, reason=Reason.PREMISE, text__contains=f"“{text}”").delete()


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
    """Whether the value that broke it has been taken back, or corrected to another."""
    at_the_time = entity.observations.filter(observed_at=premise.seen_at or timezone.now())
    rows = list(at_the_time.exclude(number=None).values_list("retracted", "number"))
    standing = {quantities.show(number or 0, entity.unit) for retracted, number in rows if not retracted}
    return any(retracted for retracted, _ in rows) and premise.seen not in standing


def _mark_entities(entity_ids: Iterable[int | None]) -> None:
    for batch in db.batches(set(filter(None, entity_ids))):
        shared = Premise.objects.filter(entity=OuterRef("id"), context__private=False)
        Entity.objects.filter(id__in=batch).update(has_premise=Exists(shared))
