"""Tokens for agents and programs. Only their hashes are stored."""

from django.db.models import QuerySet

from wakeiq import projects
from wakeiq.accounts import audit, form_secrets
from wakeiq.accounts.access import Caller, digest
from wakeiq.api.arguments import Arguments, Name
from wakeiq.errors import Conflict, NotFound, nearest, with_hint
from wakeiq.models import Token
from wakeiq.storage import db


class NewToken(Arguments):
    name: Name
    read_only: bool = False
    can_destroy: bool = True
    project: Name | None = None


def tokens(caller: Caller) -> QuerySet[Token]:
    """An owner sees every token of the workspace, and other members their own."""
    found = Token.objects.filter(member__workspace_id=caller.workspace_id).select_related("project", "member__user")
    return (found if caller.can_manage else found.filter(member_id=caller.member_id)).order_by("name")


def create_token(caller: Caller, new: NewToken, *, replace: bool = False, form_key: str = "") -> str:
    secret = f"wiq_{form_secrets.secret_for(caller, form_key, 'token', new.model_dump())}"
    same_name = Token.objects.filter(member_id=caller.member_id, name=new.name)
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        if form_key and form_secrets.is_repeat(secret, same_name):
            return secret
        if replace:
            same_name.delete()
        if same_name.exists():
            why = f"A token named `{new.name}` exists. Revoke it first, or choose another name."
            raise Conflict(why, fields={"name": why})
        Token.objects.create(
            member_id=caller.member_id,
            name=new.name,
            digest=digest(secret),
            read_only=new.read_only or not caller.can_write,
            can_destroy=new.can_destroy,
            project=projects.find_or_create(caller, new.project)[0] if new.project else None,
        )
        audit.record(caller, "create token", new.name)
    return secret


def keep_token(caller: Caller, new: NewToken, secret: str) -> bool:
    """Whether the secret is that of a token of this name. It gains no right, but loses that to destroy if asked."""
    kept = tokens(caller).filter(name=new.name, digest=digest(secret))
    if not new.can_destroy:
        with db.writing():
            kept.update(can_destroy=False)
    return kept.exists()


def revoke_token(caller: Caller, name: str, member_name: str = "") -> None:
    """The caller's own, or as an owner the named member's."""
    whose = {"member__user__username": member_name} if member_name else {"member_id": caller.member_id}
    with db.writing():
        if not tokens(caller).filter(name=name, **whose).delete()[0]:
            if other := tokens(caller).filter(name=name).first():
                raise NotFound(
                    with_hint(f"The token `{name}` is {other.member.user}'s.", f"Add --user {other.member.user}.")
                )
            raise NotFound(f"No token is named `{name}`.{nearest(name, (token.name for token in tokens(caller)))}")
        audit.record(caller, "revoke token", name)
