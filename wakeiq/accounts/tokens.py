"""Tokens and one-time sign-in links. Only their hashes are stored."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from wakeiq import projects
from wakeiq.accounts import audit, members
from wakeiq.accounts.access import Caller, digest
from wakeiq.api.arguments import Arguments, Name
from wakeiq.errors import Conflict, NotFound, nearest
from wakeiq.models import Member, Role, SignInLink, Token, Workspace
from wakeiq.storage import db

SIGN_IN_LIFE = timedelta(hours=1)


class NewToken(Arguments):
    name: Name
    read_only: bool = False
    project: Name | None = None


def create_workspace(name: str, owner_name: str) -> Member:
    with db.writing():
        return members.add(Workspace.objects.create(name=name), owner_name, Role.OWNER)


def tokens(caller: Caller) -> QuerySet[Token]:
    """An owner sees every token of the workspace, and other members their own."""
    found = Token.objects.filter(member__workspace_id=caller.workspace_id).select_related("project", "member__user")
    return (found if caller.can_manage else found.filter(member_id=caller.member_id)).order_by("name")


def create_token(caller: Caller, new: NewToken, *, replace: bool = False) -> str:
    secret = f"wiq_{secrets.token_hex(24)}"
    with db.writing():
        if replace:
            Token.objects.filter(member_id=caller.member_id, name=new.name).delete()
        if Token.objects.filter(member_id=caller.member_id, name=new.name).exists():
            raise Conflict(f"A token named `{new.name}` exists. Revoke it first, or choose another name.")
        project = projects.find_or_create(caller, new.project)[0] if new.project else None
        Token.objects.create(
            member_id=caller.member_id, name=new.name, digest=digest(secret), read_only=new.read_only, project=project
        )
        audit.record(caller, "create token", new.name)
    return secret


def revoke_token(caller: Caller, name: str, member_name: str = "") -> None:
    """The caller's own, or as an owner the named member's."""
    whose = {"member__user__username": member_name} if member_name else {"member_id": caller.member_id}
    with db.writing():
        if not tokens(caller).filter(name=name, **whose).delete()[0]:
            if other := tokens(caller).filter(name=name).first():
                raise NotFound(f"The token `{name}` is {other.member.user}'s. Add --user {other.member.user}.")
            raise NotFound(f"No token is named `{name}`.{nearest(name, (token.name for token in tokens(caller)))}")
        audit.record(caller, "revoke token", name)


def sign_in_path(user: User, life: timedelta = SIGN_IN_LIFE) -> str:
    secret = secrets.token_urlsafe(24)
    with db.writing():
        SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
        SignInLink.objects.create(user=user, digest=digest(secret), expires_at=timezone.now() + life)
    return f"/login/{secret}"


def redeem_sign_in(secret: str) -> User | None:
    with db.writing():
        link = SignInLink.objects.filter(digest=digest(secret), expires_at__gt=timezone.now()).first()
        return link.user if link and link.delete()[0] else None
