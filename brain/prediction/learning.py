"""Fit a project's weights to its own history, and adopt them only if they do better on later episodes."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from django.utils import timezone

from brain.models import Learning
from brain.prediction import predictor, regression, signals, usage
from brain.prediction.history import History
from brain.prediction.signals import AGAINST, REASONS, Situation
from contexts import search
from contexts.search import Filters
from wakeiq import apart
from wakeiq.models import Project
from wakeiq.storage import db

FEWEST_EPISODES = 20
_MOST_EPISODES = 600
_HELD_BACK = 0.25
_IGNORED_WEIGHT = 2  # an offer that was passed over is surer evidence than a context that was never shown


@dataclass(frozen=True, slots=True)
class Example:
    signals: np.ndarray
    shares: np.ndarray  # each candidate's share of what was used
    ignored: np.ndarray


@dataclass(frozen=True, slots=True)
class Outcome:
    episodes: int
    old_score: float | None = None
    new_score: float | None = None
    adopted: bool = False


def replay(project: Project, most: int = _MOST_EPISODES) -> list[Example]:
    """The latest episodes as they looked when their task was asked. Requests get their turn between episodes."""
    with History.opened(project) as past:
        numbers = [number for number, episode in enumerate(past.details) if episode.used][-most:]
    examples = []
    for number in numbers:
        with History.opened(project) as past:
            if number >= len(past.details):  # the history was rebuilt meanwhile
                break
            episode = past.details[number]
            vector = past.task_vectors.at(np.array([number]))[0] if past.task_vectors.table.row[number] else None
            with search.select(project, Filters(as_of=datetime.fromtimestamp(episode.asked_at, UTC))) as contexts:
                situation = Situation(episode.asked_at, episode.terms, vector)
                listed = signals.measure(past, contexts, situation, upto=number)
        used = np.isin(listed.ids, list(episode.used))
        if used.any() and not used.all():
            examples.append(
                Example(listed.signals, used / len(episode.used), np.isin(listed.ids, episode.offered) & ~used)
            )
    return examples


def fit(examples: list[Example], prior: np.ndarray) -> np.ndarray:
    """Logistic regression that shrinks toward the prior, so that a signal never seen to vary keeps its weight."""
    # Centred within each episode, since only the order inside one matters.
    signals = np.concatenate([example.signals - example.signals.mean(axis=0) for example in examples])
    shares = np.concatenate([example.shares for example in examples])
    ignored = np.concatenate([example.ignored for example in examples])
    spread = np.maximum(signals.std(axis=0), 0.05)
    # The prior's score is one more column, so large that the penalty hardly touches it.
    columns = np.column_stack((signals / spread, 30 * signals @ prior))
    weights = np.where(shares > 0, shares, np.where(ignored, _IGNORED_WEIGHT, 1))
    learned = apart.call(regression.coefficients, columns, shares > 0, weights)
    fitted = learned[:-1] / spread + 30 * max(learned[-1], 0.003) * prior
    # A weight with the wrong sign would make a reason say the opposite of what happened.
    return np.where([name in AGAINST for name in REASONS], np.minimum(fitted, 0), np.maximum(fitted, 0))


def score(examples: list[Example], weights: np.ndarray) -> float:
    """The share of what was used that ranks in the first ten, each counting less the lower it stands."""
    discounts = 1 / np.log2(np.arange(10) + 2) ** 0.5
    ranked = [example.shares[np.argsort(-example.signals @ weights, kind="stable")[:10]] for example in examples]
    return float(np.mean([shares @ discounts[: len(shares)] for shares in ranked]))


def refit(project: Project) -> Outcome:
    usage.flush()
    project.refresh_from_db()
    examples = replay(project)
    outcome, changes = Outcome(len(examples)), {}
    if len(examples) >= FEWEST_EPISODES:
        split = round(len(examples) * (1 - _HELD_BACK))
        current = predictor.as_array(predictor.weights_of(project))
        new = fit(examples[:split], predictor.as_array(predictor.DEFAULT_WEIGHTS))
        old_score, new_score = (round(score(examples[split:], weights), 4) for weights in (current, new))
        outcome = Outcome(len(examples), old_score, new_score, adopted=new_score > old_score)
        if outcome.adopted:
            changes = {"weights": dict(zip(REASONS, new.round(4).tolist(), strict=True)), "adopted_at": timezone.now()}
    with History.opened(project) as past:
        seen = {"last_use_id": past.last_use_id, "old_score": outcome.old_score, "new_score": outcome.new_score}
    with db.writing():
        Learning.objects.update_or_create({"fitted_at": timezone.now(), **seen, **changes}, project=project)
    return outcome
