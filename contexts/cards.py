"""The short form of a context that lists show."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal

from django.utils import timezone
from pydantic import Field
from pydantic_core import from_json

from contexts.lifecycle import accesses, decay
from contexts.models import Version
from wakeiq.api.operations import Record
from wakeiq.storage import db

FIELDS = """c.id, c.uid, p.name, c.summary, c.timestamp, c.tags, c.action_type, c.rationale, c.source, c.author_type,
    c.pinned, c.superseded_at, c.pruned_at, c.trashed_at, c.last_accessed_at, c.access_count, c.review_reason"""
FROM = "contexts_context c JOIN wakeiq_project p ON p.id = c.project_id"
FLAGGED = "NOT (c.review_reason = '') AND c.trashed_at IS NULL AND c.superseded_at IS NULL"


class Card(Record):
    pk: int = Field(0, exclude=True)
    id: str
    project: str
    summary: str
    timestamp: datetime
    tier: str
    tags: list[str]
    action_type: str
    rationale: str
    source: str
    author_type: str | None
    pinned: bool
    state: Literal["current", "pruned", "superseded", "trashed"]
    last_accessed_at: datetime | None
    access_count: int
    needs_review: bool
    review_reason: str
    # Set by the lists that have them.
    score: float | None = None
    passage: str | None = None
    reasons: list[str] | None = None
    predicted_next_access: datetime | None = None


def card(row: Sequence[Any], now: datetime) -> Card:
    """From a row that starts with FIELDS."""
    pk, uid, project, summary, timestamp, tags, action_type, rationale, source, author_type = row[:10]
    pinned, superseded_at, pruned_at, trashed_at, last_accessed_at, access_count, review_reason = row[10:17]
    timestamp, last_accessed_at = db.aware(timestamp), db.aware(last_accessed_at)
    if tally := accesses.unwritten.get(pk):
        last_accessed_at, access_count, pruned_at = tally.latest, access_count + tally.times, None
    return Card(
        pk=pk,
        id=uid,
        project=project,
        summary=summary,
        timestamp=timestamp,
        tier=decay.tier(decay.idle_hours(timestamp, last_accessed_at, now)),
        tags=from_json(tags),
        action_type=action_type,
        rationale=rationale,
        source=source,
        author_type=author_type or None,
        pinned=pinned,
        state="trashed" if trashed_at else "superseded" if superseded_at else "pruned" if pruned_at else "current",
        last_accessed_at=last_accessed_at,
        access_count=access_count,
        needs_review=bool(review_reason),
        review_reason=review_reason,
    )


def where(condition: str, parameters: Sequence[Any] = ()) -> list[Card]:
    now = timezone.now()
    return [card(row, now) for row in db.rows(f"SELECT {FIELDS} FROM {FROM} WHERE {condition}", parameters)]


def by_ids(context_ids: Iterable[int], as_of: datetime | None = None) -> list[Card]:
    """In the order given. With `as_of`, worded as each was then."""
    if not (ordered := list(context_ids)):
        return []
    found = {one.pk: one for one in where(*db.one_of("c.id", ordered))}
    if as_of:
        later = Version.objects.filter(context_id__in=found, replaced_at__gt=as_of).order_by("-replaced_at", "-id")
        for version in later:  # ends on the one that was in force
            one = found[version.context_id]
            one.summary, one.rationale, one.tags = version.summary, version.rationale, version.tags
            one.passage = version.summary
    return [found[context_id] for context_id in ordered if context_id in found]


def without_trashed_text(one: Card) -> Card:
    """A context in the trash keeps its place in a chain or graph, but no longer speaks."""
    if one.state == "trashed":
        one.summary, one.rationale, one.tags = "(in the trash)", "", []
    return one


def note_received(cards: Iterable[Card], text: str | None) -> None:
    """Count an access for each context that made it into the reply."""
    received = [one for one in cards if text is None or one.id in text or one.summary in text]
    accesses.note(one.pk for one in received)
    if any(one.state == "pruned" for one in received):
        accesses.flush()  # so that the very next load has it back
