"""Pair each context with later ones on the same subject, since one of those may outdate it.

Likeness alone says little, as any two notes of a project have much in common. What counts is that two contexts are
each other's nearest, or nearly so. The later one's side of that is judged here, and the earlier one's on reading.
"""

from collections import Counter
from collections.abc import Collection

import numpy as np
from django.db.models import Max, Q

from contexts import search
from contexts.graph import conflicts
from contexts.models import CAUSAL, Context, LaterNote, Link, Origin
from contexts.search import Filters, Surroundings
from wakeiq.storage import hot_rows

MOST = 3
# See benchmarks/fit_later.py. A pair loses this many times the gap to a nearer one.
ENOUGH, GAP_COST = 0.40, 2.0
# Weaker pairs of notes are stored too, for when the earlier is the very answer to a question.
_DOUBTFUL = 0.27
# Where many texts are alike, as the turns of a team's sessions are, the nearest must stand out from the next few.
_STANDS_OUT_BY_TURNS = {0: 0.0, 1: 0.3, 2: 0.45}
_STANDS_OUT_BY_SIZE = ((150, 1000), (0.0, 0.25))  # passages, and the margin at each
_ENOUGH_TO_DOUBT = 30  # passages. With fewer, what the project's notes have in common is not known yet.
_COMPARED, _SERIES = 6, 3
_LEAST_TERM_BYTES = 3 * 8  # "yes, do that" is on no subject


def pairs(context: Context, surroundings: Surroundings) -> list[LaterNote]:
    """Unsaved. A context that arrives late, as in an import, is paired with those after it too."""
    if not surroundings.is_here or len(context.terms) < _LEAST_TERM_BYTES:
        return []
    is_turn = context.origin == Origin.CAPTURED
    # A note competes with notes and a turn with turns, so that chatter never takes a correction's place.
    notes = Filters(context.member_id or search.EVERYONE)
    turns = Filters(context.member_id or 0, with_turns=True) if is_turn else Filters(search.EVERYONE, with_turns=True)
    found = []
    for filters in (notes, turns):
        turn_count = [conflicts.is_mere_turn(context), filters is turns].count(True)
        nearest = surroundings.nearest(filters, 2 * _COMPARED, earlier=True, only_turns=filters is turns)
        found += [
            LaterNote(earlier_id=other, later_id=context.id, likeness=likeness)
            for other, likeness in _standing_out(context, surroundings, nearest, turn_count).items()
        ]
    return found + _with_those_already_paired(context, surroundings, notes if is_turn else turns)


def replace(contexts: Collection[Context], found: list[LaterNote]) -> None:
    """Inside a transaction: make these the contexts' pairs. What someone has settled stays."""
    involved = Context.objects.filter(id__in={end for pair in found for end in (pair.earlier_id, pair.later_id)})
    alive = involved.only("content", "origin", "author_type", "action_type", "pinned").in_bulk()
    edited = [one for one in contexts if one.edited_at]
    of_these = LaterNote.objects.filter(Q(later__in=contexts) | Q(earlier__in=edited))
    # What the LLM has seen stays too, or it would settle again what a person undid.
    of_these.filter(Q(seen_by_llm=False) | Q(later__in=edited) | Q(earlier__in=edited), verdict="").delete()
    known = set(LaterNote.objects.filter(later__in=involved).values_list("earlier_id", "later_id"))
    # A consequence is about its cause, and contradicts nothing by that.
    follows = set(Link.objects.filter(context__in=involved, kind__in=CAUSAL).values_list("target_id", "context_id"))
    new = {}
    for pair in found:
        ends = (pair.earlier_id, pair.later_id)
        earlier, later = alive.get(pair.earlier_id), alive.get(pair.later_id)
        if ends not in known and earlier and later and conflicts.may_outdate(earlier, later, pair.likeness):
            pair.conflict = "" if ends in follows else conflicts.between(earlier, later, pair.likeness)
            new[ends] = pair
    _excuse_series(list(new.values()))
    hot_rows.insert(list(new.values()))


def _excuse_series(found: list[LaterNote]) -> None:
    """Notes that differ from many others in the same way each tell of another event, as "Released build 12" does."""
    ends = [pair.earlier_id for pair in found if pair.conflict]
    stored = LaterNote.objects.filter(Q(earlier__in=ends) | Q(later__in=ends), verdict="").exclude(conflict="")
    conflicting = [*stored, *(pair for pair in found if pair.conflict)] if ends else []
    counts = Counter((pair.later_id, pair.conflict) for pair in conflicting)
    series = [pair for pair in conflicting if counts[pair.later_id, pair.conflict] >= _SERIES]
    members = {end for pair in series for end in (pair.earlier_id, pair.later_id)}
    reasons = {pair.conflict for pair in series}
    excused = [pair for pair in conflicting if pair.conflict in reasons and members & {pair.earlier_id, pair.later_id}]
    LaterNote.objects.filter(id__in=[pair.id for pair in excused if pair.id]).update(conflict="")
    for pair in excused:
        pair.conflict = ""


def _standing_out(context: Context, surroundings: Surroundings, ids: list[int], turns: int) -> dict[int, float]:
    if not (ids := _on_other_occasions(context, surroundings, ids)[:_COMPARED]):
        return {}
    if surroundings.in_dialogue and context.origin != Origin.CAPTURED:  # a chat that was saved turn by turn
        turns = 2
    likeness = surroundings.likeness(ids)
    usual = np.sort(likeness)[:-MOST].sum() / (_COMPARED - MOST)
    adjusted = likeness - GAP_COST * (likeness.max() - likeness)
    enough = ENOUGH if turns or surroundings.project_size < _ENOUGH_TO_DOUBT else _DOUBTFUL
    among_many = np.interp(surroundings.project_size, *_STANDS_OUT_BY_SIZE)
    least = max(enough, usual + max(_STANDS_OUT_BY_TURNS[turns], among_many))
    return {one: float(value) for one, value in zip(ids, adjusted, strict=True) if value >= least}


def _with_those_already_paired(context: Context, surroundings: Surroundings, filters: Filters) -> list[LaterNote]:
    """Later contexts have had their turn. This one joins them if it is as near as what they found then."""
    ids = surroundings.nearest(filters, 2 * _COMPARED, earlier=False)
    facts = surroundings.selection(filters).facts(ids)
    if facts.pending.all():
        return []
    turn_count = [conflicts.is_mere_turn(context), facts.captured.any()].count(True)
    near = _standing_out(context, surroundings, facts.id[~facts.pending].tolist(), turn_count)
    theirs = dict(LaterNote.objects.filter(later_id__in=near).values_list("later_id").annotate(Max("likeness")))
    adjusted = {one: value - GAP_COST * max(0, theirs.get(one, 0) - value) for one, value in near.items()}
    return [
        LaterNote(earlier_id=context.id, later_id=one, likeness=value)
        for one, value in adjusted.items()
        if value >= ENOUGH
    ]


def _on_other_occasions(context: Context, surroundings: Surroundings, ids: list[int]) -> list[int]:
    """Not copies, and not the turns around a turn: a conversation keeps to its subject anyway."""
    if not ids:
        return []
    facts = surroundings.selection(Filters()).facts([context.id, *ids])
    same_talk = facts.captured[1:] & facts.captured[0] & (facts.session[1:] == facts.session[0]) & (not context.pinned)
    return facts.id[1:][~same_talk & ~surroundings.are_copies(ids)].tolist()
