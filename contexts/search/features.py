"""The second stage: read the shortlist closely, and measure each feature that ranks it."""

from dataclasses import dataclass

import numpy as np

from contexts.search import terms
from contexts.search.candidates import Shortlist, guess_from_words, turns_around
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from contexts.search.weights import Kind
from contexts.search.word_by_word import Words
from wakeiq.index.columns import ranges
from wakeiq.index.corpus import NO_SLOT

_PASSAGES_READ = 2  # of each long text
_LARGE, _CROWDED_FROM_AND_BY = 10_000, (150, 600)  # passages
_NEAREST_FEW = 5
_NEAR_ENOUGH = 0.65  # a word this close is about as good as the same word


@dataclass(frozen=True, slots=True)
class Candidates:
    ids: np.ndarray
    at: np.ndarray
    passages: np.ndarray  # two for each: the best, and the second best or the same again
    kind: np.ndarray  # of `Kind`
    is_turn: np.ndarray
    is_embedded: np.ndarray
    features: dict[str, np.ndarray]

    @classmethod
    def joined(cls, parts: list["Candidates"]) -> "Candidates":
        if len(parts) == 1:
            return parts[0]
        columns = [np.concatenate([getattr(part, name) for part in parts]) for name in cls.__match_args__[:-1]]
        features = {name: np.concatenate([part.features[name] for part in parts]) for name in parts[0].features}
        return cls(*columns, features=features)  # type: ignore[misc, arg-type]


def measure(index: ProjectIndex, question: Question, shortlist: Shortlist) -> Candidates:
    """Those of the shortlist that match."""
    slots, listed, words = index.slots, shortlist.slots, shortlist.passage_words
    unknown_share = _unknown_share(index, question)
    passages, starts = _best_passages(index, listed, shortlist.passage_scores)
    word_weights, closeness = _word_closeness(index, question, passages, words)
    by_passage = np.vstack((words[passages], _meaning(index, question, passages, words), closeness))
    best = np.maximum.reduceat(by_passage, starts, axis=1) if len(passages) > len(listed) else by_passage
    # The root rewards a text that has something for every word over one that matches a few exactly.
    own_words, meaning, closeness = best[0], best[1], np.sqrt(best[2:])
    fit = own_words + np.maximum(meaning, 0) / 2

    turns = _Turns(index, listed)
    asks = index.postings.has_mark(terms.ASKS, slots.first_passage[listed])
    tells_time = question.asks_when and index.postings.has_mark(terms.TELLS_TIME, slots.first_passage[listed])
    opening, typical, repeated = _openings(index, question, listed, meaning)
    # A word that every candidate has tells none of them apart.
    telling = word_weights * (closeness.max(axis=1) - closeness.sum(axis=1) / len(listed) + 1e-3)
    features = {
        "words": own_words,
        "meaning": meaning,
        "opening": opening,
        "opening_words": words[slots.first_passage[listed]],
        "typical": typical,
        "repeated": repeated,
        "word_by_word": word_weights @ closeness,
        "loosely": word_weights @ np.minimum(closeness, _NEAR_ENOUGH),
        "with_neighbours": telling @ turns.best_around(closeness) / telling.sum(),
        "session": turns.best_in_session(fit),
        "answers": turns.of_previous(fit * asks),
        "reply": shortlist.reply,
        "opens": (turns.in_dialogue & (slots.before[listed] == NO_SLOT)).astype(np.float32),
        "asks": (asks & turns.in_dialogue).astype(np.float32),
        "announces": index.postings.has_mark(terms.ANNOUNCES, slots.first_passage[listed]),
        "embedded": slots.embedded[listed],
        "source": shortlist.named,
        # People tell of things days later, but a note is written at the time.
        "date": np.where(turns.in_dialogue, shortlist.dated, shortlist.dated >= 1),
        "tells_when": np.zeros(len(listed)) + tells_time,
        "length": slots.length[listed] * np.where(slots.before[listed] == NO_SLOT, 0.25, 1),
        "terms": np.log1p(index.passages.length[slots.first_passage[listed]]),
        "crowded": np.full(len(listed), np.interp(index.passage_total, _CROWDED_FROM_AND_BY, (0, 1))),
        "unknown_words": np.full(len(listed), unknown_share),
    }
    kind = np.where(turns.in_dialogue, Kind.LONG_TURN.value, Kind.NOTE.value)
    kind[turns.is_chat] = Kind.CHAT.value
    kind[slots.captured[listed]] = Kind.CAPTURED_TURN.value
    # In a long dialogue, a thing is told once and then only referred to.
    features["early"] = np.where(kind == Kind.LONG_TURN.value, -listed / len(slots), 0)
    by_itself = (own_words > 0) | (meaning >= question.close_enough) | (shortlist.dated >= 1)
    matches = turns.best_around(by_itself[None])[0]
    read = np.column_stack((passages[starts], passages[starts + (slots.passage_count[listed] > 1)]))
    listed = listed[matches]
    return Candidates(
        ids=slots.id[listed],
        at=slots.at[listed],
        passages=read[matches] - slots.first_passage[listed, None],
        kind=kind[matches],
        is_turn=slots.captured[listed],
        is_embedded=slots.embedded[listed],
        features={name: values[matches] for name, values in features.items()},
    )


class _Turns:
    """Where the short turns before and after each listed slot are in the list.

    Only a dialogue has turns, so notes that were merely saved one after another never lift each other.
    """

    def __init__(self, index: ProjectIndex, listed: np.ndarray) -> None:
        slots, own = index.slots, np.arange(len(listed))
        self.in_dialogue = (slots.before[listed] != NO_SLOT) | (slots.after[listed] != NO_SLOT)
        self.is_chat = self.in_dialogue
        self._own = own
        self._places = own[None]
        self._sessions = np.sort(slots.session[listed]).searchsorted(slots.session[listed])
        if self.in_dialogue.any():
            around = turns_around(index, listed)
            places = np.minimum(listed.searchsorted(around), len(listed) - 1)
            short = slots.passage_count[listed] == 1
            self._places = np.where((listed[places] == around) & short[places], places, own)
            adjacent = around[::2]
            self.is_chat = short & ((adjacent != NO_SLOT) & (slots.passage_count[adjacent] == 1)).any(axis=0)

    def best_around(self, values: np.ndarray) -> np.ndarray:
        """For each row of values, the best of a slot's own and its neighbours'."""
        return np.maximum(values, values[:, self._places].max(axis=1))

    def best_in_session(self, values: np.ndarray) -> np.ndarray:
        best = np.zeros(len(values), np.float32)
        np.maximum.at(best, self._sessions, values)
        return np.where(self.in_dialogue, best[self._sessions], values)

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


def _openings(
    index: ProjectIndex, question: Question, listed: np.ndarray, meaning: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How near each one's first passage is: to the question, to all the other candidates, and to the nearest few.

    A text that resembles many others matches many questions, and answers few.
    """
    is_embedded = index.slots.embedded[listed]
    if not question.embedding or not index.can_compare(question.embedding.vector) or not is_embedded.any():
        return meaning, np.zeros(len(listed)), np.zeros(len(listed))
    vectors = index.vectors.at(index.slots.first_passage[listed])
    cosines = vectors @ vectors.T
    to_all = cosines.sum(axis=1) / np.count_nonzero(is_embedded)
    to_nearest = np.sort(cosines, axis=1)[:, -1 - _NEAREST_FEW : -1].sum(axis=1) / _NEAREST_FEW
    typical, repeated = ((one - one[is_embedded].mean()) * is_embedded for one in (to_all, to_nearest))
    return np.where(is_embedded, vectors @ question.embedding.vector, meaning), typical, repeated


def _unknown_share(index: ProjectIndex, question: Question) -> float:
    """The question's words that the project has never seen. That says little while the project is small."""
    unknown = index.postings.frequencies(question.terms) == 0
    return float(unknown.sum() / max(len(unknown), 1) * min(np.log1p(index.passage_total) / np.log(_LARGE), 1))


def _meaning(index: ProjectIndex, question: Question, passages: np.ndarray, words: np.ndarray) -> np.ndarray:
    guess = guess_from_words(words[passages])
    if not question.embedding or not index.can_compare(question.embedding.vector):
        return guess
    return np.where(index.vectors.table.row[passages], index.vectors.at(passages) @ question.embedding.vector, guess)


def _word_closeness(
    index: ProjectIndex, question: Question, passages: np.ndarray, words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each query word's weight, and its closest word in each passage. Shared words stand in for missing vectors."""
    guess = np.float32(0.2) + np.float32(0.8) * words[passages]
    if not (asked := Words.of(index, question.embedding)):
        return np.ones(1), guess[None]
    stored = index.word_bits(passages)
    if all(stored):
        return asked.weights, asked.closeness(stored)
    closeness = guess[None].repeat(len(asked.weights), axis=0)
    if places := [place for place, bits in enumerate(stored) if bits]:
        closeness[:, places] = asked.closeness([stored[place] for place in places])
    return asked.weights, closeness
