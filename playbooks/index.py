"""One project's bullets in memory."""

import math
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from playbooks import queries
from playbooks.models import Playbook, votes_show_harm
from wakeiq.index import embedding, postings
from wakeiq.index.columns import top
from wakeiq.index.corpus import Corpus
from wakeiq.models import Project
from wakeiq.text.terms import term_ids


@dataclass(frozen=True, slots=True)
class Matches:
    """An array for each measure, with a value for each bullet."""

    ids: np.ndarray
    words: np.ndarray  # the share of the terms that it has, weighed by their rarity
    cosines: np.ndarray
    usefulness: np.ndarray  # its share of helpful votes, smoothed so that one vote does not outrank a long record


class BulletIndex(Corpus):
    """A bullet is one passage, however long."""

    def __init__(self, model: embedding.Model | None) -> None:
        super().__init__(model, live=bool, offered=bool, usefulness=np.float64)
        self.texts: dict[int, str] = {}
        self._text_bytes = 0

    @property
    def nbytes(self) -> int:
        return super().nbytes + self._text_bytes + 200 * len(self.texts)

    @property
    def offered_count(self) -> int:
        return int(np.count_nonzero(self.slots.offered))

    def load_rows(self, project: Project) -> None:
        if not (rows := queries.changes(project.id, self.revision)):
            return
        slots = self.make_slots([row.id for row in rows])
        if reworded := {row.id: row.content for row in rows if self.texts.get(row.id) != row.content}:
            packed = [postings.pack([term_ids(text)], ()) for text in reworded.values()]
            self.put_texts(self.slots_of(list(reworded)), packed)
            self.texts |= reworded
            self._text_bytes += sum(map(len, reworded.values()))
        helpful, harmful = np.array([(row.helpful_count, row.harmful_count) for row in rows]).T
        self.slots.live[slots] = [not row.retired for row in rows]
        self.slots.offered[slots] = self.slots.live[slots] & ~votes_show_harm(helpful, harmful)
        self.slots.usefulness[slots] = (helpful + 1) / (helpful + harmful + 2)
        self.drop_vectors(slots)
        self.put_vectors({row.id: row.vector for row in rows if row.vector and row.embedded_with == self.model_name})

    def put_vectors(self, stored: dict[int, bytes]) -> None:
        if stored:
            slots = self.slots_of(list(stored))
            self.vectors.put(self.slots.first_passage[slots], list(stored), list(stored.values()))
            self.slots.embedded[slots] = True

    def nearest(
        self, terms: list[int], vector: np.ndarray | None, count: int, *, offered_only: bool = False, but: int = 0
    ) -> Matches:
        """The live bullets that are nearest by words, and those by meaning. `offered_only` adds the most useful."""
        allowed = (self.slots.offered if offered_only else self.slots.live) & (self.slots.id != but)
        rarity = self._smooth_rarity(terms)
        which, passages, _ = self.postings.lookup(terms)
        words = np.bincount(self.passages.slot[passages], (rarity / (rarity.sum() or 1))[which], len(self.slots))
        shorter_first = words - 1e-3 * self.passages.length[self.slots.first_passage]
        found = [top(np.where(allowed & (words > 0), shorter_first, -np.inf), count)]
        if offered_only:
            found.append(top(np.where(allowed, self.slots.usefulness, -np.inf), count))
        if not self.can_compare(vector):
            vector = None
        if vector is not None:
            found.append(top(np.where(allowed & self.slots.embedded, self.rough_cosines(vector), -np.inf), count))
        listed = np.unique(np.concatenate(found))
        cosines = np.zeros(len(listed)) if vector is None else self.cosines(listed, vector, 1)
        return Matches(self.slots.id[listed], words[listed], cosines, self.slots.usefulness[listed])

    def tfidf_cosine(self, one: str, other: str) -> float:
        """For one pair, what `tfidf.similar_pairs` gives for a whole playbook."""
        counts = [Counter(term_ids(text)) for text in (one, other)]
        terms = list(counts[0] | counts[1])
        first, second = np.array([[count[term] for term in terms] for count in counts]) * self._smooth_rarity(terms)
        return float(first @ second) / (math.sqrt((first @ first) * (second @ second)) or 1)

    def _smooth_rarity(self, terms: list[int]) -> np.ndarray:
        return np.log((len(self.slots) + 1) / (self.postings.frequencies(terms) + 1)) + 1


def opened(playbook: Playbook) -> AbstractContextManager[BulletIndex]:
    return BulletIndex.opened(playbook.project)
