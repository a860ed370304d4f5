"""Texts in memory with their words and vectors: what the indexes of contexts and of bullets have in common.

A text has a slot, and the slot a run of passages. Slots are in the order of the texts' ids and never move, and an edit
leaves no trace of the old words. So the answers do not depend on the order in which changes arrived.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wakeiq.index import embedding, postings
from wakeiq.index.caches import ProjectCache, StartOver
from wakeiq.index.columns import Columns, ranges
from wakeiq.index.vectors import Vectors
from wakeiq.models import Project

NO_SLOT = -1
_BM25_SATURATION = 0.9
_BM25_LENGTH_SHARE = 0.4


class Corpus(ProjectCache):
    def __init__(self, model: embedding.Model | None, **columns: Any) -> None:
        super().__init__(model)
        self.slots = Columns(id=np.int64, first_passage=np.int64, passage_count=np.int64, embedded=bool, **columns)
        # The passages of a text that was edited since belong to NO_SLOT.
        self.passages = Columns(slot=np.intp, length=np.float32)
        self.postings = postings.Postings()
        self.vectors = Vectors(self.vector_size)
        self.passage_total = 0
        self._total_length = 0.0
        self._new_keys: list[np.ndarray] = []

    @property
    def nbytes(self) -> int:
        return self.slots.nbytes + self.passages.nbytes + self.postings.nbytes + self.vectors.nbytes + 16_000

    def load_changes(self, project: Project) -> None:
        self.load_rows(project)
        self.finish_loading()

    def finish_loading(self) -> None:
        if self._new_keys:  # all at once, since each addition sorts
            self.postings.add(np.concatenate(self._new_keys))
            self._new_keys = []

    def load_rows(self, project: Project) -> None:
        """Pass the changed rows, in the order of their ids, to `make_slots` and `put_texts`."""
        raise NotImplementedError

    def slots_of(self, ids: Sequence[int] | np.ndarray) -> np.ndarray:
        """NO_SLOT for an id that is not here."""
        wanted = np.asarray(ids, np.int64)
        if not len(self.slots):
            return np.full(len(wanted), NO_SLOT)
        places = self.slots.id.searchsorted(wanted)
        return np.where(self.slots.id.take(places, mode="clip") == wanted, places, NO_SLOT)

    def make_slots(self, ids: Sequence[int]) -> np.ndarray:
        """The slots of these rising ids. Those that are new go at the end."""
        slots = self.slots_of(ids)
        is_new = slots == NO_SLOT
        if len(new_ids := np.asarray(ids)[is_new]):
            if len(self.slots) and new_ids[0] < self.slots.id[-1]:  # another project was merged into this one
                raise StartOver
            added = self.slots.grow(len(new_ids))
            self.slots.id[added] = new_ids
            slots[is_new] = np.arange(added.start, added.stop)
        return slots

    def put_texts(self, slots: np.ndarray, packed_terms: list[bytes]) -> None:
        self._forget_texts(slots)
        counts = np.array([postings.passage_count(packed) for packed in packed_terms])
        span = self.passages.grow(int(counts.sum()))
        self.vectors.table.grow(int(counts.sum()))
        self.slots.first_passage[slots] = span.start + np.cumsum(counts) - counts
        self.slots.passage_count[slots] = counts
        self.passages.slot[span] = np.repeat(slots, counts)

        keys = postings.numbered(packed_terms, self.slots.first_passage[slots])
        passages, term_counts = postings.unpack(keys)
        self.passages.length[span] = np.bincount(passages - span.start, term_counts)
        self.passage_total += int(counts.sum())
        self._total_length += float(term_counts.sum(dtype=np.float64))
        self._new_keys.append(keys)

    def drop_vectors(self, slots: np.ndarray) -> None:
        if len(slots):
            self.slots.embedded[slots] = False
            self.vectors.drop(ranges(self.slots.first_passage[slots], self.slots.passage_count[slots]))

    def rarity(self, terms: list[int] | np.ndarray) -> np.ndarray:
        """Each term's inverse document frequency."""
        return np.log((self.passage_total + 1) / (self.postings.frequencies(terms) + 0.5))

    def word_scores(self, terms: list[int], weights: np.ndarray) -> np.ndarray:
        """BM25 for every passage, as a share of what the weights could reach."""
        scores = np.zeros(len(self.passages), np.float32)
        np.add.at(scores, *self.occurrence_scores(terms, weights))
        return scores

    def occurrence_scores(
        self, terms: list[int], weights: np.ndarray, newest: int = 2**31
    ) -> tuple[np.ndarray, np.ndarray]:
        """The passage of each occurrence of a term, and what it adds to that passage's score."""
        which, passages, counts = self.postings.lookup(terms, newest)
        relative_length = self.passages.length[passages] * np.float32(self.passage_total / (self._total_length or 1))
        damping = _BM25_SATURATION * (1 - _BM25_LENGTH_SHARE + _BM25_LENGTH_SHARE * relative_length)
        shares = (weights / (weights.sum() or 1)).astype(np.float32)
        return passages, shares[which] * counts / (counts + damping)

    def can_compare(self, vector: np.ndarray | None) -> bool:
        return vector is not None and len(vector) == self.vector_size

    def rough_cosines(self, vector: np.ndarray) -> np.ndarray:
        """An estimate for every slot, and 0 for one with no vectors yet."""
        return self.best_per_slot(self.vectors.rough_cosines(vector)) * self.slots.embedded

    def cosines(self, slots: np.ndarray, vector: np.ndarray, passages_each: int) -> np.ndarray:
        """Exactly, by the nearest of each slot's first passages."""
        if not len(slots):
            return np.zeros(0)
        counts = np.minimum(self.slots.passage_count[slots], passages_each)
        cosines = self.vectors.at(ranges(self.slots.first_passage[slots], counts)) @ vector
        return np.maximum.reduceat(cosines, np.cumsum(counts) - counts)

    def best_per_slot(self, passage_scores: np.ndarray) -> np.ndarray:
        if len(self.passages) == len(self.slots):
            return passage_scores.copy()
        best = np.full(len(self.slots) + 1, -np.inf, passage_scores.dtype)  # the last is NO_SLOT's
        np.maximum.at(best, self.passages.slot, passage_scores)
        return best[:-1]

    def _forget_texts(self, slots: np.ndarray) -> None:
        if self.slots.passage_count[slots].any():
            passages = ranges(self.slots.first_passage[slots], self.slots.passage_count[slots])
            self.passages.slot[passages] = NO_SLOT
            self.drop_vectors(slots)
            self.passage_total -= len(passages)
            self._total_length -= float(self.passages.length[passages].sum(dtype=np.float64))
            self.postings.keep_passages(self.passages.slot != NO_SLOT)
