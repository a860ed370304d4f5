"""The third stage: order the candidates by a weighted sum of their features, and say how clearly each matches."""

from dataclasses import dataclass, field

import numpy as np

from contexts.search import weights
from contexts.search.candidates import FEW_WORDS
from contexts.search.features import Candidates
from contexts.search.query import Question
from contexts.search.weights import Kind
from wakeiq.index.columns import top
from wakeiq.models import Project

_RANKING = np.array(list(weights.RANKING.values()))
_CLARITY = np.array(list(weights.CLARITY.values()))
# By judgement, since no data set has both: a turn may be a guess, and has its conversation to lift it.
_SAVED_ON_PURPOSE = 1.5
_ONLY_ANNOUNCES = 4.0  # "Let me check the cart" has the words of a question, and never its answer
# Asked for the latest, the newest of the matches that are this near the best comes first.
_NEAR_THE_BEST = 2.5
_MOST_REORDERED = 5
# Without word vectors, the bars for a clear match: of the cosine plus half the words, and of the words alone.
_CLEAR = 0.45  # the cosine plus half the words
_CLEAR_BY_WORDS_ALONE = 0.3  # the words alone
_SOME_WORDS = 0.1


@dataclass(slots=True)
class Hit:
    id: int
    score: float
    passages: tuple[int, ...]  # the best first
    parts: dict[str, float]  # they add up to the score
    # From 0 it matches clearly. Unlike the score, this does not depend on how poor the other matches are.
    clarity: float
    crowded: float = 0  # from 0 to 1: among many texts, something resembles any prompt
    in_dialogue: bool = False
    replaces: int | None = None  # the superseded context whose words matched
    project: Project = field(default=None, repr=False)  # type: ignore[assignment]
    among: Candidates = field(default=None, repr=False)  # type: ignore[assignment]
    place: int = 0  # in `among`

    def feature(self, name: str) -> float:
        return float(self.among.features[name][self.place])


def rank(found: Candidates, question: Question, limit: int) -> list[Hit]:
    features = scaled(found)
    parts = np.array([features[name] for name in weights.RANKING]).T * (_RANKING @ kind_shares(found))
    extra = {}
    if found.is_turn.any():
        extra["saved"] = _SAVED_ON_PURPOSE * ~found.is_turn
        extra["announces"] = -_ONLY_ANNOUNCES * found.features["announces"]
    if question.asks_latest:
        extra["newer"] = _newer(parts.sum(axis=1) + extra.get("saved", 0), found.at)
    parts, names = np.column_stack((parts, *extra.values())), [*weights.RANKING, *extra]
    scores = parts.sum(axis=1)
    best = top(scores, limit)
    columns = (
        found.ids,
        scores,
        found.passages,
        parts,
        _clarity(found, question),
        found.features["crowded"],
        found.kind != Kind.NOTE.value,
    )
    hits = [
        Hit(context_id, score, tuple(dict.fromkeys(passages)), dict(zip(names, own_parts, strict=True)), *sureness)
        for context_id, score, passages, own_parts, *sureness in zip(
            *(one[best].tolist() for one in columns), strict=True
        )
    ]
    for hit, place in zip(hits, best.tolist(), strict=True):
        hit.among, hit.place = found, place
    return hits


def scaled(found: Candidates) -> dict[str, np.ndarray]:
    """The features as the ranking's weights see them."""
    features = found.features
    # The size of these depends on the query, so each counts as a share of the best candidate's.
    best_words = max(features["words"].max(), FEW_WORDS)
    best_session = features["session"].max() or 1
    return (
        features
        | {name: features[name] / best_words for name in ("words", "opening_words")}
        | {name: features[name] / best_session for name in ("session", "answers")}
    )


def kind_shares(found: Candidates) -> np.ndarray:
    """In the order of `Kind`."""
    return np.bincount(found.kind, minlength=len(Kind)) / len(found.kind)


def _clarity(found: Candidates, question: Question) -> np.ndarray:
    words, meaning = found.features["words"], found.features["meaning"]
    by_words = words / _CLEAR_BY_WORDS_ALONE - 1
    if not question.embedding or not (question.is_familiar or question.embedding.words):
        return by_words
    if not question.embedding.words:
        return (meaning + words / 2) / _CLEAR - 1
    features = found.features | {"bias": np.ones(len(words))}
    as_note, as_turn = _CLARITY.T @ np.array([features[name] for name in weights.CLARITY])
    # A young project's few turns are judged as notes are.
    blended = as_note + (as_turn - as_note) * found.is_turn * found.features["crowded"]
    # Acronyms look as odd to the model as gibberish does, but only they are found in the text.
    return np.where(found.is_embedded & (question.is_familiar | (words >= _SOME_WORDS)), blended, by_words)


def _newer(scores: np.ndarray, times: np.ndarray) -> np.ndarray:
    near = top(np.where(scores >= scores.max() - _NEAR_THE_BEST, scores, -np.inf), _MOST_REORDERED)
    lift = np.zeros(len(scores))
    lift[near] = _NEAR_THE_BEST * np.sort(times[near]).searchsorted(times[near]) / max(len(near) - 1, 1)
    return lift
