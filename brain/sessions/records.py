"""Find sessions, and say what each was about from its turns."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import Field

from brain.models import Session
from brain.sessions import stories
from brain.sessions.stories import Story
from contexts.models import Context, Origin
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.errors import NotFound
from wakeiq.models import Project


class SessionEntry(Record):
    pk: int = Field(0, exclude=True)
    id: str
    label: str
    project: str
    member: str | None
    private: bool
    client: str
    branch: str
    is_headless: bool = Field(description="A program gave its prompts, and no person.")
    started_at: datetime
    ended_at: datetime
    title: str = Field(description="Its first real request.")
    outcome: str = Field(description="Its last real result, and its main commit. It may be empty.")
    files_read: list[str]
    files_changed: list[str]
    commits: list[dict[str, str]]
    failing_tests: list[str]
    fate: str = Field(description="merged, not_merged or reverted. Empty where git cannot tell.")
    fate_at: datetime | None
    files_gone: list[str] = Field(description="Those that it made, and that the default branch no longer has.")


def within(caller: Caller) -> QuerySet[Session]:
    """A label that notes share with a recorded session is that session."""
    recorded = Session.objects.within(caller).filter(project=OuterRef("project"), label=OuterRef("label"))
    return Session.objects.within(caller).filter(Q(member_id__isnull=False) | ~Exists(recorded.exclude(member=None)))


def find(caller: Caller, name: str) -> Session:
    """By its id, or by its label."""
    sessions = within(caller).select_related("project").order_by("-ended_at")
    if found := sessions.filter(uid=name).first() or sessions.filter(label=name).first():
        return found
    raise NotFound(f"No session has the id or label `{name}`.")


def contexts_of(caller: Caller, session: Session) -> QuerySet[Context]:
    """Its turns, and the notes that were saved in it."""
    labelled = Context.objects.within(caller).kept().in_session(session.project_id, session.label)
    return labelled.filter(~Q(origin=Origin.CAPTURED) | Q(member_id=session.member_id) | Q(member=None))


def entries(caller: Caller, sessions: QuerySet[Session]) -> list[SessionEntry]:
    """`sessions` may be sliced."""
    return list(map(entry, stories.of(caller, list(sessions.select_related("project", "member__user")))))


def record_labels(project: Project, contexts: Iterable[Context]) -> None:
    """Every label of a saved note leads to a session."""
    by_label = defaultdict(list)
    for context in contexts:
        if context.session and not context.private and (context.origin != Origin.CAPTURED or not context.member_id):
            by_label[context.session].append(context)
    known = {one.label: one for one in project.sessions.filter(label__in=by_label, member=None)} if by_label else {}
    for label, own in by_label.items():
        times = [context.timestamp for context in own]
        new = Session(project=project, label=label, client=own[0].source, started_at=times[0], ended_at=times[0])
        session = known.get(label, new)
        session.started_at, session.ended_at = min(session.started_at, *times), max(session.ended_at, *times)
        session.save()


def entry(story: Story) -> SessionEntry:
    session = story.session
    copied = (
        "label",
        "private",
        "client",
        "branch",
        "is_headless",
        "started_at",
        "ended_at",
        "commits",
        "failing_tests",
        "fate",
        "fate_at",
        "files_gone",
    )
    return SessionEntry(
        pk=session.id,
        id=session.uid,
        project=session.project.name,
        member=session.member.user.username if session.member else None,
        title=story.title,
        outcome=story.outcome,
        files_read=session.files_read,
        files_changed=session.files_changed,
        **{name: getattr(session, name) for name in copied},
    )
