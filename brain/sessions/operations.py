"""Capture, list, read, share and erase sessions."""

from collections.abc import Iterable
from typing import Annotated, Any

from django.db.models import QuerySet
from pydantic import Field

from brain.sessions import capture, erasing, records, sharing, use
from brain.sessions.records import SessionEntry
from brain.sessions.schemas import SessionFacts, Turn
from contexts import cards
from contexts.cards import Card
from contexts.models import Context
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Count, End, Limit, Name, Start
from wakeiq.api.cursors import Cursor, cursor_at
from wakeiq.api.operations import Result, operation
from wakeiq.errors import Forbidden
from wakeiq.models import Role
from wakeiq.projects.operations import InProject, InRepository


class CaptureSession(SessionFacts, InRepository):
    turns: Annotated[list[Turn], Field(max_length=limits.CONTEXT_BATCH)] = Field(default_factory=list)


class Captured(Result):
    project: str
    added: int


@operation("POST /sessions/capture", effect="adds")
def capture_session(caller: Caller, args: CaptureSession) -> Captured:
    """Keep a stretch of a conversation, as the caller's own. A turn that is there already is not added again."""
    name = projects.for_repository(caller, args.project, args.repository).own_name
    outcome = capture.take(caller, name, args, args.turns)
    if outcome.session:
        use.note_from_work(caller, outcome.session, args.files_changed, outcome.added)
    return Captured(project=outcome.project, added=len(outcome.added))


class ListSessions(Arguments):
    project: Name | None = Field(None, description="Default: all")
    branch: Name | None = None
    since: Start | None = None
    until: End | None = None
    limit: Limit = 20
    cursor: Cursor | None = None


class Sessions(Result):
    sessions: list[SessionEntry]
    next_cursor: str | None


@operation("GET /sessions")
def list_sessions(caller: Caller, args: ListSessions) -> Sessions:
    """The caller's own sessions and those that are shared, the latest first."""
    narrowed = {
        "project": projects.find(caller, args.project) if args.project else None,
        "branch": args.branch,
        "ended_at__gte": args.since,
        "started_at__lte": args.until,
    }
    sessions = records.within(caller).filter(**{name: value for name, value in narrowed.items() if value})
    if args.cursor:
        ended_at, session_id = args.cursor
        sessions = sessions.filter(ended_at__lte=ended_at).exclude(ended_at=ended_at, id__gte=session_id)
    found = records.entries(caller, sessions.order_by("-ended_at", "-id")[: args.limit + 1])
    page = found[: args.limit]
    return Sessions(sessions=page, next_cursor=cursor_at(page[-1].ended_at, page[-1].pk) if found != page else None)


class OfSession(Arguments):
    session_id: Name = Field(description="Its id, or its label.")


class GetSession(OfSession):
    offset: Count = 0
    limit: Limit = 100


class Said(Card):
    content: str


class SessionDetail(SessionEntry, Result):
    total: int
    contexts: list[Said] = Field(description="Its turns and the notes that were saved in it, in order.")


def in_order_of_time(contexts: QuerySet[Context]) -> list[Any]:
    """The `timestamp`, `id` and `uid` of each of a session's contexts."""
    # Only the order by id keeps SQLite to the index of sessions. Else it walks the whole project by time.
    rows: Iterable[Any] = contexts.order_by("id").values_list("timestamp", "id", "uid", named=True)
    return sorted(rows)


@operation("GET /sessions/{session_id}")
def get_session(caller: Caller, args: GetSession) -> SessionDetail:
    """One session as a conversation."""
    session = records.find(caller, args.session_id)
    own = in_order_of_time(records.contexts_of(caller, session))
    wanted = [row.id for row in own[args.offset : args.offset + args.limit]]
    contents = dict(Context.objects.filter(id__in=wanted).values_list("id", "content"))
    return SessionDetail(
        **dict(records.entries(caller, records.within(caller).filter(id=session.id))[0]),
        total=len(own),
        contexts=[Said(**dict(card), content=contents[card.pk]) for card in cards.by_ids(wanted)],
    )


class ShareSessions(InProject):
    shared: bool = Field(True, description="false makes them private again.")

    def action(self, operation: str) -> str:
        return operation if self.shared else "make sessions private"


class Shared(Result):
    project: str
    shared: bool
    sessions: int


@operation("POST /sessions/share", effect="changes")
def share_sessions(caller: Caller, args: ShareSessions) -> Shared:
    """Let the workspace read the caller's sessions in a project, past and future."""
    if args.shared and not caller.can_destroy:  # what has been read cannot be taken back
        raise Forbidden(f"`{caller.name}` may not share conversations. Their owner can, in the dashboard.")
    project = projects.find(caller, args.project)
    count = sharing.share(project, caller.member_id, shared=args.shared)
    return Shared(project=project.name, shared=args.shared, sessions=count)


class EraseSession(OfSession):
    turns: Count | None = Field(None, description="Erase it only if it still has this many turns.")


class SessionErased(Result):
    erased: int


@operation("DELETE /sessions/{session_id}", effect="destroys")
def erase_session(caller: Caller, args: EraseSession) -> SessionErased:
    """Erase a session with its turns, for good: no import or hook brings it back. Notes saved in it stay."""
    session = records.find(caller, args.session_id)
    if session.member_id not in (None, caller.member_id) and caller.role != Role.OWNER:
        raise Forbidden("Only the member whose session it is, or an owner, can erase it.")
    return SessionErased(erased=erasing.erase(session, args.turns))
