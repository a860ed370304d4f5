"""What an argument means in every tool that has it. A description in the tool's own schema comes first."""

from typing import Any

_MEANINGS = {
    "snapshot_id": "A context's id",
    "snapshot_ids": "Contexts' ids",
    "current_snapshot_id": "Id of the context you are working from",
    "offset": "Character to go on from",
    "depth": "How many links to follow",
    "caused_by": "Id of its cause",
    "dependencies": "Ids it builds on",
    "supersedes": "Ids it replaces",
    "assumes": 'Conditions, like "node < 20"',
    "pinned": "Put it in every briefing",
    "cross_project": "Infer causes from all projects",
    "metadata": "Any JSON to keep with it",
    "source": "Who or what said it",
    "session": "A label for this stretch of work",
    "files": "Paths in the repository",
    "task": "The work at hand",
    "helpful": "false if they misled",
    "since": 'A date, or like "last week"',
    "until": "As since",
    "as_of": "Answer as at this time",
    "lessons": "One reusable rule each",
    "insights": "One reusable rule each",
    "trajectory_id": "From ace_generate",
    "feedback": "What the user or a test said",
    "helpful_ids": "Bullets that helped",
    "harmful_ids": "Bullets that misled",
    "apply": "Make the changes now",
    "delta_operations": "Applied in order",
    "entity": "What is watched, like p95 latency",
    "confidence": "0 to 1",
    "chat_id": "The conversation it is from",
    "observed_at": "Default: now",
    "expires_at": "When it stops being current",
    "threshold_pct": "The least change that counts",
    "language": "Default: the message's",
}


def described(name: str, field: dict[str, Any]) -> dict[str, Any]:
    return {"description": _MEANINGS[name]} | field if name in _MEANINGS else field
