"""Rank contexts for a query: a weighted sum of the signals, across one project or many."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import numpy as np

from contexts.search import features, index, terms
from contexts.search.features import Candidates
from contexts.search.query import Question
from wakeiq.index.columns import top
from wakeiq.models import Project

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# Each signal has a weight for prose and one for chat. A query blends them by what its candidates are.
WEIGHTS: dict[str, list[float]] = json.loads(WEIGHTS_FILE.read_text())
# These count as a share of the best candidate's, since their size depends on the query.
_RELATIVE = ("words", "session", "answers")

State = Literal["pinned", "needs_review", "pruned", "superseded", "trashed"]


@dataclass(frozen=True, slots=True)
class Filters:
    tags: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    action_type: str | None = None
    state: State | None = None  # else what is current

    def allowed(self, project_index: index.ProjectIndex) -> np.ndarray:
        slots = project_index.slots
        allowed = project_index.visible(self.as_of)
        match self.state:
            case "pinned":
                allowed &= slots.pinned
            case "needs_review":
                allowed &= slots.flagged
            case "pruned":
                allowed &= slots.pruned_at != index.NEVER
            case "superseded":
                allowed = slots.kept & ~slots.current
            case "trashed":
                allowed = slots.trashed.copy()
        if self.since:
            allowed &= slots.at >= self.since.timestamp()
        if self.until:
            allowed &= slots.at <= self.until.timestamp()
        if self.action_type:
            allowed &= slots.action == project_index.actions.get(self.action_type, -1)
        for tag in self.tags:
            tagged = np.zeros_like(allowed)
            tagged[project_index.slots_marked(terms.mark("tag", tag))] = True
            allowed &= tagged
        return allowed


@dataclass(frozen=True, slots=True)
class Hit:
    id: int
    score: float
    passage: int
    parts: dict[str, float]  # they add up to the score
    # How well it matches by itself: a cosine, and BM25 as a share of what the query could reach.
    meaning: float
    words: float


def candidates(projects: Iterable[Project], question: Question, filters: Filters, limit: int) -> Candidates | None:
    found = []
    for project in projects:
        with index.opened(project) as project_index:
            allowed = filters.allowed(project_index)
            if measured := features.measure(project_index, question, allowed, max(features.SHORTLIST, limit + 20)):
                found.append(measured)
    if not found:
        return None
    joined = _joined(found) if len(found) > 1 else found[0]
    best = {"words": joined.signals["words"].max(), "session": joined.signals["session"].max()}
    for name in _RELATIVE:
        joined.signals[name] = joined.signals[name] / (best.get(name, best["session"]) or 1)
    return joined


def _joined(parts: list[Candidates]) -> Candidates:
    columns = ("ids", "best_passage", "is_chat", "own_words")
    return Candidates(
        signals={name: np.concatenate([part.signals[name] for part in parts]) for name in parts[0].signals},
        **{name: np.concatenate([getattr(part, name) for part in parts]) for name in columns},
    )


def search(projects: Iterable[Project], question: Question, filters: Filters, limit: int) -> list[Hit]:
    found = candidates(projects, question, filters, limit)
    if not found:
        return []
    chat_share = np.count_nonzero(found.is_chat) / len(found.is_chat)
    weights = np.array([prose + chat_share * (chat - prose) for prose, chat in WEIGHTS.values()])
    parts = weights[:, None] * np.array([found.signals[name] for name in WEIGHTS])
    scores = parts.sum(axis=0)
    best = top(scores, limit)
    columns: tuple[np.ndarray, ...] = (found.ids[best], scores[best], found.best_passage[best], parts.T[best])
    columns += (found.signals["meaning"][best], found.own_words[best])
    return [
        Hit(context_id, score, passage, dict(zip(WEIGHTS, own_parts, strict=True)), *match)
        for context_id, score, passage, own_parts, *match in zip(*(column.tolist() for column in columns), strict=True)
    ]
