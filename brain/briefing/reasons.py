"""Why a context is offered, in the words that agents and people both get."""

from contexts.cards import Card
from contexts.models import Origin

_NEARLY_CLEAR = -1.0
_IN_WORDS = {
    "linked_to_current": "linked to what you are working from",
    "served_similar_tasks": "helped with similar tasks",
    "used_together": "used together with others here",
    "usually_next": "usually needed next",
    "fits_pattern": "fits a habit of this project",
    "high_frequency": "often used",
    "recent_access": "used lately",
    "causal_root": "much is built on it",
}


def of_prediction(card: Card, clarity: float) -> str:
    """Nothing for one that is merely new, or merely the best of poor matches."""
    for reason in card.reasons or ():
        if reason == "matches_task" and clarity >= _NEARLY_CLEAR:
            return "matches the task"
        # Every commit names its files, and few say anything about them.
        if reason == "matches_files" and (card.origin == Origin.SAVED or card.action_type == "decision"):
            return "about the same files"
        if reason in _IN_WORDS:
            return _IN_WORDS[reason]
    return ""
