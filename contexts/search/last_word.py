"""The last word on a subject that runs through conversations: the late sentence that removes, replaces or rejects it.

Such a sentence seldom matches a question best, since the plan was discussed at length and dropped in a line.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contexts import queries
from contexts.cards import Quote
from contexts.search import excerpts, terms
from contexts.search.excerpts import Run
from contexts.search.filters import Filters, allowed
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from contexts.search.ranking import Hit
from wakeiq.index.columns import top
from wakeiq.index.corpus import NO_SLOT
from wakeiq.language.passages import passage_ends
from wakeiq.models import Project
from wakeiq.text.terms import term_ids

WEIGHTS_FILE = Path(__file__).with_name("last_word.json")  # written by benchmarks/fit_last_word.py
_LEADERS = 8  # the best matches, whose words widen the question
_WIDENED_BY = 12  # terms
_PASSAGES = 40  # that are read for being on the subject, and as many again for telling of a change too
# A feature among twenty. It ranks endings better than the reader's chance of a change does, but only in English.
_OF_CHANGE = frozenset(
    term_ids(
        """remove removal replace rename instead drop delete longer deprecated migrate switch revert gone rid rather old
        legacy eliminate superseded retired abandon undo"""
    )
)
_DAY = 86_400


class Ending(NamedTuple):
    context_id: int
    chance: float
    quote: Quote


@dataclass(frozen=True)
class Sentences:
    runs: list[Run]
    features: dict[str, np.ndarray]


@cache
def fitted() -> dict[str, float]:
    return dict(json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))["weights"])


def endings(project: Project, question: Question, filters: Filters, hits: Sequence[Hit]) -> list[Ending]:
    """The likeliest first. `hits` are the project's best turns for the question."""
    if not (found := read(project, question, filters, hits)):
        return []
    weights = fitted()
    chances = 1 / (1 + np.exp(-np.array([found.features[name] for name in weights]).T @ list(weights.values())))
    return [
        Ending(run.context_id, float(chances[place]), Quote(0, run.start, run.end, run.text))
        for place in top(chances, _LEADERS).tolist()
        for run in [found.runs[place]]
    ]


def read(project: Project, question: Question, filters: Filters, hits: Sequence[Hit]) -> Sentences | None:
    """The sentences on the subject, each measured."""
    leaders = hits[:_LEADERS]
    texts = {one: terms.text_of(row) for one, row in queries.texts([hit.id for hit in leaders]).items()}
    said = Counter(term for hit in leaders for term in set(term_ids(_passage(texts.get(hit.id, ""), hit.passages[0]))))
    with ProjectIndex.opened(project) as index:
        widening = _widening(index, said, question)
        passages, by_passage = _on_the_subject(index, question, filters, leaders, widening)
        slots = index.passages.slot[passages]
        ids, positions = index.slots.id[slots].tolist(), (passages - index.slots.first_passage[slots]).tolist()
        rarity = dict(zip(question.terms, index.rarity(question.terms).tolist(), strict=True))
    chosen: dict[int, Hit] = {}
    for context_id, position in zip(ids, positions, strict=True):
        hit = chosen.setdefault(context_id, Hit(context_id, 0, (), {}, 0))
        hit.passages += (position,)
    texts = {one: terms.text_of(row) for one, row in queries.texts(chosen).items()}
    if not texts:
        return None
    runs, measured = excerpts.measure(project, texts, chosen, question)
    place_of = {pair: place for place, pair in enumerate(zip(ids, positions, strict=True))}
    places = [place_of[run.context_id, run.passage] for run in runs]
    held = [set(term_ids(run.text)) for run in runs]
    features = {name: values[places] for name, values in by_passage.items()}
    features |= {name: measured[name] for name in ("word_by_word", "passage", "length", "position", "asks")}
    subject, widened = _covered(held, rarity), _covered(held, widening)
    change = np.minimum([len(own & _OF_CHANGE) for own in held], 2) / 2
    # One line of "removed" may be anything. An ending is told again and again, in the session that brings it about.
    session = features.pop("session_number")
    return Sentences(
        runs,
        features
        | {
            "subject": subject,
            "widened": widened,
            "change": change,
            "change_of_the_subject": change * subject,
            "late_change": change * features["lateness"],
            "change_in_session": np.log1p(np.bincount(session, change * subject * widened)[session]),
            "bias": np.ones(len(runs)),
        },
    )


def _passage(text: str, position: int) -> str:
    bounds = [0, *passage_ends(text)]
    return text[bounds[position] : bounds[position + 1]] if position + 1 < len(bounds) else text


def _widening(index: ProjectIndex, said: Counter[int], question: Question) -> dict[int, float]:
    """The rare words that several of the best matches share. They are the team's own names for the subject."""
    shared = [term for term, count in said.items() if count > 1 and term not in question.terms]
    worth = index.rarity(shared) * np.array([said[term] for term in shared]) if shared else np.zeros(0)
    return {shared[place]: float(worth[place]) for place in top(worth, _WIDENED_BY).tolist()}


def _covered(held: list[set[int]], wanted: dict[int, float]) -> np.ndarray:
    """Relative to the sentence that has the most of them."""
    sums = np.array([sum(wanted[term] for term in own & wanted.keys()) for own in held], float)
    return sums / (sums.max() or 1)


def _on_the_subject(
    index: ProjectIndex,
    question: Question,
    filters: Filters,
    leaders: Sequence[Hit],
    widening: dict[int, float],
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The passages of turns to read, and what the index knows of each."""

    def share(some: Sequence[int], weights: np.ndarray) -> np.ndarray:
        scores = index.word_scores(list(some), weights) * is_open if len(some) else np.zeros(len(index.passages))
        return scores / (scores.max() or 1)

    owners = index.passages.slot
    is_open = (owners != NO_SLOT) & (allowed(index, filters) & index.slots.captured)[owners]
    asked = share(question.terms, index.rarity(question.terms))
    widened = share(list(widening), np.array(list(widening.values())))
    vector = question.embedding.vector if question.embedding and index.can_compare(question.embedding.vector) else None
    subject = np.where(
        is_open, asked + widened / 2 + (0 if vector is None else index.vectors.rough_cosines(vector)), -np.inf
    )
    tells_of_change = share(list(_OF_CHANGE), np.ones(len(_OF_CHANGE))) > 0
    passages = np.union1d(top(subject, _PASSAGES), top(np.where(tells_of_change, subject, -np.inf), _PASSAGES))

    slots, fit = owners[passages], subject[passages]
    weight = np.exp(3 * (fit - fit.max(initial=0)))
    weight /= weight.sum() or 1
    at, sessions = index.slots.at[slots], np.unique(index.slots.session[slots], return_inverse=True)[1]
    leader_times = index.slots.at[index.slots_of([hit.id for hit in leaders])]
    return passages, {
        "asked": asked[passages],
        "passage_widened": widened[passages],
        "meaning": np.zeros(len(passages)) if vector is None else index.vectors.at(passages) @ vector,
        "lateness": (at[:, None] > at) @ weight,
        "days_later": np.log1p(np.maximum(at - np.median(leader_times), 0) / _DAY),
        "after_the_best": (at[:, None] >= leader_times[:3]).mean(axis=1),
        "session": np.bincount(sessions, weight)[sessions],
        "session_number": sessions,
        "by_person": index.slots.by_person[slots].astype(float),
        "turn_length": np.log(index.slots.passage_count[slots]),
    }
