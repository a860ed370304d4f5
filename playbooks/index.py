"""One playbook's bullets in memory, kept up to date from its project's revision counter."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from playbooks.models import Playbook, votes_show_harm
from wakeiq.index import caches, embedding, postings
from wakeiq.index.columns import Columns, top
from wakeiq.index.vectors import Vectors
from wakeiq.storage import db
from wakeiq.text.terms import term_ids

_CHANGES = """SELECT b.id, b.content, b.retired, b.helpful_count, b.harmful_count, v.embedded_with, v.vector
    FROM playbooks_bullet b LEFT JOIN playbooks_bulletvector v ON v.bullet_id = b.id
    WHERE b.playbook_id = %s AND b.revision > %s"""
_SHORTLIST = 60


class BulletIndex:
    """Rewording a bullet retires its slot and adds another."""

    def __init__(self) -> None:
        model = embedding.current()
        self.model_name = model.name if model else None
        self.revision = -1
        self.slot_of: dict[int, int] = {}
        self.texts: list[str] = []
        self.slots = Columns(id=np.int64, live=bool, helpful=np.float64, harmful=np.float64, length=np.float32)
        self.postings = postings.Postings()
        self.vectors = Vectors(model.size if model else 1)
        self._text_bytes = 0

    @property
    def nbytes(self) -> int:
        return self._text_bytes + 200 * len(self.texts) + self.postings.nbytes + self.vectors.table.nbytes + 8000

    def catch_up(self, playbook: Playbook) -> None:
        if playbook.project.revision <= self.revision:
            return
        rows = db.rows(_CHANGES, [playbook.id, self.revision])
        if fresh := [row for row in rows if row[0] not in self.slot_of or self.texts[self.slot_of[row[0]]] != row[1]]:
            self._add_slots([(row[0], row[1]) for row in fresh])
        at = [self.slot_of[row[0]] for row in rows]
        self.slots.live[at] = [not row[2] for row in rows]
        self.slots.helpful[at], self.slots.harmful[at] = [row[3] for row in rows], [row[4] for row in rows]
        self.put_vectors({row[0]: row[6] for row in rows if row[5] and row[5] == self.model_name})
        self.revision = playbook.project.revision

    def put_vectors(self, stored: dict[int, bytes]) -> None:
        if stored:
            self.vectors.put(np.array([self.slot_of[one] for one in stored]), list(stored), list(stored.values()))

    def offerable(self) -> np.ndarray:
        return self.slots.live & ~votes_show_harm(self.slots.helpful, self.slots.harmful)

    def shortlist(
        self, terms: list[int], vector: np.ndarray | None, allowed: np.ndarray, count: int = _SHORTLIST
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The slots nearest by words or by meaning, the share of the terms that each has, and its cosine."""
        rarity = self._rarity(terms)
        which, slots, _ = self.postings.lookup(terms)
        words = np.bincount(slots, (rarity / (rarity.sum() or 1))[which], len(self.slots))
        found = [top(np.where(allowed & (words > 0), words - 1e-3 * self.slots.length, -np.inf), count)]
        if vector is None or len(vector) != self.vectors.size:
            return found[0], words[found[0]], np.zeros(len(found[0]))
        found.append(
            top(np.where(allowed & (self.vectors.table.row > 0), self.vectors.rough_cosines(vector), -np.inf), count)
        )
        listed = np.unique(np.concatenate(found))
        return listed, words[listed], self.vectors.at(listed) @ vector

    def tfidf_cosine(self, one: str, other: str) -> float:
        """For one pair, what `tfidf.similar_pairs` gives for a whole playbook."""
        counts = [Counter(term_ids(text)) for text in (one, other)]
        terms = list(counts[0] | counts[1])
        first, second = np.array([[count[term] for term in terms] for count in counts]) * self._rarity(terms)
        return float(first @ second) / (math.sqrt((first @ first) * (second @ second)) or 1)

    def _rarity(self, terms: list[int]) -> np.ndarray:
        return np.log((len(self.slots) + 1) / (self.postings.frequencies(terms) + 1)) + 1

    def _add_slots(self, bullets: list[tuple[int, str]]) -> None:
        added = self.slots.grow(len(bullets))
        self.vectors.table.grow(len(bullets))
        terms = [term_ids(text) for _, text in bullets]
        self.postings.add(
            postings.numbered([postings.pack([own], ()) for own in terms], np.arange(added.start, added.stop))
        )
        self.slots.id[added], self.slots.length[added] = [one for one, _ in bullets], list(map(len, terms))
        for slot, (bullet_id, text) in enumerate(bullets, added.start):
            if bullet_id in self.slot_of:
                self.slots.live[self.slot_of[bullet_id]] = False
            self.slot_of[bullet_id] = slot
            self.texts.append(text)
            self._text_bytes += len(text)


@contextmanager
def opened(playbook: Playbook) -> Iterator[BulletIndex]:
    model = embedding.current()
    with caches.holding(playbook.project, BulletIndex, edition=model.name if model else None) as index:
        index.catch_up(playbook)
        yield index
