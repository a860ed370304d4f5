"""Who is calling, and what they may reach. Every door goes through these functions."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils.module_loading import import_string

from wakeiq import queries
from wakeiq.accounts import throttle
from wakeiq.config import config
from wakeiq.errors import Forbidden
from wakeiq.models import Member, Project, Role

# With the `caller`, on every call that a token makes. Its receivers must not touch the database.
token_used = Signal()


@dataclass(frozen=True, slots=True)
class Caller:
    workspace_id: int
    member_id: int
    name: str
    zone: ZoneInfo
    can_write: bool
    # A signed-in owner, or the operator at the command line. Tokens never manage.
    can_manage: bool = False
    only_project_id: int | None = None
    role: str = Role.VIEWER  # the member's; a token of theirs may have fewer rights
    can_destroy: bool = False
    is_on_a_page: bool = False

    def require_write(self) -> None:
        if not self.can_write:
            raise Forbidden(f"`{self.name}` may only read. Use a token or account that may write.")

    def require_destroy(self) -> None:
        self.require_write()
        if not self.can_destroy:
            raise Forbidden(
                f"`{self.name}` may not erase, merge or delete. A person can do this in the dashboard, "
                "or with a token that may."
            )

    def require_manage(self) -> None:
        if not self.can_manage:
            raise Forbidden("Only an owner of the workspace can do this.")

    def require_owners_reach(self) -> None:
        self.require_whole_workspace()
        if self.role != Role.OWNER:
            raise Forbidden("Only an owner of the workspace, or an owner's token, can do this.")

    def require_whole_workspace(self) -> None:
        if self.only_project_id:
            raise Forbidden(f"`{self.name}` reaches one project only. Use a token for the whole workspace.")

    def projects(self) -> QuerySet[Project]:
        """Those to name and to list. One that holds nothing but others' private sessions is not even named."""
        with_own_sessions = Project.objects.filter(is_listed=False, sessions__member_id=self.member_id)
        known = Q(is_listed=True) | Q(id__in=with_own_sessions)
        return Project.objects.within(self).filter(known).order_by("name")


def digest(secret: str) -> str:
    # Secrets are long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def caller_for_member(member: Member) -> Caller:
    return Caller(
        member.workspace_id,
        member.id,
        member.user.get_username(),
        ZoneInfo(member.workspace.time_zone),
        can_write=member.role != Role.VIEWER,
        can_manage=member.role == Role.OWNER,
        role=member.role,
        can_destroy=member.role != Role.VIEWER,
    )


def caller_for_user(user: Any) -> Caller | None:
    member = Member.objects.select_related("workspace", "user").filter(user_id=user.pk, user__is_active=True).first()
    return replace(caller_for_member(member), is_on_a_page=True) if member else None


def caller_for_header(authorization: str, *, for_mcp: bool = False) -> Caller | None:
    """The caller behind an Authorization header. Never cached, so that revoking works at once."""
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return None
    secret = secret.strip()
    hashed = digest(secret)
    if token := queries.token_rights(hashed):
        caller = _caller_for_token(token)
    elif for_mcp and config.public_url:  # an OAuth token is issued for the MCP route alone
        caller = import_string("wakeiq.accounts.oauth.caller_for_token")(secret)
    else:
        return None
    if caller:
        throttle.count(hashed)
        token_used.send(Caller, caller=caller)
    return caller


def _caller_for_token(token: queries.TokenRights) -> Caller:
    can_write = not token.read_only and token.role != Role.VIEWER
    return Caller(
        token.workspace_id,
        token.member_id,
        token.name,
        ZoneInfo(token.time_zone),
        can_write,
        only_project_id=token.project_id,
        role=token.role,
        can_destroy=can_write and bool(token.can_destroy),
    )
