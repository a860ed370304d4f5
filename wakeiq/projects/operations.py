"""List, rename, merge, delete and restore projects."""

from datetime import datetime

from pydantic import Field

from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Name
from wakeiq.api.operations import Record, Result, operation
from wakeiq.errors import UnknownProject, nearest
from wakeiq.models import Project
from wakeiq.projects import deletion
from wakeiq.projects.repositories import Identity


class InProject(Arguments):
    project: Name


class InRepository(InProject):
    repository: Identity | None = Field(None, description="Without it, the name is all that counts.")


class Restore(InProject):
    id: int | None = Field(None, description="Which of several deleted projects of that name. The latest by default.")


class Rename(InProject):
    name: Name


class Merge(InProject):
    into: Name


class ProjectEntry(Record):
    name: str
    aliases: list[str]


class ProjectList(Result):
    projects: list[ProjectEntry]


class DeletedProject(Record):
    id: int
    name: str
    deleted_at: datetime
    rests_until: datetime


class DeletedProjects(Result):
    projects: list[DeletedProject]


class ProjectResult(Result):
    project: str


@operation("GET /projects")
def list_projects(caller: Caller, args: Arguments) -> ProjectList:
    """The projects within reach, with their earlier names."""
    entries = [
        ProjectEntry(
            name=project.name,
            aliases=sorted(name.key for name in project.names.all() if name.key != projects.key_of(project.name)),
        )
        for project in caller.projects().prefetch_related("names")
    ]
    return ProjectList(projects=entries)


@operation("POST /projects/resolve")
def resolve_project(caller: Caller, args: InRepository) -> ProjectResult:
    """The name to use for a repository, given its remote's whole path or else its folder's name."""
    match = projects.for_repository(caller, args.project, args.repository)
    return ProjectResult(project=match.name, notes=match.notes)


@operation("POST /projects/rename", effect="changes")
def rename_project(caller: Caller, args: Rename) -> ProjectResult:
    """Rename a project. The old name keeps working."""
    caller.require_whole_workspace()
    return ProjectResult(project=projects.rename(caller, args.project, args.name).name)


@operation("POST /projects/merge", effect="destroys")
def merge_projects(caller: Caller, args: Merge) -> ProjectResult:
    """Move everything into another project. The old name leads there; tokens limited to it are revoked."""
    caller.require_owners_reach()
    return ProjectResult(project=projects.merge(caller, args.project, args.into).name)


@operation("DELETE /projects", effect="destroys")
def delete_project(caller: Caller, args: InProject) -> ProjectResult:
    """Delete a project, named by its present name in full. It can be restored for 30 days, and is then erased."""
    caller.require_owners_reach()
    name = projects.delete(caller, args.project).name
    return ProjectResult(project=name, notes=[f"It can be brought back for {Project.REST.days} days."])


@operation("GET /projects/deleted")
def list_deleted_projects(caller: Caller, args: Arguments) -> DeletedProjects:
    """The deleted projects that can still be restored, the latest first."""
    return DeletedProjects(projects=[DeletedProject.model_validate(one) for one in deletion.resting(caller)])


@operation("POST /projects/restore", effect="changes")
def restore_project(caller: Caller, args: Restore) -> ProjectResult:
    """Bring back a deleted project, with everything in it and its tokens."""
    resting = deletion.resting(caller)
    for deleted in resting:
        if projects.key_of(deleted.name) == projects.key_of(args.project) and args.id in (None, deleted.id):
            name = projects.restore(caller, deleted.id).name
            notes = (
                []
                if name == deleted.name
                else [f"Another project has the name `{deleted.name}` now. You can merge them."]
            )
            return ProjectResult(project=name, notes=notes)
    hint = nearest(args.project, (deleted.name for deleted in resting))
    raise UnknownProject(f"No deleted project named `{args.project}` is left to bring back.{hint}")
