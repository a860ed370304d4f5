"""Who reads a member's sessions. Only that member's own choice changes it: no merge, import or restore does."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q

from brain.models import Session, Sharing
from brain.sessions import identity
from contexts.models import Context
from wakeiq import projects
from wakeiq.models import Project
from wakeiq.storage import db

# Among a member's own contexts: their turns and the proposals kept from those, which are shared as their sessions are.
_FROM_A_CONVERSATION = Q(everywhere=False)


def shared_parts(project: Project, member_id: int) -> set[str]:
    return set(Sharing.objects.filter(project=project, member_id=member_id).values_list("part", flat=True))


def is_shared(project: Project, member_id: int, name: str = "") -> bool:
    """Whether a new session is. With a `name`, one that comes under that name, which may be from before a merge."""
    shared = shared_parts(project, member_id)
    return bool(shared) and projects.parts(project, name) <= shared


def share(project: Project, member_id: int, *, shared: bool) -> int:
    """Past and future ones alike, in one step. Returns how many sessions the member has in the project."""
    with db.writing():
        count = _set_reach(project, member_id, shared=shared)
        _set_parts(project, member_id, projects.parts(project) if shared else ())
        if shared:
            projects.show_to_all(project)
        return count


def put_back(chosen: Iterable[tuple[int, str]]) -> None:
    """After a restore, as the members had last chosen. Each pair is a member's id and a part that they share."""
    wanted, in_backup, sharers = defaultdict(set), defaultdict(set), defaultdict(set)
    for member_id, part in chosen:
        wanted[member_id].add(part)
        sharers[part].add(member_id)
    for project_id, member_id, part in Sharing.objects.values_list("project_id", "member_id", "part"):
        in_backup[project_id, member_id].add(part)
        sharers[part].add(member_id)
    for project in Project.objects.all():
        parts = projects.parts(project)
        for member_id in {one for part in parts for one in sharers[part]}:
            if (now := wanted[member_id] & parts) != in_backup[project.id, member_id] & parts:
                with db.writing():
                    share(project, member_id, shared=now == parts)
                    _set_parts(project, member_id, now)


def keep_private(private: set[tuple[int, str]]) -> None:
    """After `put_back`. Each pair is a member's id and the label of a session that was private before the restore.

    It may have moved since the backup, and then its member's choice for its former project was not about it.
    """
    for session in Session.objects.filter(private=False).select_related("project"):
        if (session.member_id, session.label) in private and identity.is_an_id(session.label):
            with db.writing():
                _set_reach(session.project, session.member_id, shared=False, label=session.label)


def _set_reach(project: Project, member_id: int | None, *, shared: bool, label: str = "") -> int:
    """Of the member's sessions there, or of the one with that label. Returns how many those are."""
    revision = projects.next_revision(project) if not project.deleted else project.revision
    own = {"project": project, "member_id": member_id}
    said, sessions = Context.objects.filter(_FROM_A_CONVERSATION, **own), Session.objects.filter(**own)
    if label:
        said, sessions = said.filter(session=label), sessions.filter(label=label)
    said.filter(private=shared).update(private=not shared, revision=revision)
    return sessions.update(private=not shared)


def _set_parts(project: Project, member_id: int, parts: Iterable[str]) -> None:
    Sharing.objects.filter(project=project, member_id=member_id).delete()
    Sharing.objects.bulk_create(Sharing(project=project, member_id=member_id, part=part) for part in parts)
