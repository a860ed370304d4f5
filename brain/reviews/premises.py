"""Keep each premise's verdict in step with the timeline. All of this runs inside the writer's transaction."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from brain.models import Premise
from brain.reviews import conditions, flags
from brain.reviews.conditions import Condition
from contexts.models import Context
from timeline import context_block, entities
from timeline.alerts import rules
from timeline.extraction.found import other_names, usual_name
from timeline.models import DEFAULT_WINDOW_HOURS, Alert, Entity
from wakeiq.api.replies import counted
from wakeiq.models import Project
from wakeiq.projects import key_of
from wakeiq.storage import db, hot_rows


def assume(context: Context, texts: Sequence[str]) -> list[str]:
    """Make these the context's premises. Returns what its author should know about them."""
    dropped = context.premises.exclude(text__in=texts)
    released = list(dropped.values_list("entity_id", flat=True))
    dropped.delete()
    kept = set(context.premises.values_list("text", flat=True))
    new = []
    for text in texts:
        if text not in kept:
            name, sign, expected = conditions.parse(text)
            new.append(
                Premise(
                    context=context,
                    project=context.project,
                    text=text,
                    entity_key=key_of(name),
                    operator=sign,
                    expected=expected,
                )
            )
    hot_rows.insert(new)
    _judge(context.project, new)
    _mark_entities([*released, *(premise.entity_id for premise in new)])
    flags.resync([context.id])
    return [f"The premise “{premise.text}” {premise.verdict}." for premise in new if premise.status != "holds"]


def on_values_changed(project: Project, entities: Iterable[Entity], **signal: Any) -> None:
    changed = list(entities)
    if not db.rows("SELECT 1 FROM brain_premise WHERE project_id = %s LIMIT 1", [project.id]):
        return
    for batch in db.batches(changed):
        keys = [key for one in batch for key in (one.key, *other_names(one.key))]
        concerned = Q(entity_key__in=keys) | Q(entity_id__in=[one.id for one in batch if one.id])
        rejudge(project, list(project.premises.filter(concerned | Q(entity__merged_into__isnull=False))))


def rejudge(project: Project, premises: list[Premise]) -> None:
    turned = _judge(project, premises)
    _mark_entities([premise.entity_id for premise in turned])
    flags.resync({premise.context_id for premise in turned})
    by_entity: dict[Entity, list[Premise]] = {}
    for premise in turned:
        if premise.entity and premise.status == "broken" and premise.flags.exists():
            by_entity.setdefault(premise.entity, []).append(premise)
    for entity, broken in by_entity.items():
        _alert(entity, broken)


def on_erasing(context_ids: list[int], **signal: Any) -> None:
    """An alert quotes the premise, which is part of the context."""
    for entity_id, text in Premise.objects.filter(context_id__in=context_ids).values_list("entity_id", "text"):
        Alert.objects.filter(entity_id=entity_id, reason="premise", text__contains=text).delete()


def _judge(project: Project, premises: list[Premise]) -> list[Premise]:
    """Returns those whose verdict, or whose episode of being broken, is new."""
    known = entities.by_keys(project, {key for one in premises for key in (one.entity_key, usual_name(one.entity_key))})
    turned = []
    for premise in premises:
        before = (premise.entity_id, premise.status, premise.episode)
        entity = premise.entity = known.get(premise.entity_key) or known.get(usual_name(premise.entity_key))
        if entity and not premise.operator and not premise.expected:
            premise.expected = f"{entity.value} {entity.unit}".strip()
        premise.status = conditions.judge(Condition(premise.entity_key, premise.operator, premise.expected), entity)
        if not entity or premise.status != "broken":
            premise.episode = ""
        elif not entity.is_numeric or not premise.episode or _was_retracted(entity, premise):
            # A review lasts as long as the episode: while a state keeps its value, or a number stays out of bounds.
            premise.episode = f"{entity.changed_at} {entity.value[:100]}"
        if before != (premise.entity_id, premise.status, premise.episode):
            premise.seen, premise.seen_at = (
                (context_block.shown_value(entity), entity.changed_at) if entity else ("", None)
            )
            hot_rows.update(premise)
            turned.append(premise)
    return turned


def _was_retracted(entity: Entity, premise: Premise) -> bool:
    """Whether the value that broke it has been taken back, leaving none at that time."""
    at_the_time = entity.observations.filter(observed_at=premise.seen_at or timezone.now())
    return set(at_the_time.values_list("retracted", flat=True)) == {True}


def _mark_entities(entity_ids: Iterable[int | None]) -> None:
    for entity_id in filter(None, set(entity_ids)):
        Entity.objects.filter(id=entity_id).update(has_premise=Premise.objects.filter(entity_id=entity_id).exists())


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
