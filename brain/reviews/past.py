"""The flags as they stood at a past time, worked out from the timeline and the reviews of that time."""

from collections.abc import Collection, Iterator
from datetime import datetime

from django.db.models import Q

from brain.reviews import causes, conditions, flags
from brain.reviews.causes import Cause, Key
from brain.reviews.models import Flag, FlagKind, Premise
from brain.reviews.spread import Graph, SuccessorLines, spread, wording
from contexts.graph import links
from contexts.models import STATED, Context
from timeline import change, context_block
from timeline.models import Entity
from wakeiq.storage import db


def reasons_at(context_ids: Collection[int], moment: datetime) -> dict[int, str]:
    """What `review_reason` was for each of these contexts: empty where it needed no review."""
    graph = Graph({*context_ids, *(target for _, target in links.reachable(context_ids, STATED))})
    found: list[Cause] = []
    reviewed: set[tuple[int, Key]] = set()
    entities_then: dict[int, Entity] = {}
    for batch in db.batches(graph.context_ids):
        existing = causes.described(batch).filter(timestamp__lte=moment).exclude(trashed_at__lte=moment)
        found += _broken_premises(existing.exclude(superseded_at__lte=moment).in_bulk(), moment, entities_then)
        found += causes.of_replacements(existing.filter(superseded_at__lte=moment))
        reviewed |= _reviews(batch, moment)
    # Causes of other kinds last once they have arisen, and know since when.
    lasting = [
        one for one in causes.current(graph.context_ids) if one.kind not in (FlagKind.PREMISE, FlagKind.REPLACED)
    ]
    found += [cause for cause in lasting if cause.since <= moment]
    lines = SuccessorLines(graph, [cause.origin.id for cause in found if cause.kind == FlagKind.REPLACED])
    flagging = spread(graph, found, lines, reviewed, {})
    return {
        context_id: wording(
            cause.reason(context_id, project_id)
            for cause in flagging[context_id]
            if (context_id, cause.key) not in reviewed
        )
        for context_id, project_id in Context.objects.filter(id__in=context_ids).values_list("id", "project_id")
    }


def _broken_premises(
    origins: dict[int, Context], moment: datetime, entities_then: dict[int, Entity]
) -> Iterator[Cause]:
    applying = Premise.objects.filter(context_id__in=origins).exclude(since__gt=moment)
    for premise in applying.select_related("entity").defer("entity__detector").order_by("id"):
        if not premise.entity:
            continue
        if premise.entity.id not in entities_then:
            entities_then[premise.entity.id] = change.as_it_stood(premise.entity, moment)
        entity = entities_then[premise.entity.id]
        if conditions.judge(conditions.of(premise), entity) == "broken":
            premise.seen, premise.seen_at, premise.episode = context_block.shown_value(entity), entity.changed_at, ""
            yield causes.of_premise(premise, origins[premise.context_id])


def _reviews(context_ids: list[int], moment: datetime) -> set[tuple[int, Key]]:
    """At one moment an entity is in one episode, so a premise's key needs none."""
    in_force = Flag.objects.filter(context_id__in=context_ids, reviewed=True)
    in_force = in_force.exclude(Q(reviewed_at__gt=moment) | Q(cleared_at__lte=moment))
    return {
        (flag.context_id, (flags.subject_of(flag), "" if flag.premise_id else flag.episode))
        for flag in flags.with_subjects(in_force)
    }
