"""Writers take turns, and count their changes so that every process can bring its indexes up to date."""

from collections.abc import Collection

from django.db.models import F

from wakeiq import live, queries
from wakeiq.errors import UnknownProject
from wakeiq.models import Project
from wakeiq.storage import db


def lock_workspace(workspace_id: int) -> None:
    """Inside a transaction, before reading what it will act on: writers in a workspace take turns, as on SQLite."""
    db.lock_until_commit("workspace", workspace_id)


def lock_by_ids(project_ids: Collection[int]) -> list[Project]:
    """Those of the projects that are still there once their workspaces are locked. A merge may just have taken one."""
    # Always in the same order, so that two writers cannot wait for each other.
    for workspace_id in sorted({project.workspace_id for project in queries.projects_by_id(project_ids)}):
        lock_workspace(workspace_id)
    return queries.projects_by_id(project_ids)


def next_revision(project: Project) -> int:
    """Count a change. The workspace stays locked until the commit, so revisions become visible in order."""
    lock_workspace(project.workspace_id)
    if not (raised := queries.raise_revision(project.id)):
        raise UnknownProject(f"The project `{project.name}` was just deleted.")
    project.revision, project.epoch = raised
    live.announce(project)
    return project.revision


def next_epoch(project: Project) -> None:
    """Tell every process that rows have gone, so that nothing of them stays in an index."""
    lock_workspace(project.workspace_id)
    Project.objects.filter(id=project.id).update(epoch=F("epoch") + 1)
    next_revision(project)
