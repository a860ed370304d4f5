"""What a save or an edit means for premises and flags. Both run inside its transaction."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from brain.reviews import conditions, flags, premises, reasons
from brain.reviews.conditions import Condition
from brain.reviews.models import Premise
from contexts.models import ActionType, Context, Origin
from contexts.saves import Draft
from timeline import change, entities
from timeline.models import Entity
from wakeiq.api.replies import one_line
from wakeiq.errors import with_hint
from wakeiq.models import Project
from wakeiq.projects import erasures

_MOST_INFERRED = 5
_MOST_NOTES = 20
_REMOVED = "inferred premise"


def after_saving(project: Project, drafts: Sequence[Draft], assumes: Sequence[Sequence[str]]) -> list[str]:
    """`assumes` has each draft's stated premises. Returns notes for the author. A plain save runs no query here."""
    new: list[Premise] = []
    touched: set[int] = set()
    for draft, texts in zip(drafts, assumes, strict=True):
        if draft.is_repeat:
            continue
        stated = [premises.build(draft.context, text) for text in dict.fromkeys(texts)]
        new += stated + _inferred(draft.context, stated, draft.context.timestamp)
        if draft.links:
            touched |= {draft.context.id, *draft.replaced}
    if new:
        premises.add(project, new)
        touched |= {premise.context_id for premise in new if premise.status == "broken"}
    flags.refresh(touched)
    return _notes(new)


def after_editing(context: Context, assumes: Sequence[str] | None = None) -> list[str]:
    """`assumes` replaces all premises, inferred ones too, and one that it leaves out is not inferred again."""
    before, now = list(context.premises.all()), timezone.now()
    if assumes is None:
        named = {_text(mention) for mention in _mentions(context)}
        kept = [premise for premise in before if not premise.inferred or premise.text in named]
    else:
        kept = [premise for premise in before if premise.text in assumes]
        removed = [_removal(premise) for premise in before if premise not in kept]
        erasures.remember(context.project.workspace_id, _REMOVED, removed)
    known = {premise.text for premise in kept}
    new = [premises.build(context, text) for text in dict.fromkeys(assumes or ()) if text not in known]
    inferred = _inferred(context, kept + new, now)
    unwanted = erasures.among(context.project.workspace_id, _REMOVED, map(_removal, inferred))
    new += [premise for premise in inferred if _removal(premise) not in unwanted]
    for premise in new:
        premise.since = now
    if new or kept != before:
        premises.remove([premise for premise in before if premise not in kept])
        premises.add(context.project, new)
        flags.refresh([context.id])
    return _notes(new)


def _mentions(context: Context) -> list[reasons.Mention]:
    """A captured turn is history, and is never flagged."""
    if context.action_type != ActionType.DECISION or context.origin == Origin.CAPTURED:
        return []
    return reasons.versions_rested_on(context.content, context.rationale)


def _inferred(context: Context, others: list[Premise], moment: datetime) -> list[Premise]:
    """One for each watched version that the reasons name, if it held then and no other premise speaks of it."""
    mentions = _mentions(context)
    if not mentions:
        return []
    names = {name for mention in mentions for name in _names(mention)} | {other.entity_key for other in others}
    known = premises.entities_named(context.project, names)
    covered = {known[other.entity_key].id for other in others if other.entity_key in known}
    inferred = []
    for mention in mentions:
        name = next((name for name in _names(mention) if name in known), None)
        if name and known[name].id not in covered and _held(mention, known[name], moment):
            covered.add(known[name].id)
            inferred.append(premises.build(context, _text(mention), inferred=True))
            inferred[-1].entity_key = name
    return inferred[:_MOST_INFERRED]


def _names(mention: reasons.Mention) -> tuple[str, str]:
    """People write Next.js for the package `next`."""
    return mention.name, mention.name.removesuffix(".js")


def _text(mention: reasons.Mention) -> str:
    return " ".join(mention)


def _held(mention: reasons.Mention, entity: Entity, moment: datetime) -> bool:
    if entity.type != "state" or entity.muted or not entity.changed_at:
        return False
    if moment < entity.changed_at and (past := change.as_it_stood(entity, moment)).observed_at:
        entity = past
    return conditions.judge(Condition(*mention), entity) == "holds"


def _removal(premise: Premise) -> str:
    return f"{premise.context.uid} {premise.text}"


def _notes(new: list[Premise]) -> list[str]:
    notes: list[str] = []
    for premise in list({premise.text: premise for premise in new}.values())[:_MOST_NOTES]:
        verdict = one_line(f"The premise “{premise.text}” {premise.verdict}.")
        if premise.inferred:
            way_out = "If the decision does not rest on it, call update_context with an `assumes` that leaves it out."
            notes.append(with_hint(verdict, way_out))
        elif premise.status != "holds":
            hint = "" if premise.entity else entities.hint(premise.project, premise.entity_key)
            notes.append(one_line(verdict + hint))
    return notes
