"""Rank a project's contexts by how likely they are to be needed next, and say why."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
from django.utils import timezone

from brain import queries
from brain.prediction import patterns, signals
from brain.prediction.history import History
from brain.prediction.signals import REASONS, Situation
from contexts import cards, search
from contexts.cards import Card
from contexts.graph import causality
from contexts.models import CAUSAL
from contexts.search import Filters, Question, Selection
from wakeiq.accounts.access import Caller
from wakeiq.index.columns import top
from wakeiq.models import Project

DEFAULTS_FILE = Path(__file__).with_name("default_weights.json")
DEFAULT_WEIGHTS: dict[str, float] = json.loads(DEFAULTS_FILE.read_text())["weights"]
_EVEN_ODDS = 4  # the lift at which a score is 0.5
_TELLING = 0.25  # how far a reason must lift a context above the shortlist's middle
_HINTED = 30
_REASON_NAMES = list(dict.fromkeys(REASONS.values()))
_SIGNAL_TO_REASON = np.array([[reason == name for name in _REASON_NAMES] for reason in REASONS.values()], float)


@dataclass(frozen=True, slots=True)
class Prediction:
    cards: list[Card]
    parts: dict[str, dict[str, float]]  # by context id and reason: its lift above the shortlist's middle
    most_recent: list[int]


def weights_of(project: Project) -> dict[str, float]:
    return DEFAULT_WEIGHTS | queries.learned_weights(project.id)


def as_array(weights: dict[str, float]) -> np.ndarray:
    return np.array([weights[name] for name in REASONS])


def predict(
    caller: Caller,
    project: Project,
    limit: int,
    question: Question | None = None,
    *,
    files: Sequence[str] = (),
    current_id: int | None = None,
    filters: Filters | None = None,
    among: Collection[int] | None = None,
) -> Prediction:
    now, filters = timezone.now().astimezone(caller.zone), filters or Filters(caller.member_id)
    question = question or Question.read("", now)
    with History.opened(project) as past, search.select(project, filters) as contexts:
        if among is not None:
            contexts.keep_only(list(among))
        elif not question.terms and not filters.state:
            contexts.drop_pruned(now)
        if current_id:
            contexts.drop([current_id])
        if not contexts:
            return Prediction([], {}, [])
        hints = {
            "same_files": _sharing_files(contexts, files),
            "linked_to_current": _linked(current_id),
            "pattern": patterns.expected(project, contexts, question, current_id, now),
        }
        vector = question.embedding.vector if question.embedding else None
        # What was asked for by name is never left out for being pruned.
        situation = Situation(
            now.timestamp(), question.terms, vector, current_id, hints, among is not None or bool(filters.state)
        )
        listed = signals.measure(past, contexts, situation, upto=len(past.details), count=max(0, limit - 10))
        if not len(listed.ids):
            return Prediction([], {}, [])
        parts = (listed.signals * as_array(weights_of(project))) @ _SIGNAL_TO_REASON
        scores = parts.sum(axis=1)
        best = top(scores, limit)
        next_uses = {context_id: _next_use(past, context_id, now) for context_id in listed.ids[best].tolist()}
    lifts = parts - np.sort(parts, axis=0)[(len(parts) - 1) // 3]
    chances = 1 / (1 + np.exp(np.clip(_EVEN_ODDS - lifts.sum(axis=1), -30, 30) / 1.5))
    place_of = dict(zip(next_uses, best.tolist(), strict=True))
    found, shown_parts = cards.by_ids(next_uses, filters.as_of), {}
    for card in found:
        own = shown_parts[card.id] = dict(zip(_REASON_NAMES, lifts[place_of[card.pk]].tolist(), strict=True))
        card.score, card.predicted_next_access = round(float(chances[place_of[card.pk]]), 3), next_uses[card.pk]
        card.reasons = _reasons(own)
    return Prediction(found, shown_parts, listed.ids[top(-listed.idle_seconds, limit)].tolist())


def _reasons(lifts: dict[str, float]) -> list[str]:
    # Having been ignored less than others is no reason to need something.
    ranked = sorted(lifts.keys() - {"often_ignored", "reported_unhelpful"}, key=lambda reason: (-lifts[reason], reason))
    return [reason for reason in ranked[:3] if lifts[reason] >= _TELLING] or ["recently_active"]


def _sharing_files(contexts: Selection, files: Sequence[str]) -> dict[int, float]:
    shared = Counter(one for path in files for one in contexts.newest(_HINTED, f"file:{path}"))
    return {context_id: (count / len(files)) ** 0.5 for context_id, count in shared.items()}


def _linked(current_id: int | None) -> dict[int, float]:
    if current_id is None:
        return {}
    causes = causality.edges([current_id], CAUSAL, incoming=False, most=_HINTED)
    effects = causality.edges([current_id], CAUSAL, incoming=True, most=_HINTED)
    return dict.fromkeys([edge.target_id for edge in causes] + [edge.context_id for edge in effects], 1)


def _next_use(past: History, context_id: int, now: datetime) -> datetime | None:
    """The next beat of its usual gap, if it has been used on three occasions."""
    episodes = past.used.episode[past.used.member == past.member_of.get(context_id, -1)][-20:]
    times = sorted(past.episodes.at[episodes].tolist())
    gaps = sorted(gap for earlier, later in pairwise(times) if (gap := later - earlier) >= search.SESSION_GAP_SECONDS)
    if len(gaps) < 2:
        return None
    usual = gaps[len(gaps) // 2]
    return datetime.fromtimestamp(times[-1] + usual * (max(0, now.timestamp() - times[-1]) // usual + 1), UTC)
