"""Why a context is offered, in the words that agents and people both get."""

from collections.abc import Mapping
from operator import itemgetter

from contexts.cards import Card
from contexts.models import Origin

_NEARLY_CLEAR = -1.0
_IN_WORDS = {
    "linked_to_current": "linked to what you are working from",
    "served_similar_tasks": "helped with similar tasks",
    "used_together": "used together with others here",
    "usually_next": "usually needed next",
    "high_frequency": "often used",
    "recent_access": "used lately",
    "causal_root": "much is built on it",
}

_WORDS = "has the words"
_MEANING = "is close in meaning"
_CONVERSATION = "its conversation is about this"
_OTHER = "other signs, such as length"
# The ranking's features under each reason. One that is not here counts among the other signs.
_FEATURES = {
    _WORDS: ("words", "opening_words"),
    _MEANING: ("meaning", "opening", "loosely"),
    _CONVERSATION: ("with_neighbours", "session", "answers", "reply"),
    "comes from who was named": ("source",),
    "fits the time asked about": ("date", "tells_when"),
    "was saved on purpose": ("saved",),
    "is among the latest": ("newer",),
}
_REASON_OF = {feature: reason for reason, features in _FEATURES.items() for feature in features}
# A note that stands alone is its own neighbour and session.
_REASON_OF_A_NOTES = _REASON_OF | dict.fromkeys(_FEATURES[_CONVERSATION], _MEANING)
_MOST_REASONS = 3
_TELLING = 0.5  # the least share of a score that is worth naming as a reason


def shares_of_match(card: Card, parts: Mapping[str, float]) -> dict[str, float]:
    """A match's score by reason, the largest first. They add up to the score."""
    shares: dict[str, float] = {}
    reason_of = _REASON_OF if card.is_turn else _REASON_OF_A_NOTES
    for feature, part in parts.items():
        reason = reason_of.get(feature, _OTHER)
        shares[reason] = shares.get(reason, 0) + part
    return dict(sorted(shares.items(), key=itemgetter(1), reverse=True))


def of_match(card: Card, parts: Mapping[str, float]) -> list[str]:
    shares = shares_of_match(card, parts)
    return [reason for reason in shares if shares[reason] >= _TELLING and reason != _OTHER][:_MOST_REASONS]


def of_prediction(card: Card, clarity: float) -> str:
    """Nothing for one that is merely new, merely of the kind that tends to come next, or the best of poor matches."""
    for reason in card.reasons or ():
        if reason == "matches_task" and clarity >= _NEARLY_CLEAR:
            return "matches the task"
        # Every commit names its files, and few say anything about them.
        if reason == "matches_files" and (card.origin == Origin.SAVED or card.action_type == "decision"):
            return "about the same files"
        if reason in _IN_WORDS:
            return _IN_WORDS[reason]
    return ""
