"""Shortlist a project's contexts for a task, and measure every signal for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from brain.prediction.habits import Habits
from brain.prediction.history import History
from contexts.search.index import ProjectIndex
from wakeiq.index.columns import ranges, top

_BY_HABIT, _BY_MATCH, _BY_TIME = 70, 40, 12
_PRUNED_NEEDS_MEANING = 0.4
# Signals that the situation brings as slots with a strength, rather than the history or the text.
HINTS = ("same_files", "linked_to_current", "pattern")

# The plain reason that each signal is shown under.
REASONS = {
    "used_just_now": "recent_access",
    "used_lately": "recent_access",
    "last_used": "recent_access",
    "used_often": "high_frequency",
    "used_often_without_task": "high_frequency",
    "fresh": "recently_active",
    "built_on": "causal_root",
    "words": "matches_task",
    "rare_words": "matches_task",
    "meaning": "matches_task",
    "served_same_words": "served_similar_tasks",
    "served_same_meaning": "served_similar_tasks",
    "served_each_word": "served_similar_tasks",
    "used_with": "used_together",
    "used_after": "usually_next",
    "same_files": "matches_files",
    "linked_to_current": "linked_to_current",
    "pattern": "fits_pattern",
    "ignored": "often_ignored",
    "unhelpful": "reported_unhelpful",
}

AGAINST = ("ignored", "unhelpful")  # every other signal can only count for a context


@dataclass(frozen=True, slots=True)
class Situation:
    now: float
    terms: list[int] = field(default_factory=list)
    vector: np.ndarray | None = None
    current_id: int | None = None
    hints: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    keeps_pruned: bool = False  # else a pruned context must match the task


@dataclass(frozen=True, slots=True)
class Shortlist:
    ids: np.ndarray
    signals: np.ndarray  # a row for each context, a column for each of REASONS
    idle_seconds: np.ndarray


def measure(
    history: History, index: ProjectIndex, situation: Situation, allowed: np.ndarray, *, upto: int, count: int = 0
) -> Shortlist:
    slots, habits = index.slots, Habits(history, upto)
    rarity = index.rarity(situation.terms)
    words = index.best_per_slot(index.word_scores(situation.terms, rarity)) * allowed
    best_words = float(words.max(initial=0)) or 1
    vector = situation.vector if situation.vector is not None and len(situation.vector) == index.vectors.size else None

    of_members = habits.of_use()
    served = habits.served_before(situation.terms, vector)
    of_members |= {name: np.log1p(100 * share) for name, share in served.items()}
    # With no task there are no similar tasks, and plain frequency has to carry their weight.
    of_members["used_often_without_task"] = of_members["used_often"] * (not situation.terms)
    promise = sum(of_members[name] for name in ("used_lately", "used_often", *served))
    habitual = history.members.id[top(np.asarray(promise)[:-1], _BY_HABIT + count)].tolist()
    nominated = [
        np.array([index.slot_of.get(context_id, 0) for context_id in habitual], np.intp),
        top(np.where(allowed, slots.at, -np.inf), _BY_TIME + count),
        *(np.fromiter(hinted, np.intp) for hinted in situation.hints.values()),
    ]
    if situation.terms:
        match = words / best_words
        if vector is not None:
            match += index.best_per_slot(index.vectors.rough_cosines(vector)) * slots.embedded
        nominated.append(top(np.where(allowed, match, -np.inf), _BY_MATCH + count))
    listed = np.unique(np.concatenate(nominated))
    listed = listed[allowed[listed]]

    meaning = _meaning(index, listed, vector)
    matches = (words[listed] > 0) | (meaning >= _PRUNED_NEEDS_MEANING)
    awake = (slots.pruned_at[listed] > situation.now) | matches | situation.keeps_pruned
    listed, meaning = listed[awake], meaning[awake]
    members = np.array([history.member_of.get(context_id, -1) for context_id in slots.id[listed].tolist()], np.intp)

    current = None if situation.current_id is None else history.member_of.get(situation.current_id, -1)
    likely = served["served_same_words"] + served["served_same_meaning"]
    likely[members] *= 1 + 3 * words[listed] / best_words
    if current is not None:
        likely[current] = likely.max() + 1
    of_members["used_with"] = np.log1p(200 * habits.used_with(likely))
    of_members["used_after"] = np.log1p(200 * habits.used_after(current))

    last_used = np.append(history.episodes.at[:upto], -np.inf)[habits.last_episode[members]]
    idle = situation.now - np.maximum(slots.at[listed], last_used)
    signals = {name: values[members] for name, values in of_members.items()} | {
        "fresh": -np.arcsinh(idle / 3600),
        "words": words[listed] / best_words,
        "rare_words": np.minimum(words[listed] * rarity.sum() / np.log(len(index.passages) + 2), 2),
        "meaning": meaning,
    }
    for name in HINTS:
        hinted = situation.hints.get(name)
        signals[name] = np.array([hinted.get(slot, 0) for slot in listed.tolist()]) if hinted else np.zeros(len(listed))
    return Shortlist(slots.id[listed], np.array([signals[name] for name in REASONS]).T, idle)


def _meaning(index: ProjectIndex, listed: np.ndarray, vector: np.ndarray | None) -> np.ndarray:
    if vector is None or not len(listed):
        return np.zeros(len(listed))
    counts = np.minimum(index.slots.passage_count[listed], 16)
    cosines = index.vectors.at(ranges(index.slots.first_passage[listed], counts)) @ vector
    best = np.maximum.reduceat(cosines, np.cumsum(counts) - counts)
    # One that still awaits its vector counts as ordinary, not as far away.
    embedded = index.slots.embedded[listed]
    return np.where(embedded, best, best[embedded].mean() if embedded.any() else 0)
