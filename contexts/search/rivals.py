"""Newer notes that may outdate a match, though they were not paired with it: the question shows what the two share."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from contexts.search.filters import Filters, allowed
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from wakeiq.index.columns import top
from wakeiq.models import Project

WEIGHTS_FILE = Path(__file__).with_name("rivals.json")  # written by benchmarks/fit_rivals.py
MOST = 3
_POOL = 100
# Among a few notes none has a near one, and that makes no stranger a likelier correction.
# So a note's nearest counts as no less than this, by the number of notes.
_LEAST_NEAREST = ((0, 40), (0.42, 0.3))
_UNRELATED, _RESTATED = 0.2, 0.75  # cosines


class Measured(NamedTuple):
    ids: np.ndarray
    features: dict[str, np.ndarray]


@cache
def fitted() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))


def newer_rivals(
    project: Project, question: Question, reach: Filters, note_ids: Sequence[int], turn_ids: Sequence[int]
) -> dict[int, list[int]]:
    """For each note, the likeliest first. An answer would rest on the first note, so its bar is the lower one."""
    weights, found = fitted()["weights"], {}
    for place, (note_id, rivals) in enumerate(measure(project, question, reach, note_ids, turn_ids).items()):
        log_odds = np.array([rivals.features[name] for name in weights]).T @ list(weights.values())
        enough = fitted()["enough_for_others" if place else "enough_for_the_best"]
        found[note_id] = rivals.ids[top(np.where(log_odds >= enough, log_odds, -np.inf), MOST)].tolist()
    return found


def measure(
    project: Project, question: Question, reach: Filters, note_ids: Sequence[int], turn_ids: Sequence[int]
) -> dict[int, Measured]:
    """Any note within reach may be a rival, but of turns only the given ones."""
    subject = question.subject([]).embedding
    with ProjectIndex.opened(project) as index:
        if not note_ids or not subject or not index.can_compare(subject.vector):
            return {}
        slots, own = index.slots, index.slots_of(note_ids)
        is_open = ~slots.captured
        is_open[index.slots_of(turn_ids)] = True
        is_open &= allowed(index, reach) & slots.embedded
        words = index.best_per_slot(index.word_scores(question.terms, index.rarity(question.terms)))
        own_vectors = index.vectors.at(slots.first_passage[own])
        pool = top(np.where(is_open, words + index.rough_cosines(subject.vector + 2 * own_vectors[0]), -np.inf), _POOL)
        vectors, ids = index.vectors.at(slots.first_passage[pool]), slots.id[pool]
        at, own_times = slots.at[pool], slots.at[own]
    among_themselves = vectors @ vectors.T
    # A correction that is said again later must not count against itself.
    among_themselves[(at[:, None] <= at) & (among_themselves > _RESTATED)] = 0
    least_nearest, measured = np.interp(len(pool), *_LEAST_NEAREST), {}
    for note_id, vector, own_time in zip(note_ids, own_vectors, own_times, strict=True):
        to_the_note = vectors @ vector
        wanted = (at > own_time) & (to_the_note >= _UNRELATED)
        features = {
            "to_the_note": to_the_note,
            "to_the_question": vectors @ subject.vector,
            "words": words[pool],
            # One that is close to some other note is more likely about that.
            "to_another": among_themselves.max(axis=1, where=ids != note_id, initial=least_nearest),
            "bias": np.ones(len(pool)),
        }
        measured[note_id] = Measured(ids[wanted], {name: values[wanted] for name, values in features.items()})
    return measured
