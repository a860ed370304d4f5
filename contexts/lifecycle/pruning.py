"""Set expired contexts aside. Nothing is deleted here but by the workspace's retention setting."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from django.db.models import Q

from contexts import revisions
from contexts.graph.links import kinds_sql
from contexts.lifecycle import accesses, decay, erasing
from contexts.models import CAUSAL, ActionType, Context
from contexts.search import index
from wakeiq.index.columns import top
from wakeiq.models import Project
from wakeiq.storage import db

NEWEST_SPARED = 20


@dataclass(frozen=True, slots=True)
class Plan:
    to_prune: list[int]
    # Pruned earlier, but now spared: an ancestor of something live, say.
    to_revive: list[int]
    spared: int


def plan(project: Project, now: datetime) -> Plan:
    accesses.settle(project)
    with index.opened(project) as contexts:
        slots = contexts.slots
        expired = slots.kept & (contexts.idle_hours(now) >= decay.EXPIRY_HOURS)
        is_decision = slots.action == contexts.actions.get(ActionType.DECISION, -1)
        prunable = expired & ~(slots.pinned | slots.flagged | is_decision)
        prunable[top(np.where(slots.current, slots.at, -np.inf), NEWEST_SPARED)] = False
        doomed = set(slots.id[prunable].tolist())
        pruned = set(slots.id[slots.kept & (slots.pruned_at != index.NEVER)].tolist())
    doomed -= _ancestors_of_the_spared(project, doomed)
    return Plan(sorted(doomed - pruned), sorted(pruned - doomed), int(expired.sum()) - len(doomed))


def prune(project: Project, now: datetime) -> Plan:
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
        erasing.erase(project, context_ids)


def _ancestors_of_the_spared(project: Project, doomed: set[int]) -> set[int]:
    parents = defaultdict(list)
    waiting = []
    query = f"""SELECT l.context_id, l.target_id, c.project_id = %s, c.pruned_at IS NULL, c.trashed_at IS NULL
        FROM contexts_context t JOIN contexts_link l ON l.target_id = t.id
        JOIN contexts_context c ON c.id = l.context_id
        WHERE t.project_id = %s AND l.kind IN {kinds_sql(CAUSAL)}"""
    for child, parent, is_own, is_unpruned, is_kept in db.rows(query, [project.id, project.id]):
        parents[child].append(parent)
        if is_kept and (child not in doomed if is_own else is_unpruned):
            waiting.append(parent)
    ancestors: set[int] = set()
    while waiting:
        if (ancestor := waiting.pop()) not in ancestors:
            ancestors.add(ancestor)
            waiting += parents[ancestor]
    return ancestors
