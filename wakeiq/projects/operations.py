"""List, rename, merge and delete projects."""

from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Name
from wakeiq.api.operations import Record, Result, operation


class InProject(Arguments):
    project: Name


class Rename(InProject):
    name: Name


class Merge(InProject):
    into: Name


class ProjectEntry(Record):
    name: str
    aliases: list[str]


class ProjectList(Result):
    projects: list[ProjectEntry]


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
def resolve_project(caller: Caller, args: InProject) -> ProjectResult:
    """The name to use for a repository's `owner/repo`. It joins a project that was begun as plain `repo`."""
    return ProjectResult(project=projects.name_for_repository(caller, args.project))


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
    """Erase a project and everything in it."""
    caller.require_owners_reach()
    return ProjectResult(project=projects.delete(caller, args.project).name)
