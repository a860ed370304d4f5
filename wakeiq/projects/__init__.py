"""Find, make, rename, merge and delete projects."""

import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import F

from wakeiq import live
from wakeiq.accounts.access import Caller
from wakeiq.errors import Conflict, Forbidden, NotFound, Refused, nearest
from wakeiq.models import Project, ProjectName, Token
from wakeiq.storage import db

_FIELDS = ["id", "workspace_id", "name", "revision", "epoch", "deleted"]


class UnknownProject(NotFound):
    pass


def key_of(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().casefold())


def find(caller: Caller, name: str) -> Project:
    if project := lookup(caller, name):
        return project
    hint = nearest(key_of(name), caller.projects().values_list("name", flat=True)[:2000])
    raise UnknownProject(f"No project is named `{name}`.{hint} A project starts with its first save.")


def find_or_create(caller: Caller, name: str) -> tuple[Project, bool]:
    """The project, and whether it is new. Call inside the transaction that writes to it."""
    lock_workspace(caller.workspace_id)
    if project := lookup(caller, name):
        return project, False
    return create(caller, name), True


def create(caller: Caller, name: str) -> Project:
    caller.require_write()
    if caller.only_project_id:
        raise Forbidden(f"`{caller.name}` reaches only the project `{caller.projects().get().name}`.")
    try:
        with transaction.atomic():
            project = Project.objects.create(workspace_id=caller.workspace_id, name=name.strip())
            _add_name(project, name)
    except IntegrityError:  # another process made it at the same moment
        return find(caller, name)
    return project


def name_for_repository(caller: Caller, name: str) -> str:
    """The project of `owner/repo`. A project that an agent began as plain `repo` is joined, by one repository only."""
    if project := lookup(caller, name):
        return project.name
    for bare in _by_key(caller, "= %s", key_of(name).rpartition("/")[2]):
        with db.writing():
            next_revision(bare)
            if not bare.names.filter(key__contains="/").exists():
                if caller.can_write and not caller.only_project_id:
                    _add_name(bare, name)
                return bare.name
    return name


def news(project: Project, is_new: bool) -> list[str]:
    """Said to the caller, so that a misspelt name does not split a project unnoticed."""
    return [f"`{project.name}` is a new project."] if is_new else []


def by_ids(project_ids: Iterable[int]) -> list[Project]:
    """For ids that a checked query gave. In id order, which is the order in which writers lock them."""
    query = f"SELECT {', '.join(_FIELDS)} FROM wakeiq_project WHERE id IN {db.numbers(project_ids)} AND NOT deleted"
    return [Project.from_db("default", _FIELDS, row) for row in db.rows(f"{query} ORDER BY id")]


def lock_workspace(workspace_id: int) -> None:
    """Inside a transaction, before reading what it will act on: writers in a workspace take turns, as on SQLite."""
    db.lock_until_commit("workspace", workspace_id)


def next_revision(project: Project) -> int:
    """Count a change. The workspace stays locked until the commit, so revisions become visible in order."""
    lock_workspace(project.workspace_id)
    changed = db.rows(
        "UPDATE wakeiq_project SET revision = revision + 1 WHERE id = %s AND NOT deleted RETURNING revision, epoch",
        [project.id],
    )
    if not changed:
        raise UnknownProject(f"The project `{project.name}` was just deleted.")
    project.revision, project.epoch = changed[0]
    live.announce(project)
    return project.revision


def next_epoch(project: Project) -> None:
    """Tell every process that rows have gone, so that nothing of them stays in an index."""
    Project.objects.filter(id=project.id).update(epoch=F("epoch") + 1)
    next_revision(project)


def rename(caller: Caller, name: str, new_name: str) -> Project:
    with db.writing():
        project = find(caller, name)
        holder = _by_key(caller, "= %s", key_of(new_name))
        if holder and holder[0].id != project.id:
            raise Conflict(f"`{new_name}` already names a project. Merge the two instead.")
        if not holder:
            _add_name(project, new_name)
        project.name = new_name.strip()
        project.save(update_fields=["name"])
        next_revision(project)
    return project


def merge(caller: Caller, name: str, into: str) -> Project:
    """Move everything into another project. Tokens limited to the old one end, since they would reach more."""
    with db.writing():
        source, target = find(caller, name), find(caller, into)
        if source.id == target.id:
            raise Refused(f"`{name}` and `{into}` are the same project.")
        next_revision(source)
        next_epoch(target)
        for move in _app_hooks("merge_project"):
            move(source, target)
        source.names.update(project=target)
        source.delete()
    return target


def delete(caller: Caller, name: str) -> Project:
    with db.writing():
        # Only a full name: a bare `api` must not take `acme/api` with it.
        found = _by_key(caller, "= %s", key_of(name))
        if not found:
            raise UnknownProject(f"To delete a project give its full name, `{find(caller, name).name}`.")
        project = found[0]
        next_epoch(project)
        project.names.all().delete()
        Token.objects.filter(project=project).delete()
        Project.objects.filter(id=project.id).update(deleted=True)
    purge_deleted()
    return project


def purge_deleted() -> None:
    for project in Project.objects.filter(deleted=True):
        for purge in _app_hooks("purge_project"):
            purge(project)
        with db.writing():
            project.delete()
        db.scrub()


def lookup(caller: Caller, name: str, *, whole_name: bool = False) -> Project | None:
    key = key_of(name)
    found = _by_key(caller, "= %s", key)
    if not found and "/" not in key and not whole_name:
        found = _by_key(caller, f"LIKE '%%/%%' AND substr(n.key, length(n.key) - {len(key)}) = %s", f"/{key}")
    if len(found) > 1:
        raise Refused(f"`{name}` could mean {' or '.join(f'`{project.name}`' for project in found)}. Name one.")
    return found[0] if found else None


def _by_key(caller: Caller, condition: str, value: str) -> list[Project]:
    found = db.rows(
        f"""SELECT DISTINCT p.{", p.".join(_FIELDS)} FROM wakeiq_projectname n
        JOIN wakeiq_project p ON p.id = n.project_id
        WHERE n.workspace_id = %s AND n.key {condition} AND {caller.reach_sql("p")}""",
        [caller.workspace_id, value],
    )
    return [Project.from_db("default", _FIELDS, row) for row in found]


def _add_name(project: Project, name: str) -> None:
    ProjectName.objects.create(workspace_id=project.workspace_id, project=project, key=key_of(name))


def _app_hooks(name: str) -> list[Callable[..., Any]]:
    """Each app moves and removes its own rows, through a method on its AppConfig."""
    return [getattr(app, name) for app in apps.get_app_configs() if hasattr(app, name)]
