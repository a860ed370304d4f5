"""The short form of a context that lists show."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field, SkipValidation, field_serializer
from pydantic_core import from_json

from contexts import queries
from contexts.lifecycle import accesses, decay
from contexts.models import IMPORTS, Context, Cue, Origin, Version
from contexts.queries import CardRow
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.models import Project
from wakeiq.storage import db

State = Literal["current", "pruned", "superseded", "trashed"]


class Quote(NamedTuple):
    """A sentence or two of a text, and how likely it is to hold the answer."""

    worth: float  # a logarithm, up to a constant
    start: int
    end: int
    text: str
    fit: float = 0  # from 0 to 1: how well it covers the question, word by word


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
    state: State
    last_accessed_at: datetime | None
    access_count: int
    origin: str = Field(description="saved, imported, or captured: a turn of a conversation, said by `source`.")
    session: str
    cue: str = Field("", exclude=True)
    rewound: bool = Field(False, description="A turn that the person took back, with the work that it tells of.")
    needs_review: bool
    review_reason: str
    caveat: str
    # Set by the lists that have them.
    score: float | None = None
    passage: str | None = None
    reasons: list[str] | None = None
    predicted_next_access: datetime | None = None
    branch: str | None = Field(None, description="Of a turn that was said on a branch which may never be merged.")
    fate: str | None = Field(None, description='Of a turn whose work did not last, such as "not merged".')
    later: list["Card"] | None = Field(None, description="Later contexts on the same subject. They may outdate it.")
    asked: str | None = Field(None, description="Of an agent's turn that was found by the question which it answers.")
    correction: "Card | None" = Field(None, description="Of an agent's turn: the person's next words, if they object.")
    last_word: list["Card"] | None = Field(None, description="Of the best turn: late turns that may end its subject.")
    replaces: "Card | None" = Field(None, description="The superseded context whose words matched.")
    # For wording a reply.
    short_content: str | None = Field(None, exclude=True)  # None if it is longer than an excerpt
    quotes: SkipValidation[Sequence[Quote]] = Field((), exclude=True)

    @field_serializer("origin")
    def _every_import_alike(self, origin: str) -> str:
        return Origin.IMPORTED.value if origin in IMPORTS else origin

    @property
    def is_summary(self) -> bool:
        return self.cue == Cue.SUMMARY

    @property
    def is_turn(self) -> bool:
        return self.origin == Origin.CAPTURED

    @property
    def is_persons_turn(self) -> bool:
        return self.is_turn and self.author_type == "human"

    @property
    def is_agents_turn(self) -> bool:
        return self.is_turn and not self.is_persons_turn


def from_rows(rows: Sequence[CardRow], project_names: Mapping[int, str]) -> list[Card]:
    now, unwritten = timezone.now(), accesses.unwritten([row.id for row in rows])
    return [_card(row, project_names[row.project_id], unwritten.get(row.id), now) for row in rows]


def _card(row: CardRow, project: str, unwritten: accesses.Tally | None, now: datetime) -> Card:
    timestamp, last_accessed_at = db.aware(row.timestamp), db.aware(row.last_accessed_at)
    access_count = row.access_count
    if unwritten:
        last_accessed_at, access_count = unwritten.latest, access_count + unwritten.times
    return Card(
        pk=row.id,
        id=row.uid,
        project=project,
        summary=row.summary,
        timestamp=timestamp,
        tier=decay.tier(decay.idle_hours(timestamp, last_accessed_at, now)),
        tags=from_json(row.tags),
        action_type=row.action_type,
        rationale=row.rationale,
        source=row.source,
        author_type=row.author_type or None,
        pinned=row.pinned,
        state=_state(row, is_revived=unwritten is not None),
        last_accessed_at=last_accessed_at,
        access_count=access_count,
        origin=row.origin,
        session=row.session,
        cue=row.cue,
        rewound=row.rewound,
        caveat=row.caveat,
        short_content=row.short_content,
        needs_review=bool(row.review_reason),
        review_reason=row.review_reason,
    )


def _state(row: CardRow, *, is_revived: bool) -> State:
    if row.trashed_at:
        return "trashed"
    if row.superseded_at:
        return "superseded"
    return "pruned" if row.pruned_at and not is_revived else "current"


def within(caller: Caller, context_ids: Iterable[int]) -> list[Card]:
    """In the order given, for ids that were stored and may now be out of this caller's reach."""
    ordered = list(context_ids)
    # Without an order SQLite may walk the whole project.
    reached = set(Context.objects.within(caller).filter(id__in=ordered).order_by("id").values_list("id", flat=True))
    return by_ids(context_id for context_id in ordered if context_id in reached)


def of(contexts: QuerySet[Context]) -> list[Card]:
    return by_ids(contexts.values_list("id", flat=True))


def by_ids(context_ids: Iterable[int], as_of: datetime | None = None, among: Sequence[Project] = ()) -> list[Card]:
    """In the order given, for ids that a checked query gave. With `as_of`, worded as each was then.

    A caller that has their projects at hand saves a query by passing them as `among`.
    """
    if not (ordered := list(context_ids)):
        return []
    rows = queries.cards(ordered)
    names = {project.id: project.name for project in among or projects.by_ids({row.project_id for row in rows})}
    found = {one.pk: one for one in from_rows([row for row in rows if row.project_id in names], names)}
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


def note_received(caller: Caller, received: Sequence[Card]) -> None:
    """Count an access for each. A read-only caller leaves no trace."""
    if not caller.can_write:
        return
    accesses.note(one.pk for one in received)
    if any(one.state == "pruned" for one in received):
        accesses.hurry()  # so that the very next load has it back
