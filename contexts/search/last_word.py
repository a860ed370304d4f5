"""The last word on a subject that runs through conversations: the late sentence that removes, replaces or rejects it.

Such a sentence seldom matches a question best, since the plan was discussed at length and dropped in a line.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from contexts import queries
from contexts.cards import Quote
from contexts.search import excerpts, late_passages, terms
from contexts.search.excerpts import Run
from contexts.search.filters import Filters
from contexts.search.late_passages import OF_CHANGE, Passages
from contexts.search.query import Question
from contexts.search.ranking import Hit
from wakeiq.index.columns import top
from wakeiq.models import Project
from wakeiq.text.terms import term_ids

WEIGHTS_FILE = Path(__file__).with_name("last_word.json")  # written by benchmarks/fit_last_word.py
PASSAGES_READ = 12
MOST_ENDINGS = 3
_BEFORE, _AFTER = 2, 3  # the terms around a word of change that it may be about

Features = dict[str, np.ndarray]


class Ending(NamedTuple):
    context_id: int
    quote: Quote


class Sentences(NamedTuple):
    runs: list[Run]
    places: list[int]  # each one's passage, among those that were found
    features: Features


@cache
def fitted() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))


def log_odds(features: Features, weights: dict[str, float]) -> np.ndarray:
    return weights["bias"] + np.array(list(features.values())).T @ [weights[name] for name in features]


def endings(project: Project, question: Question, filters: Filters, hits: Sequence[Hit]) -> list[Ending]:
    """The likeliest first. `hits` are the project's best turns for the question."""
    passages, weights = late_passages.find(project, question, filters, hits), fitted()
    likeliest = top(log_odds(passages.features, weights["passages"]), PASSAGES_READ)
    if not (found := read(project, question, passages, likeliest.tolist())):
        return []
    # A sentence that only repeats a short prompt's words can score as high, and ends nothing.
    odds = np.where(found.features["change"], log_odds(found.features, weights["sentences"]), -np.inf)
    runs = [found.runs[place] for place in top(odds, MOST_ENDINGS).tolist() if odds[place] >= weights["least"]]
    return [Ending(run.context_id, Quote(0, run.start, run.end, run.text)) for run in runs]


def read(project: Project, question: Question, passages: Passages, places: list[int]) -> Sentences | None:
    """The sentences of the passages at these places, each measured."""
    place_of = {(int(passages.context_ids[place]), int(passages.positions[place])): place for place in places}
    chosen: dict[int, Hit] = {}
    for context_id, position in place_of:
        hit = chosen.setdefault(context_id, Hit(context_id, 0, (), {}, 0))
        hit.passages += (position,)
    if not (texts := {one: terms.text_of(row) for one, row in queries.texts(chosen).items()}):
        return None
    runs, measured = excerpts.measure(project, texts, chosen, question)
    if not runs:
        return None
    own_places = [place_of[run.context_id, run.passage] for run in runs]
    features = {name: values[own_places] for name, values in passages.features.items()}
    features |= {name: measured[name] for name in ("word_by_word", "passage", "length", "position", "asks")}
    features |= _by_their_terms([term_ids(run.text) for run in runs], passages)
    features["late_change"] = features["change"] * features["lateness"]
    return Sentences(runs, own_places, features)


def _by_their_terms(sentences: list[list[int]], passages: Passages) -> Features:
    held, changed = list(map(set, sentences)), list(map(_beside_a_change, sentences))
    subject, change = _covered(held, passages.asked), np.minimum([len(own & OF_CHANGE) for own in held], 2) / 2
    return {
        "subject": subject,
        "widened": _covered(held, passages.widening),
        "change": change,
        "change_of_the_subject": change * subject,
        "subject_changed": _covered(changed, passages.asked),
        "widened_changed": _covered(changed, passages.widening),
    }


def _beside_a_change(sentence: list[int]) -> set[int]:
    places = [place for place, term in enumerate(sentence) if term in OF_CHANGE]
    return {term for place in places for term in sentence[max(place - _BEFORE, 0) : place + _AFTER + 1]} - OF_CHANGE


def _covered(held: list[set[int]], wanted: dict[int, float]) -> np.ndarray:
    """The root of the share, since a sentence's first word of the subject says more than its fifth."""
    sums = np.array([sum(wanted[term] for term in own & wanted.keys()) for own in held], float)
    return np.sqrt(sums / (sum(wanted.values()) or 1))
