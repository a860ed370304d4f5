"""Hand causes down stated links. Each context takes a few from its parents, so the work grows with the links alone."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from graphlib import TopologicalSorter

from brain.reviews.causes import Cause, Key
from brain.reviews.models import FlagKind
from contexts.models import CAUSAL, Link, LinkKind
from wakeiq.storage import db

MOST_INHERITED = 5
_REASONS_SHOWN = 2


class Graph:
    """The stated links that leave some contexts."""

    def __init__(self, context_ids: Collection[int]) -> None:
        self.context_ids = context_ids
        self.parents: dict[int, list[int]] = defaultdict(list)
        self.replaced: dict[int, list[int]] = defaultdict(list)
        for batch in db.batches(context_ids):
            leaving = Link.objects.filter(context_id__in=batch, kind__in=[*CAUSAL, LinkKind.SUPERSEDES])
            for context_id, kind, target_id in leaving.values_list("context_id", "kind", "target_id"):
                (self.parents if kind in CAUSAL else self.replaced)[context_id].append(target_id)

    def roots_first(self) -> Iterator[int]:
        targets = {one: self.parents[one] + self.replaced[one] for one in self.context_ids}
        return (one for one in TopologicalSorter(targets).static_order() if one in targets)


class SuccessorLines:
    """Which replaced decisions each context has left behind: it replaces them, or follows from what does.

    A set of decisions is the bits of a number, since a long line of them would otherwise fill the memory.
    """

    def __init__(self, ancestry: Graph, decision_ids: Iterable[int]) -> None:
        self._bit = {decision_id: 1 << place for place, decision_id in enumerate(decision_ids)}
        self._left_behind: dict[int, int] = defaultdict(int)
        replaces: dict[int, int] = defaultdict(int)
        for context_id in ancestry.roots_first():
            for older in ancestry.replaced[context_id]:
                replaces[context_id] |= replaces[older] | self._bit.get(older, 0)
            self._left_behind[context_id] = replaces[context_id]
            for parent in ancestry.parents[context_id]:
                self._left_behind[context_id] |= self._left_behind[parent]

    def spare(self, context_id: int, cause: Cause) -> bool:
        return cause.kind == FlagKind.REPLACED and bool(self._left_behind[context_id] & self._bit[cause.origin.id])


def spread(
    graph: Graph,
    causes: Iterable[Cause],
    lines: SuccessorLines,
    accepted: Collection[tuple[int, Key]],
    from_above: dict[int, list[Cause]],
) -> dict[int, list[Cause]]:
    """The causes that flag each context of the graph: its own, and the newest that it inherits.

    `accepted` are the reviewed ones, by context. If a decision stands although its premise broke, so does what followed
    from it. `from_above` is what parents outside the graph hand down.
    """
    own: dict[int, dict[Key, Cause]] = defaultdict(dict)
    for cause in causes:
        own[cause.origin.id].setdefault(cause.key, cause)
    flagging, handed_down = {}, dict(from_above)
    for context_id in graph.roots_first():
        here = own[context_id]
        offered = {
            cause.key: cause
            for parent in sorted(graph.parents[context_id])
            for cause in handed_down.get(parent, ())
            if cause.key not in here and not lines.spare(context_id, cause)
        }
        inherited = sorted(offered.values(), key=lambda cause: (cause.since, cause.key), reverse=True)[:MOST_INHERITED]
        flagging[context_id] = [cause for cause in here.values() if cause.flags_origin] + inherited
        handed_down[context_id] = inherited + [
            cause for key, cause in here.items() if cause.flags_descendants and (context_id, key) not in accepted
        ]
    return flagging


def wording(reasons: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    if len(distinct) > _REASONS_SHOWN:
        return " ".join([*distinct[:_REASONS_SHOWN], "There are more reasons."])
    return " ".join(distinct)
