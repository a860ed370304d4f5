"""The passages of turns that may end a question's subject, measured by what the index knows, without their text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from contexts import queries
from contexts.search import terms
from contexts.search.filters import Filters, allowed
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from contexts.search.ranking import Hit
from wakeiq.index.columns import top
from wakeiq.index.corpus import NO_SLOT
from wakeiq.language.passages import passage_ends
from wakeiq.models import Project
from wakeiq.text.terms import term_ids

# One feature among many. It ranks endings better than the reader's chance of a change does, but only in English.
OF_CHANGE = frozenset(
    term_ids(
        """remove removal replace rename instead drop delete longer deprecated migrate switch revert gone rid rather old
        legacy eliminate superseded retired abandon undo"""
    )
)
_LEADERS = 8  # the best matches, whose words widen the question
_WIDENED_BY = 12  # terms
_PASSAGES = 40  # for being on the subject, and as many again for telling of a change too
_MENTIONS = 2000  # of each term
_DAY = 86_400


@dataclass(frozen=True)
class Passages:
    context_ids: np.ndarray
    positions: np.ndarray  # each within its context
    features: dict[str, np.ndarray]
    # Terms with their worth: the question's, and the team's own for its subject.
    asked: dict[int, float]
    widening: dict[int, float]


def find(project: Project, question: Question, filters: Filters, hits: Sequence[Hit]) -> Passages:
    """`hits` are the project's best turns for the question."""
    leaders = hits[:_LEADERS]
    texts = {one: terms.text_of(row) for one, row in queries.texts([hit.id for hit in leaders]).items()}
    said = Counter(term for hit in leaders for term in set(term_ids(_passage(texts.get(hit.id, ""), hit.passages[0]))))
    with ProjectIndex.opened(project) as index:
        asked = dict(zip(question.terms, index.rarity(question.terms).tolist(), strict=True))
        widening = _widening(index, said, question)
        passages, features = _on_the_subject(index, question, filters, asked, widening)
        slots = index.passages.slot[passages]
        features |= _in_time(index, slots, features, leaders)
        features["by_person"] = index.slots.by_person[slots].astype(float)
        features["turn_length"] = np.log(index.slots.passage_count[slots])
        return Passages(index.slots.id[slots], passages - index.slots.first_passage[slots], features, asked, widening)


def _passage(text: str, position: int) -> str:
    bounds = [0, *passage_ends(text)]
    return text[bounds[position] : bounds[position + 1]] if position + 1 < len(bounds) else text


def _widening(index: ProjectIndex, said: Counter[int], question: Question) -> dict[int, float]:
    """The rare words that several of the best matches share."""
    shared = [term for term, count in said.items() if count > 1 and term not in question.terms]
    worth = index.rarity(shared) * np.array([said[term] for term in shared]) if shared else np.zeros(0)
    return {shared[place]: float(worth[place]) for place in top(worth, _WIDENED_BY).tolist()}


def _on_the_subject(
    index: ProjectIndex, question: Question, filters: Filters, asked: dict[int, float], widening: dict[int, float]
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    owners = index.passages.slot
    is_open = (owners != NO_SLOT) & (allowed(index, filters) & index.slots.captured)[owners]

    def share(worth: dict[int, float]) -> np.ndarray:
        """Relative to the passage that has the most."""
        if not worth:
            return np.zeros(len(owners))
        scores = index.word_scores(list(worth), np.array(list(worth.values()))) * is_open
        return scores / (scores.max() or 1)

    as_asked, widened, change = share(asked), share(widening), np.zeros(len(owners), bool)
    change[index.postings.lookup(list(OF_CHANGE))[1]] = True
    change &= is_open
    vector = question.embedding.vector if question.embedding and index.can_compare(question.embedding.vector) else None
    rough_meaning = 0 if vector is None else index.vectors.rough_cosines(vector)
    fit = np.where(is_open, as_asked + widened / 2 + rough_meaning, -np.inf)
    last_asked, last_widened = _last_mentions(index, asked, is_open), _last_mentions(index, widening, is_open)
    late_fit = np.where(change, fit + last_asked + last_widened / 2, -np.inf)
    passages = np.union1d(top(fit, _PASSAGES), top(late_fit, _PASSAGES))
    return passages, {
        "fit": fit[passages] - fit.max(),
        "asked": as_asked[passages],
        "passage_widened": widened[passages],
        "meaning": np.zeros(len(passages)) if vector is None else index.vectors.at(passages) @ vector,
        "passage_change": change[passages].astype(float),
        "last_asked": last_asked[passages],
        "last_widened": last_widened[passages],
    }


def _last_mentions(index: ProjectIndex, worth: dict[int, float], is_open: np.ndarray) -> np.ndarray:
    """For every passage: how far it is among the last to use these terms. People stop naming what is gone."""
    scores = np.zeros(len(is_open))
    for term, value in worth.items():
        _, passages, _ = index.postings.lookup([term], _MENTIONS)
        passages = passages[is_open[passages]]
        in_time = passages[index.slots.at[index.passages.slot[passages]].argsort(kind="stable")]
        scores[in_time] += value**2 * (np.arange(1, len(in_time) + 1) / (len(in_time) + 1)) ** 3
    return scores / (scores.max() or 1)


def _in_time(
    index: ProjectIndex, slots: np.ndarray, features: dict[str, np.ndarray], leaders: Sequence[Hit]
) -> dict[str, np.ndarray]:
    weight = np.exp(3 * features["fit"])
    weight /= weight.sum() or 1
    at, sessions = index.slots.at[slots], np.unique(index.slots.session[slots], return_inverse=True)[1]
    leader_times = index.slots.at[index.slots_of([hit.id for hit in leaders])]
    changes_it = features["passage_change"] * features["asked"] * features["passage_widened"]
    return {
        "lateness": (at[:, None] > at) @ weight,
        "days_later": np.log1p(np.maximum(at - np.median(leader_times), 0) / _DAY),
        "after_the_best": (at[:, None] >= leader_times[:3]).mean(axis=1),
        "session": np.bincount(sessions, weight)[sessions],
        # One line of "removed" may be anything. An ending is told again and again, in the session that brings it about.
        "change_in_session": np.log1p(np.bincount(sessions, changes_it)[sessions]),
    }
