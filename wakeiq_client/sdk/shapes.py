"""Arguments and results, by the names that REST has. A test checks them against the operations' schemas.

Times are ISO 8601 text. A result may have more fields than are named here.
"""

from typing import Any, Literal, TypedDict

Action = Literal["conversation", "decision", "file_edit", "tool_use", "research"]


class NoteOptions(TypedDict, total=False):
    rationale: str
    summary: str
    tags: list[str]
    files: list[str]
    action_type: Action
    timestamp: str
    metadata: dict[str, Any]
    caused_by: str
    supersedes: list[str]
    assumes: list[str]
    pinned: bool


class SearchOptions(TypedDict, total=False):
    limit: int
    tags: list[str]
    since: str
    until: str
    as_of: str
    action_type: Action
    turns: bool


class Mention(TypedDict):
    id: str
    summary: str


class Saved(TypedDict):
    id: str
    project: str
    summary: str
    tags: list[str]
    repeated: bool
    related: list[Mention]
    notes: list[str]


class Card(TypedDict):
    """A note, or a turn of a conversation."""

    id: str
    project: str
    summary: str
    passage: str | None
    rationale: str
    timestamp: str
    tags: list[str]
    source: str
    origin: str
    session: str
    pinned: bool
    state: Literal["current", "pruned", "superseded", "trashed"]
    needs_review: bool
    review_reason: str
    score: float | None
    later: list["Card"] | None


class Found(TypedDict):
    contexts: list[Card]
    is_clear: bool
    notes: list[str]
