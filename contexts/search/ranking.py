"""The third stage: order the candidates by a weighted sum of their features."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from contexts.search.features import Candidates
from wakeiq.index.columns import top

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
# Each feature has a weight for prose and one for chat. A query blends them by what its candidates are.
WEIGHTS: dict[str, list[float]] = json.loads(WEIGHTS_FILE.read_text())
# Their size depends on the query, so each counts as a share of the best candidate's value of another feature.
_RELATIVE_TO = {"words": "words", "session": "session", "answers": "session"}


@dataclass(frozen=True, slots=True)
class Hit:
    id: int
    score: float
    passage: int
    parts: dict[str, float]  # they add up to the score
    # How well it matches by itself: a cosine, and BM25 as a share of what the query could reach.
    meaning: float
    words: float


def rank(found: Candidates, limit: int) -> list[Hit]:
    chat_share = np.count_nonzero(found.is_chat) / len(found.is_chat)
    weights = np.array([prose + chat_share * (chat - prose) for prose, chat in WEIGHTS.values()])
    features = scaled(found)
    parts = np.array([features[name] for name in WEIGHTS]).T * weights
    scores = parts.sum(axis=1)
    return [
        Hit(
            id=int(found.ids[place]),
            score=float(scores[place]),
            passage=int(found.best_passage[place]),
            parts=dict(zip(WEIGHTS, parts[place].tolist(), strict=True)),
            meaning=float(found.features["meaning"][place]),
            words=float(found.features["words"][place]),
        )
        for place in top(scores, limit).tolist()
    ]


def scaled(found: Candidates) -> dict[str, np.ndarray]:
    """The features as the weights see them."""
    features = found.features
    return features | {name: features[name] / (features[best].max() or 1) for name, best in _RELATIVE_TO.items()}
