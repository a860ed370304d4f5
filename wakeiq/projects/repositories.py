"""Which project a repository or folder uses. Names collide and change, so each working copy is remembered."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from django.db.models import Q, QuerySet
from pydantic import Field

from wakeiq import limits, queries
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments
from wakeiq.errors import Unavailable
from wakeiq.models import Checkout, Project, ProjectName
from wakeiq.projects import names
from wakeiq.projects.revisions import lock_workspace
from wakeiq.storage import db
from wakeiq_client.shared import Repository, remote_path

Hash = Annotated[str, Field(pattern="^[0-9a-f]{0,64}$")]
_HOW_TO_JOIN = "If they are one, the user can put that name in the git setting `wakeiq.project`, or merge the two."


class Identity(Arguments):
    """What a client knows of a working copy, beside its name."""

    has_remote: bool = Field(False, description="The name is the remote's path rather than the folder's name.")
    first_commit: Hash = Field("", description="Empty in a shallow clone. Forks share it.")
    clone: Hash = Field("", description="Stays the same when the folder or its remote moves. Empty outside git.")
    folder: Hash = Field("", description="A hash of the folder's path.")
    is_gone: bool = Field(False, description="The folder is no longer there, so its path is all that is known.")


@dataclass(frozen=True)
class Match:
    """The name to use. The project need not exist yet."""

    name: str
    # The name by which the repository leads there. After a merge, it tells which of the two the repository was.
    own_name: str
    notes: list[str] = field(default_factory=list)


def for_folder(caller: Caller, folder: str | Path, *, remote_url: str = "", remember: bool = True) -> Match:
    """For a folder on this machine. `remote_url` stands in for git if the folder is gone."""
    known = Repository(str(folder)).identity()
    identity = Identity.parse(known["repository"]) if known["repository"] else None
    if identity and identity.is_gone and (path := remote_path(remote_url)):
        return for_repository(caller, path, None, remember=remember)
    return for_repository(caller, known["project"], identity, remember=remember)


def for_repository(caller: Caller, name: str, identity: Identity | None, *, remember: bool = True) -> Match:
    """`name` is the remote's whole path, or else the folder's name. With no identity, the name is all that counts."""
    here = _checkout(caller, name, identity or Identity(has_remote="/" in name))
    known_key = here.folder and queries.project_key_of_checkout(
        caller.member_id, here.folder, here.clone, here.first_commit, here.name
    )
    if known_key and (project := queries.project_named(caller, known_key)):
        return Match(project.name, known_key)
    if not identity and (project := queries.project_named(caller, here.name)):
        return Match(project.name, name)
    if not here.has_remote and (not identity or identity.is_gone):
        return _by_name_alone(caller, name, here)

    chosen = _choose(caller, name, here)
    if remember and caller.can_write and _is_news(caller, here, chosen, known_key):
        # A briefing is worth more than this record, which the next call can make.
        with suppress(Unavailable), db.explained_errors(), db.writing():
            lock_workspace(caller.workspace_id)
            chosen = _choose(caller, name, here)
            _remember(caller, here, chosen)
    project = names.lookup(caller, chosen, whole_name=True)
    return Match(project.name if project else chosen, chosen, _notes(caller, here, project))


def _checkout(caller: Caller, name: str, identity: Identity) -> Checkout:
    return Checkout(
        workspace_id=caller.workspace_id,
        member_id=caller.member_id,
        name=names.key_of(name),
        **identity.model_dump(exclude={"is_gone"}),
    )


def _by_name_alone(caller: Caller, name: str, here: Checkout) -> Match:
    for earlier in _relatives(caller, here):
        if _is_same_folder(earlier, here) and (project := queries.project_named(caller, earlier.project_key)):
            return Match(project.name, earlier.project_key)
    project = names.lookup(caller, name)
    return Match(project.name if project else name, name)


def _choose(caller: Caller, name: str, here: Checkout) -> str:
    """One of the names of the project to use."""
    is_whole_path = "/" in here.name
    relatives = _relatives(caller, here)
    if is_whole_path and queries.project_named(caller, here.name):
        return _distinct_name(name, here) if _is_a_stranger(here, relatives) else name
    own = [earlier for earlier in relatives if _is_same_repository(earlier, here, relatives)]
    for key in [*(earlier.project_key for earlier in own), names.key_of(_distinct_name(name, here))]:
        if queries.project_named(caller, key):
            return key
    if not is_whole_path:
        return name if _is_unclaimed(caller, here.name, own) else _distinct_name(name, here)
    for key in _short_names(here.name):
        if queries.project_named(caller, key) and _is_unclaimed(caller, key, own):
            return key
    return name


def _checkouts(caller: Caller) -> QuerySet[Checkout]:
    found = Checkout.objects.filter(workspace_id=caller.workspace_id)
    if caller.only_project_id:
        return found.filter(project_key__in=ProjectName.objects.within(caller).values("key"))
    return found


def _relatives(caller: Caller, here: Checkout) -> list[Checkout]:
    """Those that have anything in common with it, the latest first."""
    in_common = Q(name=here.name)
    for mark in ("clone", "folder", "first_commit"):
        if getattr(here, mark):
            in_common |= Q(**{mark: getattr(here, mark)})
    return list(_checkouts(caller).filter(in_common).order_by("-id"))


def _is_a_stranger(here: Checkout, relatives: list[Checkout]) -> bool:
    """Two hosts may each have an `acme/api`. Their first commits tell them apart."""
    holders = [
        earlier
        for earlier in relatives
        if earlier.name == here.name and earlier.project_key != names.key_of(_distinct_name(earlier.name, earlier))
    ]
    if any(here.clone and earlier.clone == here.clone for earlier in holders):  # its history may have been rewritten
        return False
    first_commits = {earlier.first_commit for earlier in holders} - {""}
    return bool(here.first_commit and first_commits) and here.first_commit not in first_commits


def _is_same_repository(earlier: Checkout, here: Checkout, relatives: list[Checkout]) -> bool:
    if (here.clone and earlier.clone == here.clone) or _is_same_folder(earlier, here):
        return True
    if here.has_remote and earlier.has_remote and earlier.name == here.name:
        return True
    if not here.first_commit or earlier.first_commit != here.first_commit:
        return False
    # Forks, and projects begun from one template, share a first commit. So the names must agree too.
    remotes = [one.name for one in relatives if one.has_remote and one.project_key == earlier.project_key]
    is_fork = here.has_remote and remotes and not any(_names_agree(remote, here.name) for remote in remotes)
    return _names_agree(earlier.name, here.name) and not is_fork


def _is_same_folder(earlier: Checkout, here: Checkout) -> bool:
    """It may have become a repository since, or stopped being one. Another repository in its place is not the same."""
    if earlier.folder != here.folder or earlier.member_id != here.member_id:
        return False
    has_other_history = earlier.first_commit and here.first_commit and earlier.first_commit != here.first_commit
    return not here.clone or not (earlier.has_remote or has_other_history)


def _names_agree(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")


def _short_names(key: str) -> list[str]:
    """What a project for `a/b/c` may have been begun as: `b/c`, or `c`."""
    parts = key.split("/")
    return ["/".join(parts[-length:]) for length in (2, 1) if length < len(parts)]


def _is_unclaimed(caller: Caller, key: str, own: list[Checkout]) -> bool:
    """A short name serves one repository only."""
    if _checkouts(caller).filter(project_key=key).exclude(id__in=[earlier.id for earlier in own]).exists():
        return False
    with_longer_name = queries.projects_ending_in(caller, key)
    project = queries.project_named(caller, key)
    return project not in with_longer_name if project else not with_longer_name


def _distinct_name(name: str, here: Checkout) -> str:
    mark = here.first_commit or here.clone or here.folder or hashlib.sha256(here.name.encode()).hexdigest()
    return f"{name[: limits.NAME_CHARS - 7]}-{mark[:6]}"


def _is_news(caller: Caller, here: Checkout, chosen: str, known_key: str | None) -> bool:
    key = names.key_of(chosen)
    if caller.only_project_id:
        return bool(here.folder and queries.project_named(caller, key))
    return key != (known_key if here.folder else here.name)


def _remember(caller: Caller, here: Checkout, chosen: str) -> None:
    key = names.key_of(chosen)
    if here.folder:
        marks = {mark: getattr(here, mark) for mark in ("member_id", "folder", "clone", "first_commit", "name")}
        values = {"workspace_id": here.workspace_id, "has_remote": here.has_remote, "project_key": key}
        Checkout.objects.update_or_create(values, **marks)
    # The remote's path becomes one of the project's names, so that other clones and agents find it too.
    may_name = "/" in here.name and not caller.only_project_id and not queries.project_named(caller, here.name)
    if may_name and (project := queries.project_named(caller, key)):
        names.add_name(project, here.name, min(names.parts(project, key)))


def _notes(caller: Caller, here: Checkout, project: Project | None) -> list[str]:
    """Where the memory may be, if this is a move that could not be told from a fork or a namesake."""
    leads: list[tuple[str, str]] = []
    for earlier in _relatives(caller, here):
        if here.clone and earlier.clone == here.clone:
            leads.append((earlier.project_key, "This working copy used to have"))
        elif not project and here.first_commit and earlier.first_commit == here.first_commit:
            leads.append((earlier.project_key, "A repository with the same first commit has"))
    if not project:
        leads += [(key, "Another repository of this name has") for key in (here.name, *_short_names(here.name))]
    for key, who_has in leads:
        if (other := queries.project_named(caller, key)) and other != project:
            return [f"{who_has} the project `{other.name}`. {_HOW_TO_JOIN}"]
    return []
