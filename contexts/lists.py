"""A project's contexts in order of time or dormancy, a page at a time."""

from datetime import datetime

import numpy as np

from contexts import cards
from contexts.cards import Card
from contexts.lifecycle import accesses
from contexts.search import index
from contexts.search.ranking import Filters
from wakeiq.index.columns import top
from wakeiq.models import Project
from wakeiq.storage import db

# A place in the newest-first order: the timestamp and id of the last context seen.
Place = tuple[datetime, int]


def newest(project: Project, limit: int, after: Place | None = None) -> list[Card]:
    """What is current, straight from the database: the commonest read needs no index in memory."""
    beyond = "AND (c.timestamp, c.id) < (%s, %s)" if after else ""
    return cards.where(
        f"""c.project_id = %s AND c.trashed_at IS NULL AND c.superseded_at IS NULL AND c.pruned_at IS NULL {beyond}
        ORDER BY c.timestamp DESC, c.id DESC LIMIT {limit:d}""",
        [project.id, *([db.stamp(after[0]), after[1]] if after else [])],
    )


def newest_matching(project: Project, filters: Filters, limit: int, after: Place | None = None) -> list[Card]:
    with index.opened(project) as contexts:
        slots, allowed = contexts.slots, filters.allowed(contexts)
        if not filters.state:
            allowed &= slots.pruned_at > filters.as_of.timestamp() if filters.as_of else slots.pruned_at == index.NEVER
        if after:
            at = after[0].timestamp()
            allowed &= (slots.at < at) | ((slots.at == at) & (slots.id < after[1]))
        return cards.by_ids(_first(slots.id, allowed, limit, -slots.at, -slots.id), filters.as_of)


def most_dormant(project: Project, filters: Filters, limit: int) -> list[Card]:
    """Never accessed first, oldest first; then the longest unread. Pruned ones too."""
    accesses.settle(project)
    with index.opened(project) as contexts:
        slots = contexts.slots
        # Any timestamp, moved back a thousand years, comes before any access.
        since = np.where(slots.accesses == 0, slots.at - 3e10, slots.accessed_at)
        return cards.by_ids(_first(slots.id, filters.allowed(contexts), limit, since, slots.at), filters.as_of)


def _first(ids: np.ndarray, allowed: np.ndarray, limit: int, key: np.ndarray, tie: np.ndarray) -> list[int]:
    """The allowed ids with the lowest keys, without sorting them all."""
    if not allowed.any():
        return []
    best = top(np.where(allowed, -key, -np.inf), limit)
    contenders = np.flatnonzero(allowed & (key <= key[best[-1]]))
    return ids[contenders[np.lexsort((tie[contenders], key[contenders]))[:limit]]].tolist()
