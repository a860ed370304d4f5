"""The first stage: every passage gets a quick score from its words and the bits of its vector, for a shortlist."""

from dataclasses import dataclass

import numpy as np

from contexts.search import copies
from contexts.search.index import ProjectIndex
from contexts.search.near_words import with_near_words
from contexts.search.query import Question
from contexts.search.terms import ANNOUNCES
from wakeiq.index.columns import top
from wakeiq.index.corpus import NO_SLOT

_SHORTLIST = 70
_MEANING_WEIGHT = 2
_LENGTH_COST = 0.15
_MEASURED_EXACTLY = 300  # passages. The bits alone are often a tenth off.
# Words count as a share of the best match's, unless even that has less than this, as in another language.
FEW_WORDS = 0.25
_LEADERS = 12  # whose neighbouring turns join the shortlist
_NOTES_BESIDE_TURNS = 10
_ROUNDS_OF_FOLDING = 3
_ONLY_ANNOUNCES = 0.6  # taken from the quick score of a turn such as "Let me check the cart."
_DAY = 86_400


@dataclass(frozen=True, slots=True)
class Shortlist:
    slots: np.ndarray  # rising
    # For each of them: whether the question names its source, and how near it is to a time that the question names.
    named: np.ndarray
    dated: np.ndarray
    reply: np.ndarray  # how well the turn after it matches, as a share of the best
    # For everything in the index.
    passage_words: np.ndarray
    passage_scores: np.ndarray


def shortlist(index: ProjectIndex, question: Question, allowed: np.ndarray, limit: int) -> Shortlist | None:
    if not allowed.any():
        return None
    terms = with_near_words(index, question, allowed)
    words = index.word_scores(terms, index.rarity(terms))
    passage_scores = _passage_scores(index, question, words)
    matches = index.best_per_slot(passage_scores)
    scores = matches - np.float32(_LENGTH_COST) * index.slots.length
    named, dated = _named_source(index, question), _in_period(index.slots.at, question)
    if named is not None:
        scores += np.float32(0.5) * named
    if dated is not None:
        scores += dated
    scores[index.passages.slot[index.postings.marked(ANNOUNCES)]] -= _ONLY_ANNOUNCES
    scores[~allowed] = -np.inf
    best = _best(index, scores, allowed, max(_SHORTLIST, limit + 20))
    listed = _with_neighbours(index, best, np.isfinite(scores))
    replies = index.slots.after[listed]
    return Shortlist(
        listed,
        np.zeros(len(listed)) if named is None else named[listed],
        np.zeros(len(listed)) if dated is None else dated[listed],
        np.where(replies == NO_SLOT, 0, matches[replies]) / max(matches[listed].max(), FEW_WORDS),
        words,
        passage_scores,
    )


def _best(index: ProjectIndex, scores: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
    """Surplus copies lose their score on the way. However many turns match, the best notes are looked at too."""
    best = top(scores, count)
    for _ in range(_ROUNDS_OF_FOLDING):
        if not len(surplus := copies.surplus(index, best, allowed)):
            break
        scores[surplus] = -np.inf
        best = top(scores, count)
    if index.slots.captured[best].any():
        best = np.append(best, top(np.where(index.slots.captured, -np.inf, scores), _NOTES_BESIDE_TURNS))
    return best


def turns_around(index: ProjectIndex, listed: np.ndarray) -> np.ndarray:
    """Four rows: one and two turns before, one and two after."""
    rows = []
    for step in (index.slots.before, index.slots.after):
        near = step[listed]
        rows += [near, np.where(near == NO_SLOT, NO_SLOT, step[near])]
    return np.array(rows)


def _with_neighbours(index: ProjectIndex, listed: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    around = turns_around(index, listed[:_LEADERS]).ravel()
    return np.array(sorted({*listed.tolist(), *around[(around != NO_SLOT) & allowed[around]].tolist()}))


def guess_from_words(words: np.ndarray) -> np.ndarray:
    """Stands in for a cosine while a passage has no vector, so that a new save competes at once."""
    return np.float32(0.1) + words


def _passage_scores(index: ProjectIndex, question: Question, words: np.ndarray) -> np.ndarray:
    by_words = words * np.float32(1 / max(words.max(), FEW_WORDS))
    if not question.embedding or not index.can_compare(vector := question.embedding.vector):
        return by_words + _MEANING_WEIGHT * guess_from_words(words)
    cosines = index.vectors.rough_cosines(vector)
    has_vector = index.vectors.table.row != 0
    cosines[~has_vector] = guess_from_words(words[~has_vector])
    promising = top(by_words + _MEANING_WEIGHT * cosines, _MEASURED_EXACTLY)
    promising = promising[has_vector[promising]]
    cosines[promising] = index.vectors.at(promising) @ vector
    return by_words + _MEANING_WEIGHT * cosines


def _named_source(index: ProjectIndex, question: Question) -> np.ndarray | None:
    named = [question.names_source(source) for source in index.sources]  # in the order of their codes
    if all(named) or not any(named):
        return None
    by_code = np.array([*named, False], np.float32)  # the last stands for no speaker
    in_dialogue = (index.slots.before != NO_SLOT) | (index.slots.after != NO_SLOT)
    return np.maximum(by_code.take(index.slots.source), by_code.take(index.slots.speaker) * in_dialogue)


def _in_period(times: np.ndarray, question: Question) -> np.ndarray | None:
    """1 inside a named period, fading outside it: slowly after, since people report things later."""
    if not question.periods:
        return None
    distance = np.full(len(times), np.inf)
    earliest, latest = times.min() - 30 * _DAY, times.max() + 30 * _DAY
    for start, end in question.periods:
        if end.timestamp() > earliest and start.timestamp() < latest:
            outside = np.maximum((start.timestamp() - times) / 2, (times + 1 - end.timestamp()) / 7)
            np.minimum(distance, outside, out=distance)
    return np.where(distance <= 0, 1, 0.8 * np.exp(-np.abs(distance) / _DAY)).astype(np.float32)
