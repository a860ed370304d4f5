"""A project's contexts in order of time or dormancy, a page at a time."""

from datetime import datetime

import numpy as np
from django.utils import timezone

from contexts import cards, queries, search
from contexts.cards import Card
from contexts.lifecycle import accesses
from contexts.search import Facts, Filters
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

# A place in the newest-first order: the timestamp and id of the last context seen.
Place = tuple[datetime, int]


def newest(project: Project, filters: Filters, limit: int, after: Place | None = None) -> list[Card]:
    if filters == Filters(filters.member_id):  # the commonest read needs no index in memory
        rows = queries.newest_cards(project.id, filters.member_id, limit, after)
        return cards.from_rows(rows, {project.id: project.name})
    with search.select(project, filters) as contexts:
        if not filters.state:
            contexts.drop_pruned(filters.as_of or timezone.now())
        if after:
            contexts.keep_before(after[0].timestamp(), after[1])
        return cards.by_ids(contexts.newest(limit), filters.as_of)


def most_dormant(project: Project, filters: Filters, limit: int) -> list[Card]:
    """Never accessed first, oldest first; then the longest unread. Pruned ones too."""
    found = facts(project, filters)
    return cards.by_ids(found.id[np.lexsort((found.at, found.accessed_at))[:limit]].tolist(), filters.as_of)


def facts(project: Project, filters: Filters) -> Facts:
    """For counting or ordering a whole project, with the accesses that are still to be written."""
    unwritten = accesses.unwritten()
    project.refresh_from_db(fields=["revision", "epoch"])
    with search.select(project, filters) as contexts:
        found = contexts.facts()
    for place in np.flatnonzero(np.isin(found.id, list(unwritten))):
        tally = unwritten[found.id[place]]
        if tally.latest.timestamp() > found.accessed_at[place]:  # else it was written meanwhile
            found.accesses[place] += tally.times
            found.accessed_at[place], found.pruned_at[place] = tally.latest.timestamp(), np.inf
    return found


def standing_everywhere(caller: Caller) -> list[Card]:
    return cards.within(caller, queries.standing_everywhere(caller.member_id))
