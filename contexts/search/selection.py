"""What the index knows of a project's contexts, by their ids: for lists, pruning, priming and inferred links."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from contexts.models import ActionType
from contexts.search import copies, terms
from contexts.search.filters import Filters, allowed
from contexts.search.index import ProjectIndex
from wakeiq.index.columns import top
from wakeiq.index.corpus import NO_SLOT
from wakeiq.models import Project

Ids = Sequence[int] | np.ndarray

_PASSAGES_COMPARED = 16


@dataclass(frozen=True, slots=True)
class Facts:
    """An array for each fact, with a value for each context. Times are seconds, and infinite for "never"."""

    id: np.ndarray
    at: np.ndarray
    accessed_at: np.ndarray
    accesses: np.ndarray
    pruned_at: np.ndarray
    current: np.ndarray
    pinned: np.ndarray
    flagged: np.ndarray
    pending: np.ndarray
    embedded: np.ndarray
    saved: np.ndarray  # on purpose
    captured: np.ndarray
    session: np.ndarray  # equal for two contexts of one session
    is_decision: np.ndarray

    @property
    def pruned(self) -> np.ndarray:
        return np.isfinite(self.pruned_at)

    def only(self, wanted: np.ndarray) -> "Facts":
        return Facts(*(getattr(self, name)[wanted] for name in Facts.__match_args__))

    def idle_hours(self, now: datetime) -> np.ndarray:
        return (now.timestamp() - np.maximum(self.at, self.accessed_at)) / 3600


class Selection:
    """The contexts that pass some filters. The `keep` and `drop` methods narrow it further."""

    def __init__(self, index: ProjectIndex, filters: Filters) -> None:
        self._index, self._allowed = index, allowed(index, filters)

    def __len__(self) -> int:
        return int(np.count_nonzero(self._allowed))

    def keep_only(self, ids: Ids) -> None:
        self._allowed &= np.isin(self._index.slots.id, ids)

    def keep_before(self, at: float, context_id: int) -> None:
        """Those that come before this place in the order of time, and then of id."""
        slots = self._index.slots
        self._allowed &= (slots.at < at) | ((slots.at == at) & (slots.id < context_id))

    def keep_saved(self) -> None:
        """On purpose, rather than imported or captured."""
        self._allowed &= self._index.slots.saved

    def drop(self, ids: Ids) -> None:
        self._allowed[self._selected(self._index.slots_of(ids))] = False

    def drop_pruned(self, by: datetime) -> None:
        self._allowed &= self._index.slots.pruned_at > by.timestamp()

    def among(self, ids: Ids) -> np.ndarray:
        """Those of the ids that are selected, each once, rising."""
        return self._index.slots.id[self._selected(np.unique(self._index.slots_of(ids)))]

    def are_turns(self, ids: Ids) -> dict[int, bool]:
        """For those of the ids that are selected."""
        slots, rows = self._index.slots, self._selected(self._index.slots_of(ids))
        return dict(zip(slots.id[rows].tolist(), slots.captured[rows].tolist(), strict=True))

    def newest(self, count: int, label: str = "") -> list[int]:
        """`label` narrows it to such as "action:decision", "tag:oauth" or "file:src/auth.py"."""
        slots = self._index.slots
        if not label:
            return slots.id[top(np.where(self._allowed, slots.at, -np.inf), count)].tolist()
        labelled = self._selected(self._labelled(label))
        return slots.id[labelled[top(slots.at[labelled], count)]].tolist()

    def has_label(self, context_id: int, label: str) -> bool:
        """For any context of the project, selected or not."""
        return bool(self._index.slots_of([context_id])[0] in self._labelled(label))

    def facts(self, ids: Ids | None = None) -> Facts:
        """Of these contexts of the project, else of all that are selected."""
        slots = self._index.slots
        rows = self._allowed if ids is None else self._index.slots_of(ids)
        is_decision = slots.action[rows] == self._index.actions.get(ActionType.DECISION, -1)
        columns = {name: getattr(slots, name)[rows] for name in Facts.__match_args__ if name != "is_decision"}
        return Facts(**columns, is_decision=is_decision)

    def exchange(self, turn_id: int) -> tuple[int | None, int | None]:
        """From a turn on: the agent's last turn before the person speaks again, and what the person then says."""
        slots, own = self._index.slots, int(self._index.slots_of([turn_id])[0])
        following = own + 1 + np.flatnonzero(slots.session[own + 1 :] == slots.session[own])
        last = None if slots.by_person[own] else turn_id
        for slot in following[self._allowed[following]].tolist():
            if slots.by_person[slot]:
                return last, int(slots.id[slot])
            last = int(slots.id[slot])
        return last, None

    def match(self, query_terms: list[int], vector: np.ndarray | None) -> "Match":
        return Match(self._index, self._allowed, query_terms, vector)

    def without_copies(self, ids: np.ndarray) -> np.ndarray:
        """Of copies of one statement, one stands for all. The others leave the selection."""
        slots = self._index.slots_of(ids)
        if len(surplus := copies.surplus(self._index, slots, self._allowed)):
            self._allowed[surplus] = False
            alike = np.isin(self._index.slots.copy_mark, self._index.slots.copy_mark[np.intersect1d(slots, surplus)])
            return self.among(np.append(ids, self._index.slots.id[alike]))
        return ids

    def _selected(self, slots: np.ndarray) -> np.ndarray:
        known = slots[slots != NO_SLOT]
        return known[self._allowed[known]]

    def _labelled(self, label: str) -> np.ndarray:
        kind, _, value = label.partition(":")
        if kind == "action":
            return np.flatnonzero(self._index.slots.action == self._index.actions.get(value, -1))
        if kind == "file":
            marked = [self._index.slots_marked(terms.file_mark(spelling)) for spelling in terms.spellings(value)]
            return np.unique(np.concatenate(marked))
        return self._index.slots_marked(terms.mark(kind, value))


class Match:
    """How well the selected contexts match some words and a vector."""

    def __init__(
        self,
        index: ProjectIndex,
        is_allowed: np.ndarray,
        query_terms: list[int],
        vector: np.ndarray | None,
    ) -> None:
        self._index, self._allowed = index, is_allowed
        self._vector = vector if index.can_compare(vector) else None
        weights = index.rarity(query_terms)
        self._words = index.best_per_slot(index.word_scores(query_terms, weights)) * is_allowed
        self.best_words = float(self._words.max(initial=0)) or 1
        # About how many terms that occur only once the words are worth.
        self.rare_terms = float(weights.sum() / np.log(index.passage_total + 2))

    def best(self, count: int) -> list[int]:
        """By a rough score, to be measured closely."""
        scores = self._words / np.float32(self.best_words)
        if self._vector is not None:
            scores += self._index.rough_cosines(self._vector)
        scores[~self._allowed] = -np.inf
        return self._index.slots.id[top(scores, count)].tolist()

    def words(self, ids: Ids) -> np.ndarray:
        """BM25, as a share of what the words could reach."""
        return self._words[self._index.slots_of(ids)]

    def meaning(self, ids: Ids) -> np.ndarray:
        """The cosine of the nearest passage, or 0 where there is no vector."""
        if self._vector is None:
            return np.zeros(len(ids))
        return self._index.cosines(self._index.slots_of(ids), self._vector, _PASSAGES_COMPARED)


def has_turns(project: Project) -> bool:
    """Anyone's."""
    with ProjectIndex.opened(project) as index:
        return bool(index.slots.captured.any())


@contextmanager
def select(project: Project, filters: Filters) -> Iterator[Selection]:
    """The project's index is this thread's alone meanwhile, so do little inside."""
    with ProjectIndex.opened(project) as index:
        yield Selection(index, filters)
