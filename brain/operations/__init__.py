from brain.operations import (
    briefing,
    context,
    default_branch,
    foresight,
    hooks,
    insights,
    review,
    saves,
    search,
    sessions,
    tasks,
)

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
