"""The contexts that are like one context, found at a cost that does not grow with the project."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from contexts import queries
from contexts.models import Context
from contexts.search import word_by_word
from contexts.search.filters import Filters, allowed
from contexts.search.index import ProjectIndex
from contexts.search.selection import Ids, Selection
from wakeiq.index import postings
from wakeiq.index.columns import ranges, top
from wakeiq.index.corpus import NO_SLOT
from wakeiq.models import Project
from wakeiq.text.terms import term_ids

_KEY_TERMS = 20
# Words reach the whole project, as far as each term's newest occurrences. Meaning reaches this far around the context.
_OCCURRENCES, _PASSAGES_BEFORE, _PASSAGES_AFTER = 400, 8000, 2000
_SAMPLED, _TOO_FEW_TO_TELL, _PASSAGES_COMPARED = 100, 20, 4
_SHORT_TITLE = 3.0  # of rarity: a title of one common word is named by chance
_BY_MEANING, _MEANING_WEIGHT = 400, 2.5


class Surroundings:
    def __init__(self, index: ProjectIndex, context: Context, vector: np.ndarray | None) -> None:
        self._index, self._context = index, context
        self._slot = int(index.slots_of([context.id])[0])
        if self._slot != NO_SLOT and index.slots.embedded[self._slot]:
            # The opening passage says what a text is about better than an average of all of them.
            vector = index.vectors.at(index.slots.first_passage[[self._slot]])[0]
        self.vector = vector if index.can_compare(vector) else None
        self._pool, self._words, self._rough = self._gather()

    @property
    def is_here(self) -> bool:
        return self._slot != NO_SLOT

    @property
    def in_dialogue(self) -> bool:
        slots = self._index.slots
        return bool(slots.before[self._slot] != NO_SLOT or slots.after[self._slot] != NO_SLOT)

    @property
    def project_size(self) -> int:
        return self._index.passage_total

    def selection(self, filters: Filters) -> Selection:
        return Selection(self._index, filters)

    def nearest(self, filters: Filters, count: int, *, earlier: bool, only_turns: bool = False) -> list[int]:
        """By a rough score, among those that come before the context in time, or after it."""
        slots, pool, at = self._index.slots, self._pool, self._context.timestamp.timestamp()
        is_before = (slots.at[pool] < at) | ((slots.at[pool] == at) & (slots.id[pool] < self._context.id))
        wanted = allowed(self._index, filters)[pool] & (is_before == earlier)
        if only_turns:
            wanted &= slots.captured[pool]
        words = self._words * wanted
        scores = words / (words.max(initial=0) or 1) + _MEANING_WEIGHT * self._rough
        return slots.id[pool[top(np.where(wanted, scores, -np.inf), count)]].tolist()

    def words(self, ids: Ids) -> np.ndarray:
        """BM25, as a share of what the context's own words could reach."""
        slots = self._index.slots_of(ids)
        places = self._pool.searchsorted(slots)
        return np.where(np.append(self._pool, NO_SLOT)[places] == slots, np.append(self._words, 0)[places], 0)

    def meaning(self, ids: Ids, passages_each: int) -> np.ndarray:
        """The cosine of the nearest of their first passages, or 0 where there is no vector."""
        if self.vector is None:
            return np.zeros(len(ids))
        return self._index.cosines(self._index.slots_of(ids), self.vector, passages_each)

    def named(self, ids: list[int]) -> np.ndarray:
        """How much of each one's title the context holds, by the rarity of its words."""
        own = set(postings.terms_of(self._context.terms)[0])
        titles = {row[0]: _title_terms(row[2]) for row in queries.terms(ids)}
        terms = [term for one in ids for term in titles.get(one, ())]
        which = np.repeat(np.arange(len(ids)), [len(titles.get(one, ())) for one in ids])
        rarity = self._index.rarity(terms)
        held = np.bincount(which, rarity * [term in own for term in terms], len(ids))
        return held / (np.bincount(which, rarity, len(ids)) + _SHORT_TITLE)

    def are_copies(self, ids: Ids) -> np.ndarray:
        return self._index.slots.copy_mark[self._index.slots_of(ids)] == postings.first_mark(self._context.terms)

    def likeness_parts(self, ids: list[int]) -> np.ndarray:
        """A row for each: its cosine, its TF-IDF cosine, and how well the shorter text is covered word by word."""
        shared_terms = self._tfidf_cosines(ids)
        if self.vector is None:  # shared terms are all there is to go by
            return np.column_stack((1.2 * shared_terms, shared_terms, np.zeros(len(ids))))
        return np.column_stack((self._beyond_the_usual(ids), shared_terms, self._coverage(ids)))

    def _gather(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The slots worth a look, rising, each with its best passage's words and rough cosine."""
        index = self._index
        terms, weights, share = self._key_terms()
        passages, scores = index.occurrence_scores(terms, weights, _OCCURRENCES)
        passages, places = np.unique(passages, return_inverse=True)
        words = np.bincount(places, scores * share, len(passages))
        rough = np.zeros(len(passages))
        if self.vector is not None:
            own = index.slots.first_passage[self._slot] if self.is_here else len(index.passages)
            start = max(0, own - _PASSAGES_BEFORE)
            nearby = index.vectors.rough_cosines(self.vector, slice(start, own + _PASSAGES_AFTER))
            by_meaning = start + top(nearby, _BY_MEANING)
            passages, words = np.append(passages, by_meaning), np.append(words, np.zeros(len(by_meaning)))
            rough = index.vectors.rough_cosines(self.vector, passages) * (index.vectors.table.row[passages] > 0)
        pool, places = np.unique(index.passages.slot[passages], return_inverse=True)
        best = np.zeros((2, len(pool)))
        np.maximum.at(best[0], places, words)
        np.maximum.at(best[1], places, rough)
        is_other = (pool != NO_SLOT) & (pool != self._slot)
        return pool[is_other], best[0][is_other], best[1][is_other]

    def _key_terms(self) -> tuple[list[int], np.ndarray, float]:
        """Its most telling terms, with their weights: frequent in it, rare in the project, yet not its alone."""
        terms, counts = postings.terms_of(self._context.terms)
        weights = np.sqrt(counts) * self._index.rarity(terms)
        key = top(np.where(self._index.postings.frequencies(terms) > self.is_here, weights, -np.inf), _KEY_TERMS)
        # Of all that the text says, so that one common word in common does not look like a full match.
        share = weights[key].sum() / (np.sort(weights)[-_KEY_TERMS:].sum() or 1)
        return [terms[place] for place in key], weights[key], share

    def _beyond_the_usual(self, ids: list[int]) -> np.ndarray:
        """The cosine, once what the project's texts have in common is taken from both."""
        index, slots = self._index, self._index.slots_of(ids)
        own = index.slots.first_passage[self._slot]
        sample = index.vectors.at(np.arange(max(0, own - _SAMPLED), min(own + _SAMPLED, len(index.passages))))
        usual = sample.sum(axis=0) / (len(sample) + _TOO_FEW_TO_TELL)
        counts = np.minimum(index.slots.passage_count[slots], _PASSAGES_COMPARED)
        others = index.vectors.at(ranges(index.slots.first_passage[slots], counts))
        apart = np.vstack((self.vector - usual, others - usual))
        apart /= np.linalg.norm(apart, axis=1, keepdims=True) + 1e-9
        return np.maximum.reduceat(apart[1:] @ apart[0] * others.any(axis=1), counts.cumsum() - counts)

    def _tfidf_cosines(self, ids: list[int]) -> np.ndarray:
        stored = {row[0]: row[-1] for row in queries.terms(ids)}
        which, terms, counts = postings.spread_out([self._context.terms, *(stored.get(one, b"") for one in ids)])
        distinct, columns = np.unique(terms, return_inverse=True)
        matrix = np.zeros((len(ids) + 1, len(distinct)))
        np.add.at(matrix, (which, columns), counts)
        matrix = np.sqrt(matrix) * self._index.rarity(distinct)
        matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)
        return matrix[1:] @ matrix[0]

    def _coverage(self, ids: list[int]) -> np.ndarray:
        index, found = self._index, np.zeros(len(ids))
        own, *others = index.word_bits(index.slots.first_passage[index.slots_of([self._context.id, *ids])])
        for place, other in enumerate(others):
            if own and other:
                shorter, longer = sorted((own, other), key=len)
                bits = np.frombuffer(shorter, np.uint64).reshape(-1, -(-index.vector_size // 64))
                found[place] = word_by_word.closeness(bits, [longer], index.vector_size).mean()
        return found


@lru_cache(maxsize=1000)  # the turns of a session have much the same neighbours
def _title_terms(summary: str) -> tuple[int, ...]:
    return tuple(set(term_ids(summary.partition(":")[0])))


@contextmanager
def around(project: Project, context: Context, vector: np.ndarray | None = None) -> Iterator[Surroundings]:
    """`vector` is for a context of another project."""
    with ProjectIndex.opened(project) as index:
        yield Surroundings(index, context, vector)
