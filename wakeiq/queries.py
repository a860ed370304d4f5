"""This app's SQL: what every call runs to learn who is calling, and about which project."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from wakeiq.models import Project
from wakeiq.storage import db, hot_rows

if TYPE_CHECKING:
    from wakeiq.accounts.access import Caller


class TokenRights(NamedTuple):
    workspace_id: int
    member_id: int
    name: str
    time_zone: str
    role: str
    read_only: bool
    can_destroy: bool
    project_id: int | None


def token_rights(digest: str) -> TokenRights | None:
    """None too if the token's member is deactivated, or its project deleted."""
    found = db.rows(
        """SELECT w.id, m.id, t.name, w.time_zone, m.role, t.read_only, t.can_destroy, t.project_id
        FROM wakeiq_token t JOIN wakeiq_member m ON m.id = t.member_id JOIN auth_user u ON u.id = m.user_id
        JOIN wakeiq_workspace w ON w.id = m.workspace_id LEFT JOIN wakeiq_project p ON p.id = t.project_id
        WHERE t.digest = %s AND u.is_active AND (p.id IS NULL OR NOT p.deleted)""",
        [digest],
    )
    return TokenRights(*found[0]) if found else None


@lru_cache(maxsize=1024)
def reach(caller: "Caller") -> str:
    """The caller's reach as a condition on the table wakeiq_project, which must have no alias."""
    return db.condition(Project.objects.within(caller))


def project_named(caller: "Caller", key: str) -> Project | None:
    found = _projects_with_name(caller, "key = %s", [key])
    return found[0] if found else None


def projects_ending_in(caller: "Caller", key: str) -> list[Project]:
    """Those with a name such as `owner/key`."""
    return _projects_with_name(caller, "key LIKE '%%/%%' AND substr(key, length(key) - %s) = %s", [len(key), f"/{key}"])


def _projects_with_name(caller: "Caller", condition: str, parameters: Sequence[Any]) -> list[Project]:
    named = f"SELECT project_id FROM wakeiq_projectname WHERE workspace_id = %s AND {condition}"
    return hot_rows.select(Project, f"id IN ({named}) AND {reach(caller)}", [caller.workspace_id, *parameters])


def projects_by_id(project_ids: Iterable[int]) -> list[Project]:
    """For ids that a checked query gave. In id order, without the deleted ones."""
    among, parameters = db.one_of("id", project_ids)
    return hot_rows.select(Project, f"{among} AND NOT deleted ORDER BY id", parameters)


def raise_revision(project_id: int) -> tuple[int, int] | None:
    """The new revision and the epoch, or None if the project is deleted."""
    changed = db.rows(
        "UPDATE wakeiq_project SET revision = revision + 1 WHERE id = %s AND NOT deleted RETURNING revision, epoch",
        [project_id],
    )
    return changed[0] if changed else None


def project_key_of_checkout(member_id: int, folder: str, clone: str, first_commit: str, name: str) -> str | None:
    found = db.rows(
        """SELECT project_key FROM wakeiq_checkout
        WHERE member_id = %s AND folder = %s AND clone = %s AND first_commit = %s AND name = %s""",
        [member_id, folder, clone, first_commit, name],
    )
    return found[0][0] if found else None


def count_projects_and_revisions(workspace_id: int) -> tuple[int, int | None]:
    return db.rows("SELECT COUNT(*), SUM(revision) FROM wakeiq_project WHERE workspace_id = %s", [workspace_id])[0]
