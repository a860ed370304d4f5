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
from contexts.graph.weights import ENOUGH, GAP_COST, LIKENESS
from contexts.models import CAUSAL, Context, LaterNote, Link, Origin, Version
from contexts.search import Filters, Surroundings
from wakeiq.index.columns import top
from wakeiq.storage import hot_rows

MOST = 3
# Weaker pairs of notes are stored too, for when the earlier is the very answer to a question and has no vector.
_DOUBTFUL = 0.27
# Where many texts are alike, as the turns of a team's sessions are, the nearest must stand out from the next few.
_STANDS_OUT_BY_TURNS = {0: 0.0, 1: 0.3, 2: 0.45}
_STANDS_OUT_BY_SIZE = ((150, 1000), (0.0, 0.25))  # passages, and the margin at each
_ENOUGH_TO_DOUBT = 30  # passages. With fewer, what the project's notes have in common is not known yet.
_COMPARED = 6
_SERIES = 5  # notes that one note seems to contradict
_LEAST_TERM_BYTES = 3 * 8  # "yes, do that" is on no subject
_READ = ("content", "origin", "source", "author_type", "action_type", "pinned", "files", "timestamp")


def pairs(context: Context, surroundings: Surroundings) -> list[LaterNote]:
    """Unsaved. A context that arrives late, as in an import, is paired with those after it too."""
    if not surroundings.is_here or len(context.terms) < _LEAST_TERM_BYTES:
        return []
    is_turn = context.origin == Origin.CAPTURED
    # A note competes with notes and a turn with turns, so that chatter never takes a correction's place.
    notes = Filters(context.member_id or search.EVERYONE)
    turns = Filters(context.member_id or 0, with_turns=True) if is_turn else Filters(search.EVERYONE, with_turns=True)
    found = []
    # What ends a turn's subject is found when it is asked about: see contexts/search/last_word.py.
    for filters in (notes,) if conflicts.is_mere_turn(context) else (notes, turns):
        turn_count = [conflicts.is_mere_turn(context), filters is turns].count(True)
        nearest = surroundings.nearest(filters, 2 * _COMPARED, earlier=True, only_turns=filters is turns)
        found += [
            LaterNote(earlier_id=other, later_id=context.id, likeness=likeness)
            for other, likeness in _standing_out(context, surroundings, nearest, turn_count).items()
        ]
    found += _with_those_already_paired(context, surroundings, notes if is_turn else turns)
    return found + _contradicting(context, surroundings, notes)


def replace(contexts: Collection[Context], found: list[LaterNote]) -> None:
    """Inside a transaction: make these the contexts' pairs. What someone has settled stays, and so does what waits."""
    edited = set(Version.objects.filter(context__in=contexts).values_list("context_id", flat=True))
    unsettled = LaterNote.objects.filter(Q(later__in=contexts) | Q(earlier__in=edited), verdict="")
    waiting = list(unsettled.exclude(conflict=""))
    involved = {end for pair in [*found, *waiting] for end in _ends(pair)}
    alive = Context.objects.filter(id__in=involved).only(*_READ).in_bulk()
    # A consequence is about its cause, and contradicts nothing by that.
    follows = set(Link.objects.filter(context__in=involved, kind__in=CAUSAL).values_list("target_id", "context_id"))

    def conflict(pair: LaterNote, likeness: float) -> str:
        earlier, later = alive[pair.earlier_id], alive[pair.later_id]
        is_out_of_order = earlier.timestamp > later.timestamp  # a rule that changes is dated anew
        return "" if is_out_of_order or _ends(pair) in follows else conflicts.between(earlier, later, likeness)

    found_again = {_ends(pair): pair.likeness for pair in found}
    for pair in waiting:
        # After an edit, the likeness that it was found with says nothing.
        pair.conflict = conflict(pair, found_again.get(_ends(pair), 0) if edited & {*_ends(pair)} else pair.likeness)
    LaterNote.objects.bulk_update(waiting, ["conflict"])
    unsettled.filter(conflict="").delete()

    known = set(LaterNote.objects.filter(later__in=involved).values_list("earlier_id", "later_id"))
    new: dict[tuple[int, int], LaterNote] = {}
    for pair in found:
        earlier, later = alive.get(pair.earlier_id), alive.get(pair.later_id)
        if _ends(pair) not in known and earlier and later and conflicts.may_outdate(earlier, later, pair.likeness):
            pair.conflict = conflict(pair, pair.likeness)
            new.setdefault(_ends(pair), pair)
    _excuse_series(list(new.values()))
    hot_rows.insert(list(new.values()))


def _ends(pair: LaterNote) -> tuple[int, int]:
    return pair.earlier_id, pair.later_id


def _excuse_series(new: list[LaterNote]) -> None:
    """Notes that differ from many others in one value each tell of another case, as "Order 12 ships today" does."""
    conflicting = [pair for pair in new if pair.conflict]
    counts = Counter(end for pair in conflicting for end in _ends(pair))
    series = [pair for pair in conflicting if max(counts[pair.earlier_id], counts[pair.later_id]) >= _SERIES]
    members = {end for pair in series for end in _ends(pair)}
    for pair in conflicting:
        if members.intersection(_ends(pair)):
            pair.conflict = ""


def _contradicting(context: Context, surroundings: Surroundings, notes: Filters) -> list[LaterNote]:
    """Notes whose words disagree with this one's are paired with it, even if others are nearer."""
    if not conflicts.may_be_in_doubt(context) or surroundings.in_dialogue:
        return []
    before, after = (surroundings.nearest(notes, 2 * _COMPARED, earlier=side) for side in (True, False))
    others = Context.objects.filter(id__in=before + after).only(*_READ).in_bulk()
    ends = [(other, context) if other.id in before else (context, other) for other in others.values()]
    found = [LaterNote(earlier_id=one.id, later_id=other.id) for one, other in ends if conflicts.between(one, other)]
    other_ids = [pair.earlier_id if pair.later_id == context.id else pair.later_id for pair in found]
    for pair, likeness in zip(found, surroundings.likeness_parts(other_ids) @ LIKENESS if found else (), strict=True):
        pair.likeness = max(ENOUGH, float(likeness))
    return found


def _standing_out(context: Context, surroundings: Surroundings, ids: list[int], turns: int) -> dict[int, float]:
    if not (ids := _on_other_occasions(context, surroundings, ids)):
        return {}
    if surroundings.in_dialogue and context.origin != Origin.CAPTURED:  # a chat that was saved turn by turn
        turns = 2
    likeness = surroundings.likeness_parts(ids) @ LIKENESS
    nearest = top(likeness, _COMPARED)  # the rough score that chose them often misses the very nearest
    ids, likeness = [ids[place] for place in nearest], likeness[nearest]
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
