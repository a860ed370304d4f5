"""Keep each session one thing when projects are merged, brought back or erased. All of it runs inside a transaction."""

from django.db.models import Exists, OuterRef, QuerySet

from brain.lessons import evidence
from brain.models import Session
from brain.sessions import identity, traces
from brain.sessions.erasing import turns_of
from contexts.models import Context
from wakeiq import limits, projects
from wakeiq.models import Project
from wakeiq.storage import db


def merge(source: Project, target: Project) -> None:
    """Before the contexts move. Every session and turn keeps its reach, and each member's choice holds for its part."""
    in_target = target.sessions.filter(member=OuterRef("member"), label=OuterRef("label"))
    for session in source.sessions.filter(Exists(in_target)):
        if identity.is_an_id(session.label):
            _fold(session, target.sessions.filter(member=session.member_id, label=session.label)[0])
        else:
            _relabel(session, f"{session.label} ({source.name})"[-limits.NAME_CHARS :])
    source.sessions.update(project=target, heard_with="")
    source.sharings.update(project=target)
    evidence.merge(source, target)


def rejoin(project: Project) -> None:
    """For one that is brought back. A session that has gone on in another project meanwhile stays there."""
    for session, going_on in _with_copies(project, Session.objects.filter(project__deleted=False)):
        if session.id:  # format 2 may have left it in several projects
            _fold(session, going_on)
    projects.next_epoch(project)


def spare_copies(project: Project) -> None:
    """Before a project is erased. Turns that another project has too must not be remembered as erased."""
    for session, going_on in _with_copies(project, Session.objects.all()):
        _drop_shared_turns(session, going_on)


def _with_copies(project: Project, among: QuerySet[Session]) -> list[tuple[Session, Session]]:
    elsewhere = among.exclude(project=project)
    has_copy = Exists(elsewhere.filter(member=OuterRef("member"), label=OuterRef("label")))
    return [
        (session, copy)
        for session in project.sessions.filter(has_copy)
        if identity.is_an_id(session.label)
        for copy in elsewhere.filter(member=session.member_id, label=session.label)
    ]


def _fold(session: Session, into: Session) -> None:
    _drop_shared_turns(session, into)
    projects.next_epoch(into.project)
    revision = into.project.revision
    moved = turns_of(session)
    if into.private:
        moved.update(private=True)
    moved.update(project=into.project, revision=revision, text_revision=revision)
    into.started_at, into.ended_at = min(into.started_at, session.started_at), max(into.ended_at, session.ended_at)
    into.heard_with = ""
    into.save()
    evidence.fold(session, into)
    traces.fold(session, into)
    session.delete()


def _drop_shared_turns(session: Session, other: Session) -> None:
    said_there = set(turns_of(other).values_list("import_digest", flat=True))
    said_here = turns_of(session).values_list("id", "import_digest")
    for batch in db.batches(turn_id for turn_id, digest in said_here if digest in said_there):
        Context.objects.filter(id__in=batch).only("id").delete()


def _relabel(session: Session, label: str) -> None:
    """Two sessions that were only named alike stay two."""
    own = session.project.contexts.filter(session=session.label)
    own.filter(member=session.member_id).update(session=label)
    session.project.tellings.filter(session=session.label, member=session.member_id).update(session=label)
    session.label = label
    session.save(update_fields=["label"])
