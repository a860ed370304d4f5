from brain.hooks import operations as hooks
from brain.notes.operations import context, saves
from brain.prediction.operations import foresight, insights
from brain.recall.operations import briefing, search
from brain.reviews.operations import default_branch, review
from brain.sessions import operations as sessions
from brain.tasks import operations as tasks

__all__ = [
    "briefing",
    "context",
    "default_branch",
    "foresight",
    "hooks",
    "insights",
    "review",
    "saves",
    "search",
    "sessions",
    "tasks",
]
