"""The second stage: read the shortlist closely, and measure each feature that ranks it."""

from dataclasses import dataclass

import numpy as np

from contexts import queries
from contexts.search import terms
from contexts.search.candidates import Shortlist, guess_from_words, turns_around
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from wakeiq.index.columns import ranges
from wakeiq.index.corpus import NO_SLOT
from wakeiq.index.vectors import differing_bits
from wakeiq.text.terms import term_ids

_PASSAGES_READ = 2  # of each long text
_MOST_QUERY_WORDS = 24


@dataclass(frozen=True, slots=True)
class Candidates:
    ids: np.ndarray
    best_passage: np.ndarray
    # Which are short turns next to another short turn. Such chat is ranked with other weights than prose.
    is_chat: np.ndarray
    features: dict[str, np.ndarray]


def measure(index: ProjectIndex, question: Question, shortlist: Shortlist) -> Candidates:
    """Those of the shortlist that match."""
    slots, listed, words = index.slots, shortlist.slots, shortlist.passage_words
    passages, starts = _best_passages(index, listed, shortlist.passage_scores)
    passage_meaning = _meaning(index, question, passages, words)
    own_words = np.maximum.reduceat(words[passages], starts)
    meaning = np.maximum.reduceat(passage_meaning, starts)
    word_weights, closeness = _word_closeness(index, question, passages, words)
    # The root rewards a text that has something for every word over one that matches a few exactly.
    closeness = np.sqrt(np.maximum.reduceat(closeness, starts, axis=1))
    fit = own_words + np.maximum(meaning, 0) / 2

    turns = _Turns(index, listed)
    asks = index.postings.has_mark(terms.ASKS, slots.first_passage[listed])
    tells_time = question.asks_when and index.postings.has_mark(terms.TELLS_TIME, slots.first_passage[listed])
    session_best = np.zeros(len(listed), np.float32)
    sessions = np.sort(slots.session[listed]).searchsorted(slots.session[listed])
    np.maximum.at(session_best, sessions, fit)
    features = {
        "words": own_words,
        "meaning": meaning,
        "word_by_word": word_weights @ closeness,
        "with_neighbours": word_weights @ turns.best_around(closeness),
        "session": np.where(turns.in_dialogue, session_best[sessions], fit),
        "answers": turns.of_previous(fit * asks),
        "reply": shortlist.slot_scores[np.where(slots.after[listed] == NO_SLOT, listed, slots.after[listed])],
        "asks": (asks & turns.in_dialogue).astype(np.float32),
        "opens": turns.opening.astype(np.float32),
        "source": shortlist.named,
        "date": shortlist.dated,
        "tells_when": np.zeros(len(listed)) + tells_time,
        "length": slots.verbosity[listed],
    }
    by_itself = (own_words > 0) | (meaning >= question.close_enough) | (shortlist.dated >= 1)
    matches = turns.best_around(by_itself[None])[0]
    second_is_better = (slots.passage_count[listed] > 1) & (passage_meaning[starts] + 0.15 < meaning)
    best = passages[starts + second_is_better] - slots.first_passage[listed]
    kept = {name: values[matches] for name, values in features.items()}
    return Candidates(slots.id[listed[matches]], best[matches], turns.is_chat[matches], kept)


class _Turns:
    """Where the short turns before and after each listed slot are in the list.

    Only a dialogue has turns, so notes that were merely saved one after another never lift each other.
    """

    def __init__(self, index: ProjectIndex, listed: np.ndarray) -> None:
        slots, own = index.slots, np.arange(len(listed))
        self.in_dialogue = (slots.before[listed] != NO_SLOT) | (slots.after[listed] != NO_SLOT)
        self.opening = self.is_chat = self.in_dialogue
        self._own = own
        self._places = own[None]
        if self.in_dialogue.any():
            around = turns_around(index, listed)
            self.opening = self.in_dialogue & (around[1] == NO_SLOT)
            places = np.minimum(listed.searchsorted(around), len(listed) - 1)
            short = slots.passage_count[listed] == 1
            self._places = np.where((listed[places] == around) & short[places], places, own)
            adjacent = around[::2]
            self.is_chat = short & ((adjacent != NO_SLOT) & (slots.passage_count[adjacent] == 1)).any(axis=0)

    def best_around(self, values: np.ndarray) -> np.ndarray:
        """For each row of values, the best of a slot's own and its neighbours'."""
        return np.maximum(values, values[:, self._places].max(axis=1))

    def of_previous(self, values: np.ndarray) -> np.ndarray:
        return np.where(self._places[0] != self._own, values[self._places[0]], 0)


def _best_passages(index: ProjectIndex, listed: np.ndarray, quick: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most promising passages of each slot, best first, and where each slot's start."""
    counts = index.slots.passage_count[listed]
    if counts.max() == 1:
        return index.slots.first_passage[listed], np.arange(len(listed))
    passages = ranges(index.slots.first_passage[listed], counts)
    passages = passages[np.lexsort((-quick[passages], index.passages.slot[passages]))]
    taken = np.minimum(counts, _PASSAGES_READ)
    return passages[ranges(np.cumsum(counts) - counts, taken)], np.cumsum(taken) - taken


def _meaning(index: ProjectIndex, question: Question, passages: np.ndarray, words: np.ndarray) -> np.ndarray:
    guess = guess_from_words(words[passages])
    if not question.embedding or not index.can_compare(question.embedding.vector):
        return guess
    return np.where(index.vectors.table.row[passages], index.vectors.at(passages) @ question.embedding.vector, guess)


def _word_closeness(
    index: ProjectIndex, question: Question, passages: np.ndarray, words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Late interaction: each query word's weight, and its closest word in each passage, from 0 to 1."""
    guess = np.float32(0.2) + np.float32(0.8) * words[passages]
    if not question.embedding or not question.embedding.words:
        return np.ones(1), guess[None]
    weights = index.rarity([(term_ids(word) or [0])[0] for word in question.embedding.words])
    chosen = (-weights).argsort()[:_MOST_QUERY_WORDS]
    closeness = guess[None].repeat(len(chosen), axis=0)
    stored = _word_bits(index, passages)
    sizes = np.fromiter(map(len, stored), np.intp)
    if len(places := sizes.nonzero()[0]):
        query_bits = question.embedding.word_bits[chosen]
        lanes = np.frombuffer(b"".join(stored), np.uint64).reshape(-1, query_bits.shape[1]).T.copy()
        starts = (sizes.cumsum() - sizes)[places] // query_bits[0].nbytes
        nearest = np.minimum.reduceat(differing_bits(lanes, query_bits.T[:, :, None]), starts, axis=1)
        closeness[:, places] = np.maximum(1 - nearest * np.float32(2 / index.vectors.size), 0)
    return weights[chosen] / weights[chosen].sum(), closeness


def _word_bits(index: ProjectIndex, passages: np.ndarray) -> list[bytes]:
    """Empty for a passage that has no vector yet."""
    rows, held = index.vectors.table.row[passages].tolist(), index.vectors.word_bits
    if not (unheld := [row for row in rows if row and row not in held]):
        return [held.get(row, b"") for row in rows]
    read = queries.word_bits(unheld)
    return [held.get(row) or read.get(row, b"") for row in rows]
