"""Find, make and rename projects by name."""

import unicodedata

from wakeiq import queries
from wakeiq.accounts.access import Caller
from wakeiq.errors import Conflict, Forbidden, Refused, UnknownProject, nearest
from wakeiq.models import Project, ProjectName
from wakeiq.projects.revisions import lock_workspace, next_revision
from wakeiq.storage import db


def key_of(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().casefold())


def lookup(caller: Caller, name: str, *, whole_name: bool = False) -> Project | None:
    """By its name or an earlier one. Unless `whole_name`, a bare `repo` also means the one `owner/repo`."""
    key = key_of(name)
    project = queries.project_named(caller, key)
    if project or whole_name or "/" in key:
        return project
    found = queries.projects_ending_in(caller, key)
    if len(found) > 1:
        raise Refused(f"`{name}` could mean {' or '.join(f'`{project.name}`' for project in found)}. Name one.")
    return found[0] if found else None


def find(caller: Caller, name: str) -> Project:
    if project := lookup(caller, name):
        return project
    hint = nearest(key_of(name), caller.projects().values_list("name", flat=True)[:2000])
    raise UnknownProject(f"No project is named `{name}`.{hint} A project starts with its first save.")


def find_exactly(caller: Caller, name: str) -> Project:
    """For a change to a whole project. An old or short name may lead to one that the caller does not have in mind."""
    project = find(caller, name)
    if key_of(project.name) != key_of(name):
        raise UnknownProject(
            f"`{name}` is only an earlier or shorter name that leads to `{project.name}`, so nothing was changed. "
            "If you mean that whole project, give its present name in full."
        )
    return project


def find_or_create(caller: Caller, name: str, *, privately: bool = False) -> tuple[Project, bool]:
    """The project, and whether it is new. Call inside the transaction that writes to it."""
    lock_workspace(caller.workspace_id)
    project = lookup(caller, name)
    if not project:
        return create(caller, name, is_listed=not privately), True
    if not privately:
        show_to_all(project)
    return project, False


def create(caller: Caller, name: str, **fields: object) -> Project:
    caller.require_write()
    if caller.only_project_id:
        raise Forbidden(f"`{caller.name}` reaches only the project `{caller.projects().get().name}`.")
    with db.writing():
        lock_workspace(caller.workspace_id)
        if made_meanwhile := lookup(caller, name, whole_name=True):
            return made_meanwhile
        project = Project.objects.create(workspace_id=caller.workspace_id, name=name.strip(), **fields)
        add_name(project, name)
    return project


def show_to_all(project: Project) -> None:
    """Once it holds something that every member may read."""
    if not project.is_listed:
        project.is_listed = True
        project.save(update_fields=["is_listed"])


def parts(project: Project, name: str = "") -> set[str]:
    """The ids of the projects that were merged into this one, with its own; or those of them that a name meant."""
    by_key = dict(project.names.values_list("key", "part"))
    key = key_of(name)
    if key in by_key:
        return {by_key[key]}
    shortened = {part for whole, part in by_key.items() if whole.endswith(f"/{key}")}
    return shortened or {project.lasting_ids[0], *by_key.values()}


def news(project: Project, is_new: bool) -> list[str]:
    """Said to the caller, so that a misspelt name does not split a project unnoticed."""
    return [f"`{project.name}` is a new project."] if is_new else []


def rename(caller: Caller, name: str, new_name: str) -> Project:
    with db.writing():
        lock_workspace(caller.workspace_id)
        project = find_exactly(caller, name)
        require_free(caller, new_name, project)
        set_name(project, new_name)
        next_revision(project)
    return project


def other_holder(caller: Caller, name: str, project: Project) -> Project | None:
    """Another project that the name leads to, even as a short name."""
    named = queries.project_named(caller, key_of(name))
    holders = [named] if named or "/" in name else queries.projects_ending_in(caller, key_of(name))
    return next((holder for holder in holders if holder and holder.id != project.id), None)


def require_free(caller: Caller, name: str, project: Project) -> None:
    if holder := other_holder(caller, name, project):
        why = f"`{name}` already leads to the project `{holder.name}`. Choose another name, or merge the two."
        raise Conflict(why, fields={"name": why})


def set_name(project: Project, name: str) -> None:
    if not project.names.filter(key=key_of(name)).exists():
        add_name(project, name)
    project.name = name.strip()
    project.save(update_fields=["name"])


def add_name(project: Project, name: str, part: str = "") -> None:
    """A deleted project keeps its names only until another one wants them."""
    same_name = ProjectName.objects.filter(workspace_id=project.workspace_id, key=key_of(name))
    same_name.filter(project__deleted=True).delete()
    part = part or project.lasting_ids[0]
    ProjectName.objects.create(workspace_id=project.workspace_id, project=project, key=key_of(name), part=part)
