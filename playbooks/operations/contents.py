"""Read and export playbooks."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import Count, Q
from pydantic import AliasChoices, Field

from playbooks import books, formats, skillbooks
from playbooks.matches import matching
from playbooks.models import Bullet, Playbook, Suggestion
from playbooks.schemas import InPlaybook
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Limit, Lowered, Name, Query
from wakeiq.api.arguments import Count as Offset
from wakeiq.api.operations import Record, Result, operation
from wakeiq.api.replies import Layout, counted, one_line
from wakeiq.errors import nearest

_MOST_MATCHES = 50


class BulletEntry(Record):
    id: str = Field(validation_alias=AliasChoices("uid", "id"))
    section: str
    content: str
    helpful_count: int
    harmful_count: int
    created_at: datetime
    last_used_at: datetime | None
    does_harm: bool = Field(description="It is no longer offered, and awaits review.")
    extra: dict[str, Any]

    def line(self) -> str:
        withheld = " (withheld: does harm)" if self.does_harm else ""
        votes = f"helpful={self.helpful_count} harmful={self.harmful_count}"
        return f"[{self.id}] {votes}{withheld} :: {one_line(self.content)}"


class SuggestionEntry(Record):
    id: int
    kind: str
    reason: str
    similarity: float
    bullet: BulletEntry
    earlier: BulletEntry


class Metadata(Record):
    created_at: datetime
    updated_at: datetime
    total_operations: int
    version: int


class Contents(Result):
    context_id: str
    bullets: list[BulletEntry]
    metadata: Metadata


def entries(bullets: list[Bullet]) -> list[BulletEntry]:
    return list(map(BulletEntry.model_validate, bullets))


def suggestion_entries(suggestions: list[Suggestion]) -> list[SuggestionEntry]:
    return list(map(SuggestionEntry.model_validate, suggestions))


def _live(playbook: Playbook) -> list[Bullet]:
    return list(playbook.bullets.live().order_by("id"))


def _contents(playbook: Playbook, bullets: list[Bullet]) -> Contents:
    return Contents(
        context_id=playbook.project.name, bullets=entries(bullets), metadata=Metadata.model_validate(playbook)
    )


class GetPlaybook(InPlaybook):
    section: Name = ""
    query: Query = ""


def _contents_text(result: Contents, layout: Layout) -> list[str]:
    blocks = [
        f"Playbook `{result.context_id}`, version {result.metadata.version}: {counted(len(result.bullets), 'bullet')}."
    ]
    for section, own in formats.by_section(result.bullets):
        first, *rest = (bullet.line() for bullet in own)
        blocks += [f"## {section}\n{first}", *rest]
    return blocks


@operation("GET /playbook", toolset="playbooks", text=_contents_text)
def ace_get_playbook(caller: Caller, args: GetPlaybook) -> Contents:
    """A playbook's bullets: all, one section, or those that match a query."""
    playbook = books.find(caller, args.context_id)
    bullets = (
        matching(playbook, args.query, _MOST_MATCHES * (20 if args.section else 1), "search")
        if args.query
        else _live(playbook)
    )
    wanted = [bullet for bullet in bullets if bullet.section.casefold() == args.section.casefold() or not args.section]
    result = _contents(playbook, wanted[:_MOST_MATCHES] if args.query else wanted)
    if bullets and not wanted:
        result.notes.append(
            f"Nothing is in the section `{args.section}`.{nearest(args.section, {one.section for one in bullets})}"
        )
    return result


class ExportPlaybook(InPlaybook):
    format: Annotated[Literal["json", "ace", "skillbook", "markdown"], Lowered] = "json"


class Export(Contents):
    format: str
    text: str


@operation("GET /playbook/export", toolset="playbooks", text=lambda result, layout: [result.text])
def ace_export_playbook(caller: Caller, args: ExportPlaybook) -> Export:
    """The playbook as a file's text. markdown suits AGENTS.md."""
    playbook = books.find(caller, args.context_id)
    contents = _contents(playbook, bullets := _live(playbook))
    match args.format:
        case "json":
            text = contents.model_dump_json(indent=2, exclude={"notes": True, "bullets": {"__all__": {"does_harm"}}})
        case "ace":
            text = formats.write_ace(bullets)
        case "skillbook":
            text = skillbooks.write(bullets)
        case "markdown":
            text = formats.write_markdown(contents.context_id, bullets)
    return Export(**dict(contents), format=args.format, text=text)


class Shelved(Metadata):
    context_id: str
    bullets: int


class Shelf(Result):
    playbooks: list[Shelved]


@operation("GET /playbooks")
def list_playbooks(caller: Caller, args: Arguments) -> Shelf:
    """The playbooks within reach."""
    found = Playbook.objects.within(caller).select_related("project").order_by("project__name")
    sized = found.annotate(size=Count("bullets", filter=Q(bullets__retired=False)))
    return Shelf(
        playbooks=[
            Shelved(**dict(Metadata.model_validate(one)), context_id=one.project.name, bullets=one.size)
            for one in sized
        ]
    )


class Paged(InPlaybook):
    limit: Limit = 20
    cursor: Offset = Field(0, description="`next_cursor` of the page before")


class Suggestions(Result):
    suggestions: list[SuggestionEntry]
    next_cursor: int | None


@operation("GET /playbook/suggestions")
def list_suggestions(caller: Caller, args: Paged) -> Suggestions:
    """Pairs of bullets that may repeat or contradict each other, oldest first."""
    found = Suggestion.objects.open_in(books.find(caller, args.context_id)).filter(id__gt=args.cursor)
    page = list(found.order_by("id")[: args.limit])
    return Suggestions(
        suggestions=suggestion_entries(page), next_cursor=page[-1].id if len(page) == args.limit else None
    )


class RevisionEntry(Record):
    number: int
    at: datetime
    author: str
    note: str
    undone: bool
    changes: dict[str, dict[str, list[Any]]] = Field(description="By bullet id and field: before, after.")


class Revisions(Result):
    revisions: list[RevisionEntry]
    next_cursor: int | None


@operation("GET /playbook/revisions")
def list_revisions(caller: Caller, args: Paged) -> Revisions:
    """Every change to a playbook, newest first."""
    found = books.find(caller, args.context_id).revisions.filter(number__lt=args.cursor or 2**62).order_by("-number")
    page = list(map(RevisionEntry.model_validate, found[: args.limit]))
    return Revisions(revisions=page, next_cursor=page[-1].number if len(page) == args.limit else None)
