"""Erase sessions, with whatever came from them."""

from collections import defaultdict
from typing import Any

from django.db.models import Count, QuerySet

from brain.lessons import evidence
from brain.models import Proposal, Session
from brain.sessions import identity, kept_notes
from contexts.lifecycle import erasing
from contexts.models import Context, ContextQuerySet
from timeline import corrections
from timeline.extraction.suites import FAILING
from wakeiq import projects
from wakeiq.api.replies import counted
from wakeiq.errors import Conflict
from wakeiq.models import FormerMember, Member, Project
from wakeiq.projects import erasures
from wakeiq.storage import db


def turns_of(session: Session) -> ContextQuerySet:
    """Those in the trash too."""
    return Context.objects.turns().in_session(session.project_id, session.label).filter(member=session.member_id)


def erase(session: Session, expected_turns: int | None = None) -> int:
    """With its turns, and any copy in another project. Notes saved in it stay. Returns how many turns went."""
    with db.writing():  # first, so that nothing is added to it meanwhile
        projects.lock_workspace(session.project.workspace_id)
        if expected_turns is not None and turns_of(session).count() != expected_turns:
            raise Conflict("Nothing was erased: the session has changed since it was shown. Read it again first.")
        identity.remember_session(session)
    copies = identity.same_sessions(session.project, session.member_id, session.label).select_related("project")
    counts = {copy.id: _erase_copy(copy) for copy in copies}
    erasures.scrub()
    return counts.get(session.id, 0)


def _erase_copy(session: Session) -> int:
    project = session.project
    count = erasing.erase(project, list(turns_of(session).values_list("id", flat=True)))
    # Format 2 gave the names of a session's failing tests to the timeline too.
    for entity in project.entities.filter(key=FAILING, observations__chat_id=session.label).distinct():
        corrections.delete(entity, project)
    with db.writing():
        if not project.deleted:
            projects.next_epoch(project)
        project.briefings.filter(session=session.label).update(task="")
        project.uses.filter(session=session.label).update(task="", task_vector=b"", embedded_with="")
        evidence.forget(session)
        Session.objects.filter(id=session.id).delete()
    return count


def private_things(workspace_id: int) -> dict[int, str]:
    """By member, in words: what would be erased some time after their removal."""
    private = {"private": True, "project__workspace_id": workspace_id}
    kinds: dict[str, QuerySet] = {
        "private session": Session.objects.filter(**private),
        "personal note": Context.objects.notes().filter(**private),
    }
    found = defaultdict(list)
    for noun, rows in kinds.items():
        for member_id, count in rows.values_list("member_id").annotate(Count("id")):
            found[member_id].append(counted(count, noun))
    return {member_id: " and ".join(counts) for member_id, counts in found.items()}


def erase_what_former_members_kept_private() -> None:
    """Once they can no longer be brought back."""
    kept = Member.objects.values("id").union(FormerMember.resting().values("id"))
    orphans = Context.objects.filter(private=True).exclude(member_id__in=kept)
    for project in Project.objects.filter(id__in=orphans.values("project_id")):
        erasing.erase(project, list(orphans.filter(project=project).values_list("id", flat=True)))
    for session in Session.objects.filter(private=True).exclude(member_id__in=kept).select_related("project"):
        _erase_copy(session)
    with db.writing():
        evidence.forget_all_but(kept)


def on_erasing(context_ids: list[int], **signal: Any) -> None:
    turns = Context.objects.turns().filter(id__in=context_ids)
    if found := list(turns.select_related("project").defer("content", "terms", "metadata")):
        identity.remember_turns(found[0].project.workspace_id, found)
        _erase_resting_copies([turn for turn in found if not turn.project.deleted and identity.is_an_id(turn.session)])
    nearby = Proposal.objects.filter(turn__session__in=turns.values("session"))
    cited = nearby.values_list("id", "turn_id", "other_turns")
    citing = [one for one, first, others in cited if not {first, *others}.isdisjoint(context_ids)]
    kept_notes.erase_with(Proposal.objects.filter(id__in=citing), but=context_ids)
    Proposal.objects.filter(id__in=citing).delete()


def _erase_resting_copies(turns: list[Context]) -> None:
    """A deleted project may hold the same turns, and may be brought back."""
    labels = {turn.session for turn in turns}
    for session in Session.objects.filter(label__in=labels, project__deleted=True).select_related("project"):
        own = [turn for turn in turns if (turn.session, turn.member_id) == (session.label, session.member_id)]
        if copies := list(turns_of(session).filter(import_digest__in={turn.import_digest for turn in own})):
            erasing.erase_in_transaction(session.project, copies)
