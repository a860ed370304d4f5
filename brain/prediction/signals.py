"""Shortlist a project's contexts for a task, and measure every signal for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from brain.prediction.habits import Habits
from brain.prediction.history import History
from contexts.search import Facts, Match, Selection
from wakeiq.index.columns import top

_BY_HABIT = 70  # how many are shortlisted for having been used
_BY_MATCH = 40  # for matching the task
_BY_TIME = 12  # for being new
_PRUNED_NEEDS_MEANING = 0.4
# Signals that the situation brings as ids with a strength, rather than the history or the text.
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


def measure(history: History, contexts: Selection, situation: Situation, *, upto: int, count: int = 0) -> Shortlist:
    habits, match = Habits(history, upto), contexts.match(situation.terms, situation.vector)
    of_members = habits.of_use()
    served = habits.served_before(situation.terms, situation.vector)
    of_members |= {name: np.log1p(100 * share) for name, share in served.items()}
    # With nothing to go by there are no similar tasks, and plain frequency has to carry their weight.
    has_a_lead = situation.terms or situation.hints.get("same_files")
    of_members["used_often_without_task"] = of_members["used_often"] * (0 if has_a_lead else 1)

    promise = np.sum([of_members[name] for name in ("used_lately", "used_often", *served)], axis=0)
    nominated = history.members.id[top(promise[:-1], _BY_HABIT + count)].tolist() + contexts.newest(_BY_TIME + count)
    nominated += chain.from_iterable(situation.hints.values())
    if situation.terms:
        nominated += match.best(_BY_MATCH + count)
    ids = _awake(contexts.facts(contexts.without_copies(contexts.among(nominated))), match, situation)
    facts, words = contexts.facts(ids), match.words(ids)

    members = np.array([history.member_of.get(context_id, -1) for context_id in ids.tolist()], np.intp)
    current = None if situation.current_id is None else history.member_of.get(situation.current_id, -1)
    likely = served["served_same_words"] + served["served_same_meaning"]
    likely[members] *= 1 + 3 * words / match.best_words
    if current is not None:
        likely[current] = likely.max() + 1
    of_members["used_with"] = np.log1p(200 * habits.used_with(likely))
    of_members["used_after"] = np.log1p(200 * habits.used_after(current))

    last_used = np.append(history.episodes.at[:upto], -np.inf)[habits.last_episode[members]]
    idle = situation.now - np.maximum(facts.at, last_used)
    signals = {name: values[members] for name, values in of_members.items()} | {
        "fresh": -np.arcsinh(idle / 3600),
        "words": words / match.best_words,
        "rare_words": np.minimum(words * match.rare_terms, 2),
        "meaning": _meaning(facts, match),
    }
    for name in HINTS:
        hinted = situation.hints.get(name)
        signals[name] = np.array([hinted.get(one, 0) for one in ids.tolist()]) if hinted else np.zeros(len(ids))
    return Shortlist(ids, np.array([signals[name] for name in REASONS]).T, idle)


def _awake(facts: Facts, match: Match, situation: Situation) -> np.ndarray:
    """The ids, without those that were pruned and do not match the task."""
    is_pruned = facts.pruned_at <= situation.now
    if situation.keeps_pruned or not is_pruned.any():
        return facts.id
    return facts.id[~is_pruned | (match.words(facts.id) > 0) | (match.meaning(facts.id) >= _PRUNED_NEEDS_MEANING)]


def _meaning(facts: Facts, match: Match) -> np.ndarray:
    """One that still awaits its vector counts as ordinary, not as far away."""
    cosines = match.meaning(facts.id)
    return np.where(facts.embedded, cosines, cosines[facts.embedded].mean() if facts.embedded.any() else 0)
