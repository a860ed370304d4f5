"""Which of a project's contexts a search or a list may give. For the index, this is the one definition."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from contexts.search import terms
from contexts.search.index import NEVER, ProjectIndex

State = Literal["pinned", "needs_review", "pruned", "superseded", "trashed"]
EVERYONE = -2


@dataclass(frozen=True, slots=True)
class Filters:
    # Whose private contexts are within reach: nobody's, a member's, or for upkeep EVERYONE's.
    member_id: int = 0
    with_turns: bool = False  # a turn that is pinned or in the trash is listed there in any case
    tags: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    action_type: str | None = None
    # Else what is current. "kept" is everything but the trash.
    state: State | Literal["kept"] | None = None
    # The label of the member's own session, whose turns it need not be told.
    but_session: str = ""


def allowed(index: ProjectIndex, filters: Filters) -> np.ndarray:
    """A truth value for each slot, in an array that the caller may change."""
    slots, passing = index.slots, _in_state(index, filters)
    if filters.but_session and (session := index.dialogues.session_of(filters.but_session, filters.member_id)):
        passing &= slots.session != session
    if filters.member_id != EVERYONE:
        passing &= (slots.private_to == 0) | (slots.private_to == filters.member_id)
    if not filters.with_turns and filters.state not in ("pinned", "trashed"):
        passing &= ~slots.captured
    if filters.state != "trashed":
        passing &= ~slots.rewound
    if filters.since:
        passing &= slots.at >= filters.since.timestamp()
    if filters.until:
        passing &= slots.at <= filters.until.timestamp()
    if filters.action_type:
        passing &= slots.action == index.actions.get(filters.action_type, -1)
    for tag in filters.tags:
        tagged = np.zeros_like(passing)
        tagged[index.slots_marked(terms.mark("tag", tag))] = True
        passing &= tagged
    return passing


def _in_state(index: ProjectIndex, filters: Filters) -> np.ndarray:
    slots, current = index.slots, index.slots.current
    if filters.as_of:
        then = filters.as_of.timestamp()
        current = slots.kept & (slots.at <= then) & (slots.superseded_at > then)
    match filters.state:
        case "pinned":
            return current & slots.pinned
        case "needs_review":
            return current & slots.flagged
        case "pruned":
            return current & (slots.pruned_at != NEVER)
        case "superseded":
            return slots.kept & ~slots.current
        case "trashed":
            return ~slots.kept
        case "kept":
            return slots.kept.copy()
    return current.copy()
