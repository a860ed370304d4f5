"""Share a member's sessions, take that back, and erase sessions."""

from typing import Any

from django.db.models import Q, QuerySet

from brain.models import Proposal, Session, Sharing
from brain.sessions import kept_notes
from brain.sessions.capture import ERASED_SESSION, erasure_key
from contexts.lifecycle import erasing
from contexts.models import Context
from wakeiq import projects
from wakeiq.errors import Conflict
from wakeiq.models import Member, Project
from wakeiq.storage import db, erasures


def share(project: Project, member_id: int, *, shared: bool) -> int:
    """Past and future ones alike, in one step. Returns how many sessions the member has in the project."""
    own = {"project": project, "member_id": member_id}
    with db.writing():
        revision = projects.next_revision(project)
        Sharing.objects.filter(**own).delete()
        if shared:
            Sharing.objects.create(**own)
        said = Context.objects.filter(kept_notes.FROM_A_CONVERSATION, **own)
        said.filter(private=shared).update(private=not shared, revision=revision)
        return Session.objects.filter(**own).update(private=not shared)


def turns_of(session: Session) -> QuerySet[Context]:
    """Those in the trash too."""
    whose = Q(member_id=session.member_id) if session.member_id else Q(member=None)
    return Context.objects.turns().in_session(session.project_id, session.label).filter(whose)


def erase(session: Session, expected_turns: int | None = None) -> int:
    """With its turns, and whatever came from them. Notes that were saved in it stay. Returns how many turns went."""
    project = session.project
    with db.writing():  # first, so that nothing is added to it meanwhile
        projects.next_revision(project)
        if expected_turns is not None and turns_of(session).count() != expected_turns:
            raise Conflict("Nothing was erased: the session has changed since it was shown. Read it again first.")
        erasures.remember_in(project, ERASED_SESSION, [erasure_key(session.member_id, session.label)])
    count = erasing.erase(project, list(turns_of(session).values_list("id", flat=True)))
    with db.writing():
        projects.next_epoch(project)
        project.briefings.filter(session=session.label).update(task="")
        project.uses.filter(session=session.label).update(task="", task_vector=b"", embedded_with="")
        Session.objects.filter(id=session.id).delete()
    erasures.scrub()
    return count


def erase_what_former_members_kept_private() -> None:
    """Nobody can reach it any more."""
    members = Member.objects.values("id")
    orphans = Context.objects.filter(private=True).exclude(member_id__in=members)
    for project in Project.objects.filter(id__in=orphans.values("project_id")):
        erasing.erase(project, list(orphans.filter(project=project).values_list("id", flat=True)))
    with db.writing():
        Session.objects.filter(private=True).exclude(member_id__in=members).delete()
        Sharing.objects.exclude(member_id__in=members).delete()


def on_erasing(context_ids: list[int], **signal: Any) -> None:
    labels = Context.objects.turns().filter(id__in=context_ids).values("session")
    nearby = Proposal.objects.filter(turn__session__in=labels).values_list("id", "turn_id", "other_turns")
    citing = [one for one, first, others in nearby if not {first, *others}.isdisjoint(context_ids)]
    kept_notes.erase_with(Proposal.objects.filter(id__in=citing), but=context_ids)
    Proposal.objects.filter(id__in=citing).delete()


def merge(source: Project, target: Project) -> None:
    """What was private stays so, and what was shared is shared only if the member shares in the target too."""
    sharers = target.sharings.values("member_id")
    source.sessions.exclude(member=None).exclude(member_id__in=sharers).update(private=True)
    source.sessions.update(project=target)
    target.contexts.filter(kept_notes.FROM_A_CONVERSATION).exclude(member=None).exclude(member_id__in=sharers).update(
        private=True
    )
