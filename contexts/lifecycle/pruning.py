"""Set expired contexts aside. Nothing is deleted here but by the workspace's retention setting."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from django.db.models import Q

from contexts import lists, revisions
from contexts.lifecycle import accesses, decay, erasing
from contexts.models import CAUSAL, Context, Link
from contexts.search import EVERYONE, Filters
from wakeiq.index.columns import top
from wakeiq.models import Project
from wakeiq.storage import db

NEWEST_SPARED = 20


@dataclass(frozen=True, slots=True)
class Plan:
    to_prune: list[int]
    # Pruned earlier, but now spared: an ancestor of something live, say.
    to_revive: list[int]
    spared: list[int]


def plan(project: Project, now: datetime) -> Plan:
    kept = lists.facts(project, Filters(EVERYONE, with_turns=True, state="kept"))
    expired = kept.idle_hours(now) >= decay.EXPIRY_HOURS
    prunable = expired & ~(kept.pinned | kept.flagged | kept.is_decision)
    prunable[top(np.where(kept.current & ~kept.captured, kept.at, -np.inf), NEWEST_SPARED)] = False
    doomed, pruned = set(kept.id[prunable].tolist()), set(kept.id[kept.pruned].tolist())
    doomed -= _ancestors_of_the_spared(project, doomed)
    return Plan(sorted(doomed - pruned), sorted(pruned - doomed), sorted(set(kept.id[expired].tolist()) - doomed))


def prune(project: Project, now: datetime) -> Plan:
    accesses.flush()
    planned = plan(project, now)
    for batch in db.write_batches(planned.to_prune):
        with db.writing():
            # One that was read, pinned or built on since the plan was made waits for the next run.
            untouched = Context.objects.filter(id__in=batch, text_revision__lte=project.revision, pinned=False)
            untouched = untouched.exclude(last_accessed_at__gt=now - timedelta(hours=decay.EXPIRY_HOURS))
            revisions.change(untouched.values_list("id", flat=True), pruned_at=now)
    for batch in db.write_batches(planned.to_revive):
        with db.writing():
            revisions.change(batch, pruned_at=None)
    return planned


def apply_retention(project: Project, days: int, now: datetime) -> None:
    cutoff = now - timedelta(days=days)
    overdue = project.contexts.filter(Q(pruned_at__lt=cutoff) | Q(trashed_at__lt=cutoff))
    # Erasing a successor would bring back the stale fact that it replaced.
    overdue = overdue.exclude(trashed_at=None, links__kind="supersedes")
    if context_ids := list(overdue.values_list("id", flat=True)):
        erasing.erase(project, context_ids, still_among=overdue)


def _ancestors_of_the_spared(project: Project, doomed: set[int]) -> set[int]:
    parents = defaultdict(list)
    waiting = []
    stated = Link.objects.filter(target__project=project, kind__in=CAUSAL)
    columns = ("context_id", "target_id", "context__project_id", "context__pruned_at", "context__trashed_at")
    for child, parent, project_id, pruned_at, trashed_at in stated.values_list(*columns):
        parents[child].append(parent)
        is_spared = child not in doomed if project_id == project.id else not pruned_at
        if is_spared and not trashed_at:
            waiting.append(parent)
    ancestors: set[int] = set()
    while waiting:
        if (ancestor := waiting.pop()) not in ancestors:
            ancestors.add(ancestor)
            waiting += parents[ancestor]
    return ancestors
