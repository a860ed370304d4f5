"""Read the later notes of contexts, which `pairing` has stored."""

from collections import defaultdict
from collections.abc import Collection

from contexts import queries, search
from contexts.graph.pairing import MOST
from contexts.graph.weights import ENOUGH, GAP_COST
from contexts.models import Verdict
from contexts.search import Filters
from wakeiq.models import Project


class LaterNotes:
    """Those of some contexts, as far as they are current and within the reader's reach."""

    def __init__(self, project: Project, context_ids: Collection[int], filters: Filters) -> None:
        self._pairs: dict[int, list[tuple[int, float]]] = defaultdict(list)
        self._unrelated: set[tuple[int, int]] = set()
        for earlier, later, likeness, verdict in queries.later_notes_and_theirs(context_ids):
            if verdict == Verdict.UNRELATED:
                self._unrelated.add((earlier, later))
            else:
                self._pairs[earlier].append((later, likeness))
        self._is_turn: dict[int, bool] = {}
        if self._pairs:
            reach = Filters(filters.member_id, with_turns=True, as_of=filters.as_of, but_session=filters.but_session)
            with search.select(project, reach) as current:
                self._is_turn = current.are_turns([later for pairs in self._pairs.values() for later, _ in pairs])

    def of(self, context_id: int, *, with_doubtful: bool = False) -> list[int]:
        """The most alike first. Notes compete with notes, and turns with turns."""
        found = []
        nearest: dict[bool, float] = {}
        for later, likeness in self._pairs.get(context_id, ()):
            if later in self._is_turn:
                gap = nearest.setdefault(self._is_turn[later], likeness) - likeness
                if with_doubtful or likeness - GAP_COST * gap >= ENOUGH:
                    found.append(later)
        return found[:MOST]

    def with_what_followed(self, context_id: int, *, with_doubtful: bool = False) -> list[int]:
        """As `of`, and the later notes of the first in turn, since a correction may have been corrected."""
        if not (own := self.of(context_id, with_doubtful=with_doubtful)):
            return []
        line = dict.fromkeys([own[0], *self.of(own[0]), *own])
        return [later for later in line if self.may_pair(context_id, later)][:MOST]

    def may_pair(self, earlier: int, later: int) -> bool:
        """Unless someone has called them unrelated."""
        return (earlier, later) not in self._unrelated
