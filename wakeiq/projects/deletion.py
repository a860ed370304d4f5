"""A deleted project rests out of everyone's reach. It can be brought back until it is erased."""

from itertools import count

from django.db.models import Max, QuerySet
from django.utils import timezone

from wakeiq import app_hooks, limits
from wakeiq.accounts import audit
from wakeiq.accounts.access import Caller
from wakeiq.errors import UnknownProject
from wakeiq.models import Erasure, Project
from wakeiq.projects import erasures, names
from wakeiq.projects.revisions import lock_workspace, next_epoch
from wakeiq.storage import db

ERASED_PROJECT = "project"


def delete(caller: Caller, name: str) -> Project:
    with db.writing():
        lock_workspace(caller.workspace_id)
        project = names.find_exactly(caller, name)
        next_epoch(project)
        project.deleted, project.deleted_at = True, timezone.now()
        project.save(update_fields=["deleted", "deleted_at"])
        app_hooks.call("settle_project", project)
    return project


def resting(caller: Caller) -> QuerySet[Project]:
    """The latest first."""
    caller.require_owners_reach()
    return Project.objects.filter(workspace_id=caller.workspace_id).exclude(deleted_at=None).order_by("-deleted_at")


def restore(caller: Caller, project_id: int) -> Project:
    """If another project has taken its name meanwhile, it comes back as `NAME-restored`."""
    with db.writing():
        project = _lock_resting(caller, project_id)
        if not project.names.filter(key=names.key_of(project.name)).exists():
            names.set_name(project, _free_name(caller, project))
        project.deleted, project.deleted_at = False, None
        project.save(update_fields=["deleted", "deleted_at"])
        next_epoch(project)
        app_hooks.call("settle_project", project)
    return project


def erase(caller: Caller, project_id: int) -> Project:
    """Erase a deleted project now."""
    caller.require_manage()
    with db.writing():
        project = _lock_resting(caller, project_id)
        Project.objects.filter(id=project.id).update(deleted_at=None)
        audit.record(caller, "erase project", project.name)
    _purge(project)
    return project


def erase_again(project: Project) -> None:
    """One that a backup has brought back."""
    with db.writing():
        Project.objects.filter(id=project.id).update(deleted=True, deleted_at=None)
        project.deleted = True
        app_hooks.call("settle_project", project)
    known = Erasure.objects.aggregate(last=Max("id"))["last"]
    _purge(project)
    # What was erased with it is remembered already. The rest had gone on elsewhere, and a later backup may have it.
    with db.writing():
        Erasure.objects.filter(workspace_id=project.workspace_id, id__gt=known).delete()


def purge_deleted() -> None:
    """Erase the projects that have rested long enough, and finish any whose erasing was cut short."""
    with db.writing():
        Project.objects.filter(deleted_at__lte=timezone.now() - Project.REST).update(deleted_at=None)
    for project in Project.objects.filter(deleted=True, deleted_at=None):
        _purge(project)


def _lock_resting(caller: Caller, project_id: int) -> Project:
    lock_workspace(caller.workspace_id)
    # The row too, against `purge_deleted`, which spans workspaces.
    if project := resting(caller).select_for_update().filter(id=project_id).first():
        return project
    raise UnknownProject("That project has been brought back or erased already.")


def _free_name(caller: Caller, project: Project) -> str:
    name, numbers = project.name, count(1)
    while names.other_holder(caller, name, project):
        number = next(numbers)
        ending = "-restored" if number == 1 else f"-restored-{number}"
        name = project.name[: limits.NAME_CHARS - len(ending)] + ending
    return name


def _purge(project: Project) -> None:
    with db.writing():
        lock_workspace(project.workspace_id)
        app_hooks.call("before_purging", project)
    app_hooks.call("purge_project", project)
    with db.writing():
        lock_workspace(project.workspace_id)
        # A copy that an import made while it rested has its ids too, and goes on.
        others = Project.objects.filter(workspace_id=project.workspace_id).exclude(id=project.id)
        going_on = {one for other in others for one in other.lasting_ids}
        erasures.remember(project.workspace_id, ERASED_PROJECT, set(project.lasting_ids) - going_on)
        Project.objects.filter(id=project.id).delete()
    erasures.scrub()
