"""Earlier notes that a new one may repeat or replace. By words only, so that a save never waits for a model."""

import numpy as np

from contexts import queries
from contexts.models import Context
from contexts.search.filters import Filters, allowed
from contexts.search.index import ProjectIndex
from wakeiq.api.operations import Record
from wakeiq.index import postings
from wakeiq.index.columns import top

_MOST = 3
_PROBE_TERMS = 10
_NEWEST_PER_TERM = 200  # keeps a save's cost flat as the project grows
_SHARED = 0.5


class Mention(Record):
    id: str
    summary: str


def related(context: Context) -> list[Mention]:
    terms = postings.terms_of(context.terms)[0][:500]
    with ProjectIndex.opened(context.project) as index:
        # Terms that no other text has say nothing about which earlier one is meant.
        frequencies = index.postings.frequencies(terms)
        shared = np.flatnonzero(frequencies > 1)
        if len(shared) < _SHARED * len(terms) or not terms:
            return []
        probes = [terms[place] for place in shared[np.argsort(frequencies[shared])[:_PROBE_TERMS]]]
        passages = index.postings.lookup(probes, _NEWEST_PER_TERM)[1]
        slots, matches = np.unique(index.passages.slot[passages], return_counts=True)
        ids = index.slots.id[slots]
        open_notes = allowed(index, Filters(context.member_id or 0))[slots] & index.slots.saved[slots]
        likely = open_notes & (ids != context.id) & (matches >= _SHARED * len(probes))
        if not likely.any():
            return []
        shortlist = ids[top(np.where(likely, matches, -np.inf), 3 * _MOST)]
    own = set(terms)
    scored = []
    for context_id, uid, summary, packed in queries.terms(shortlist):
        other = postings.terms_of(packed)[0][:500]
        if (overlap := 2 * len(own.intersection(other)) / (len(own) + len(other))) >= _SHARED:
            scored.append((overlap, context_id, uid, summary))
    return [Mention(id=uid, summary=summary) for _, _, uid, summary in sorted(scored, reverse=True)[:_MOST]]
