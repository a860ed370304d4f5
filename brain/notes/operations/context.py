"""Open one context, and change it."""

from datetime import datetime
from typing import Any

from django.utils import timezone
from pydantic import Field

from brain.indexing import follow_up
from brain.models import UseKind
from brain.notes.schemas import Premises
from brain.prediction import usage
from brain.recall import standing_notes
from brain.reviews import changes
from brain.reviews.queue import stated_verdicts
from contexts import cards, edits, lookup, replies
from contexts.cards import Card
from contexts.graph.later import LaterNotes
from contexts.models import Context, LinkKind, Origin
from contexts.operations.why import Reasoning, link_blocks, reasoning
from contexts.schemas import ContextChanges, OfContext
from contexts.search import Filters
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Count
from wakeiq.api.operations import Record, Result, operation
from wakeiq.api.replies import Block, Layout, clip, counted, one_line
from wakeiq.errors import NotFound, Refused
from wakeiq.seen import State, Told
from wakeiq.storage import db

_NOTICE_CHARS = 150
_TURNS_AROUND = 2
_TURN_CHARS = 600


class GetContext(OfContext):
    offset: Count = 0


class VersionEntry(Record):
    number: int
    summary: str
    replaced_at: datetime
    replaced_by: str


class PremiseEntry(Record):
    text: str
    stated: str
    status: str
    verdict: str
    inferred: bool
    entity_key: str
    seen_at: datetime | None


class UpdateContext(ContextChanges):
    assumes: Premises | None = None
    reviewed: bool | None = Field(None, description="true: it still stands, so clear needs_review")


class Detail(Reasoning):
    content: str
    offset: int
    content_length: int
    files: list[str]
    metadata: dict[str, Any]
    created_at: datetime
    saved_by: str
    enrichment: str = Field(description="By the LLM: pending, done, or failed with the cause.")
    enrichment_error: str = Field(exclude=True)
    premises: list[PremiseEntry]
    versions: list[VersionEntry]
    before: list[Card] = Field(description="For a turn: the turns just before it.")
    after: list[Card] = Field(description="For a turn: the turns just after it.")

    @property
    def seen(self) -> State:
        causes = [one for one in self.causes if one.kind == LinkKind.CAUSED_BY]
        return {
            "its text": self.content,
            "its reason": self.rationale,
            "its state": self.state if self.state != "pruned" else "current",  # opening it revives it
            "its pin": "pinned" if self.pinned else "not pinned",
            "its cause": Told(causes[0].id, causes[0].summary) if causes else "none",
        }


def _detail(caller: Caller, context: Context, offset: int = 0) -> Detail:
    if offset > len(context.content):
        raise Refused(f"`offset` is past the end: the content has {len(context.content)} characters.")
    versions = context.versions.order_by("id").values("summary", "replaced_at", "replaced_by")
    filters = Filters(caller.member_id)
    later_ids = LaterNotes(projects.by_ids([context.project_id])[0], [context.id], filters).of(context.id)
    before, after = _turns_around(caller, context)
    return Detail(
        **dict(reasoning(caller, context.id)) | {"later": cards.by_ids(later_ids)},
        before=before,
        after=after,
        **{name: getattr(context, name) for name in ("files", "metadata", "created_at", "saved_by")},
        enrichment=f"failed: {context.enrichment_error}" if context.enrichment_error else context.enrichment,
        enrichment_error=context.enrichment_error,
        content=context.content[offset:],
        offset=offset,
        premises=list(map(PremiseEntry.model_validate, context.premises.order_by("id"))),
        content_length=len(context.content),
        versions=[VersionEntry(number=number, **version) for number, version in enumerate(versions, 1)],
    )


def _turns_around(caller: Caller, context: Context) -> tuple[list[Card], list[Card]]:
    if context.origin != Origin.CAPTURED:
        return [], []
    turns = Context.objects.within(caller).current().turns().in_session(context.project_id, context.session)
    turns = turns.filter(member=context.member_id)
    before = cards.of(turns.filter(id__lt=context.id).order_by("-id")[:_TURNS_AROUND])[::-1]
    after = cards.of(turns.filter(id__gt=context.id).order_by("id")[:_TURNS_AROUND])
    texts = dict(turns.filter(id__in=[card.pk for card in before + after]).values_list("id", "content"))
    for card in before + after:
        card.passage = clip(one_line(texts.get(card.pk, card.summary)), _TURN_CHARS)
    return before, after


def _facts(result: Detail, layout: Layout) -> str:
    return replies.block(
        replies.heading(result, layout, f"`{result.project}`", result.action_type, f"from {result.source}"),
        *replies.beneath(result, layout, set()),
        *(f"REPLACED BY {newer.id}: {one_line(newer.summary)}" for newer in result.superseded_by[:3]),
        f"Summary: {one_line(result.summary)}" if result.summary[:40] not in one_line(result.content[:300]) else "",
        f"Rationale: {one_line(result.rationale)}" if result.rationale else "",
        *(one_line(f"Premise “{premise.stated}” {premise.verdict}.") for premise in result.premises),
        replies.tags(result),
        f"Files: {clip(one_line(', '.join(result.files)), limits.LINE_CHARS)}" if result.files else "",
        f"Enrichment {result.enrichment}" if result.enrichment_error else "",
        f"Edited {counted(len(result.versions), 'time')}." if result.versions else "",
    )


def _detail_text(result: Detail, layout: Layout) -> list[str]:
    facts = clip(_facts(result, layout), layout.budget // 3) if not result.offset else f"id: {result.id}, continued"
    start = result.content[: layout.budget]
    room = max(layout.less([facts]).budget - _NOTICE_CHARS - (len(replies.fenced(start)) - len(start)), 20)
    if len(result.content) > room:
        end = result.offset + room
        more = f"[{result.content_length - end} more characters. Call get_context again with offset={end}.]"
        return [facts, replies.fenced(result.content[:room]), more]
    blocks = [facts, replies.fenced(result.content)]
    links = link_blocks(result.model_copy(update={"superseded_by": result.superseded_by[3:]}), layout)
    for title, turns in (("Said just before", result.before), ("Said just after", result.after)):
        if turns:
            links.append("\n".join([f"{title}:", *(f"- {replies.recalled(turn, layout)}" for turn in turns)]))
    fits = layout.less([*blocks, *links]).budget >= 0
    return [*blocks, *(links if fits else ["[Links left out. reconstruct_reasoning has them.]"])]


def _count_opening(caller: Caller, args: GetContext, result: Detail, reply: Block | None) -> None:
    if not args.offset:
        cards.note_received(caller, [result])
        usage.note_implied(caller, UseKind.OPENED, [result.pk])


@operation("GET /contexts/{snapshot_id}", toolset="memory", text=_detail_text, delivered=_count_opening)
def get_context(caller: Caller, args: GetContext) -> Detail:
    """Read one context in full, with its links."""
    return _detail(caller, lookup.context(caller, args.snapshot_id), args.offset)


def _updated_text(result: Detail, layout: Layout) -> list[str]:
    return [
        f"Updated: {one_line(result.summary)}",
        _facts(result, layout),
        *link_blocks(result.model_copy(update={"inferred": []}), layout),
    ]


@operation("PATCH /contexts/{snapshot_id}", effect="changes", toolset="memory", text=_updated_text)
def update_context(caller: Caller, args: UpdateContext) -> Detail:
    """Correct, link, pin, review or trash a context. Earlier versions are kept. An empty list clears."""
    with db.writing():
        edit = stated_verdicts.edit(caller, args) if args.supersedes is not None else edits.apply(caller, args)
        context = edit.context
        Context.objects.filter(id=context.id).update(edited_at=timezone.now())
        notes = edit.notes + changes.after_editing(context, args.assumes)
        if args.reviewed is not None:
            stated_verdicts.review(caller, context, stands=args.reviewed)
    usage.note_implied(caller, UseKind.CITED, edit.cited)
    follow_up()
    detail = _detail(caller, context)
    detail.notes += notes
    if detail.pinned and (args.pinned or args.forget is False):
        detail.notes += standing_notes.after_pinning(caller, context.project)
    if args.content and args.summary is None and "summary" not in context.derived:
        detail.notes.append("The written summary was kept. If it no longer fits, give a new one or clear it.")
    return detail


class GetVersion(OfContext):
    number: Count


class VersionDetail(VersionEntry, Result):
    content: str
    rationale: str
    tags: list[str]


@operation("GET /contexts/{snapshot_id}/versions/{number}")
def get_context_version(caller: Caller, args: GetVersion) -> VersionDetail:
    """An earlier version in full. The first is number 1."""
    versions = lookup.context(caller, args.snapshot_id).versions.order_by("id")
    if not 1 <= args.number <= versions.count():
        raise NotFound(f"`{args.snapshot_id}` has {counted(versions.count(), 'earlier version')}.")
    fields = set(VersionDetail.model_fields) - {"number", "notes"}
    return VersionDetail(number=args.number, **versions.values(*fields)[args.number - 1])
