"""Read the later notes of contexts, which `pairing` has stored."""

from collections import defaultdict
from collections.abc import Collection

from contexts import queries, search
from contexts.graph.pairing import ENOUGH, GAP_COST, MOST
from contexts.search import Filters
from wakeiq.models import Project


def of(project: Project, context_ids: Collection[int], filters: Filters, best: int = 0) -> dict[int, list[int]]:
    """The ids of each one's later notes that are current and within reach, the most alike first.

    `best` is the one that an answer would rest on. It gets its doubtful ones too.
    """
    if not (stored := queries.later_notes(context_ids)):
        return {}
    reachable = Filters(filters.member_id, with_turns=True, as_of=filters.as_of, but_session=filters.but_session)
    with search.select(project, reachable) as current:
        facts = current.facts(current.among([later for _, later, _ in stored]))
    is_turn = dict(zip(facts.id.tolist(), facts.captured.tolist(), strict=True))
    found: dict[int, list[int]] = defaultdict(list)
    nearest: dict[tuple[int, bool], float] = {}
    for earlier, later, likeness in stored:
        if later in is_turn and len(found[earlier]) < MOST:
            gap = nearest.setdefault((earlier, is_turn[later]), likeness) - likeness
            if earlier == best or likeness - GAP_COST * gap >= ENOUGH:
                found[earlier].append(later)
    return found


def with_what_followed(
    project: Project, context_ids: Collection[int], filters: Filters, best: int = 0
) -> dict[int, list[int]]:
    """As `of`, and the later notes of the first in turn, since a correction may have been corrected."""
    found = of(project, context_ids, filters, best)
    if firsts := {ids[0] for ids in found.values() if ids}:
        onward = of(project, firsts, filters)
        unrelated = queries.unrelated_pairs(found) if onward else set()
        for earlier, ids in found.items():
            if ids and (followed := onward.get(ids[0])):
                line = dict.fromkeys([ids[0], *followed, *ids])
                ids[:] = [one for one in line if (earlier, one) not in unrelated][:MOST]
    return found


def likeliest(project: Project, lifts: dict[int, dict[int, float]], bar: float) -> dict[int, int]:
    """For each context, the other whose cosine and lift add up highest, if to the bar and not called unrelated."""
    ids = list({*lifts, *(other for own in lifts.values() for other in own)})
    with search.select(project, Filters()) as contexts:
        cosines = contexts.cosines(ids).tolist()
    scores = {
        (one, other): cosines[ids.index(one)][ids.index(other)] + lift
        for one, own in lifts.items()
        for other, lift in own.items()
    }
    alike = sorted((pair for pair in scores if scores[pair] >= bar), key=scores.__getitem__, reverse=True)
    unrelated = queries.unrelated_pairs(lifts) if alike else set()
    return dict(pair for pair in reversed(alike) if pair not in unrelated)
