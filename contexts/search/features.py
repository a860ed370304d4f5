"""The second stage: read the shortlist closely, and measure each feature that ranks it."""

from dataclasses import dataclass

import numpy as np

from contexts.search import terms
from contexts.search.candidates import Shortlist, guess_from_words, turns_around
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from contexts.search.word_by_word import Words
from wakeiq.index.columns import ranges
from wakeiq.index.corpus import NO_SLOT

_PASSAGES_READ = 2  # of each long text


@dataclass(frozen=True, slots=True)
class Candidates:
    ids: np.ndarray
    at: np.ndarray
    passages: np.ndarray  # two for each: the best, and the second best or the same again
    is_turn: np.ndarray
    is_chat: np.ndarray  # a short turn of a dialogue, next to another short turn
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
    word_by_word = word_weights @ closeness
    opening = meaning
    if question.embedding and index.can_compare(question.embedding.vector):
        opening = np.where(slots.embedded[listed], index.cosines(listed, question.embedding.vector, 1), meaning)
    features = {
        "words": own_words,
        "meaning": meaning,
        "word_by_word": word_by_word,
        "with_neighbours": word_weights @ turns.best_around(closeness),
        "session": turns.best_in_session(fit),
        "answers": turns.of_previous(fit * asks),
        "reply": shortlist.slot_scores[np.where(slots.after[listed] == NO_SLOT, listed, slots.after[listed])],
        "asks": (asks & turns.in_dialogue).astype(np.float32),
        "opens": turns.opening.astype(np.float32),
        "source": shortlist.named,
        "date": shortlist.dated,
        "tells_when": np.zeros(len(listed)) + tells_time,
        "length": slots.length[listed] * np.where(slots.before[listed] == NO_SLOT, 0.25, 1),
        "terms": np.log1p(index.passages.length[slots.first_passage[listed]]),
        "with_prompt": word_weights @ np.maximum(closeness, closeness[:, turns.prompt]),
        "session_words": turns.best_in_session(word_by_word),
        "exactly": word_weights @ closeness**4,
        "opening": opening,
        "rarest_word": closeness[0],
        "weakest_word": closeness.min(axis=0),
    }
    by_itself = (own_words > 0) | (meaning >= question.close_enough) | (shortlist.dated >= 1)
    matches = turns.best_around(by_itself[None])[0]
    read = np.column_stack((passages[starts], passages[starts + (slots.passage_count[listed] > 1)]))
    listed = listed[matches]
    return Candidates(
        ids=slots.id[listed],
        at=slots.at[listed],
        passages=read[matches] - slots.first_passage[listed, None],
        is_turn=slots.captured[listed],
        is_chat=turns.is_chat[matches],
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
        self.opening = self.is_chat = self.in_dialogue
        self._own = own
        self._places = own[None]
        self.prompt = own
        self._sessions = np.sort(slots.session[listed]).searchsorted(slots.session[listed])
        if self.in_dialogue.any():
            around = turns_around(index, listed)
            self.opening = self.in_dialogue & (around[1] == NO_SLOT)
            places = np.minimum(listed.searchsorted(around), len(listed) - 1)
            short = slots.passage_count[listed] == 1
            self._places = np.where((listed[places] == around) & short[places], places, own)
            before = np.minimum(listed.searchsorted(slots.before[listed]), len(listed) - 1)
            self.prompt = np.where(listed[before] == slots.before[listed], before, own)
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
    closeness = guess[None].repeat(len(asked.weights), axis=0)
    stored = index.word_bits(passages)
    if places := [place for place, bits in enumerate(stored) if bits]:
        closeness[:, places] = asked.closeness([stored[place] for place in places])
    return asked.weights, closeness
