"""Who is in a workspace: invitations, roles and passwords."""

from datetime import timedelta

from django.contrib.auth import password_validation
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone

from wakeiq import projects
from wakeiq.accounts import audit, form_secrets
from wakeiq.accounts.access import Caller, digest
from wakeiq.errors import Conflict, NotFound, Refused
from wakeiq.models import FormerMember, Invitation, Member, Role, Workspace
from wakeiq.storage import db

INVITATION_LIFE = timedelta(days=7)


def of(caller: Caller) -> QuerySet[Member]:
    return Member.objects.filter(workspace_id=caller.workspace_id).select_related("user").order_by("user__username")


def create_workspace(name: str, owner_name: str) -> Member:
    with db.writing():
        return add(Workspace.objects.create(name=name), owner_name, Role.OWNER)


def add(workspace: Workspace, name: str, role: str, password: str | None = None) -> Member:
    """With no password the member signs in by `wakeiq login`."""
    user = User(username=name.strip(), is_staff=True)  # the admin has its own checks, by workspace and role
    user.set_password(password)
    _validate(user, password)
    with db.writing():
        db.lock_until_commit("member names", 0)
        if stored_name(user.username):
            why = f"The name `{user.username}` is taken."
            raise Conflict(why, fields={"username": why})
        user.save()
        member = Member.objects.create(user=user, workspace=workspace, role=_role(role))
        # A restore winds the database's counter back, and a former member's id still opens what they kept private.
        while FormerMember.objects.filter(id=member.id).exists():
            member.delete()
            member.save()
        return member


def stored_name(typed: str) -> str | None:
    """A name is the same in any case. It is folded here, since SQLite knows the case of ASCII only."""
    names = User.objects.values_list("username", flat=True)
    return next((name for name in names if name.casefold() == typed.casefold()), None)


def set_password(user: User, password: str) -> None:
    _validate(user, password)
    user.set_password(password)
    with db.writing():
        user.save(update_fields=["password"])


def invite(caller: Caller, role: str, form_key: str = "") -> str:
    """The secret of the invitation's link."""
    caller.require_manage()
    secret = form_secrets.secret_for(caller, form_key, "invitation", _role(role))
    with db.writing():
        if not form_secrets.is_repeat(secret, open_invitations()):
            expires_at = timezone.now() + INVITATION_LIFE
            Invitation.objects.create(by_id=caller.member_id, role=role, digest=digest(secret), expires_at=expires_at)
            audit.record(caller, "invite", role)
    return secret


def open_invitations() -> QuerySet[Invitation]:
    by_owners = Invitation.objects.filter(by__role=Role.OWNER, by__user__is_active=True)
    return by_owners.filter(expires_at__gt=timezone.now()).select_related("by__workspace", "by__user")


def invitations_of(caller: Caller) -> QuerySet[Invitation]:
    caller.require_manage()
    return open_invitations().filter(by__workspace_id=caller.workspace_id).order_by("id")


def withdraw(caller: Caller, invitation_id: int) -> None:
    with db.writing():
        if not invitations_of(caller).filter(id=invitation_id).delete()[0]:
            raise NotFound("That invitation has been used or withdrawn already, or has expired.")
        audit.record(caller, "withdraw invitation")


def invitation_for(secret: str) -> Invitation:
    if found := open_invitations().filter(digest=digest(secret)).first():
        return found
    raise NotFound("That invitation has been used, withdrawn, or has expired. Ask for a new one.")


def accept(secret: str, name: str, password: str) -> Member:
    invitation = invitation_for(secret)
    with db.writing():
        if not invitation.delete()[0]:
            invitation_for(secret)
        return add(invitation.by.workspace, name, invitation.role, password)


def change(caller: Caller, name: str, role: str | None) -> None:
    """With no role the member is removed, and their tokens and sessions end."""
    caller.require_manage()
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        if not (member := of(caller).filter(user__username=name).first()):
            raise NotFound(f"No member is named `{name}`.")
        other_owners = of(caller).filter(role=Role.OWNER, user__is_active=True).exclude(id=member.id)
        if role != Role.OWNER and not other_owners.exists():
            raise Refused("A workspace needs an owner. Make someone else one first.")
        audit.record(caller, f"make {role}" if role else "remove member", name)
        if role:
            of(caller).filter(id=member.id).update(role=_role(role))
        else:
            kept = {"workspace_id": member.workspace_id, "role": member.role, "lasting_ids": member.lasting_ids}
            FormerMember.objects.create(id=member.id, name=name, **kept)
            member.user.delete()


def resting(caller: Caller) -> QuerySet[FormerMember]:
    caller.require_manage()
    return FormerMember.resting().filter(workspace_id=caller.workspace_id).order_by("-removed_at")


def bring_back(caller: Caller, former_id: int) -> Member:
    """With what they kept private, but no token or password."""
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        if not (former := resting(caller).filter(id=former_id).first()):
            raise NotFound("That member has been brought back already, or was removed over 30 days ago.")
        newcomer = add(former.workspace, former.name, former.role)
        Member.objects.filter(id=newcomer.id).update(id=former.id, lasting_ids=former.lasting_ids)
        former.delete()
        audit.record(caller, "bring back member", former.name)
        return Member.objects.get(id=former_id)


def _role(role: str) -> str:
    if role not in Role.values:
        raise Refused(f"A role is one of {', '.join(Role.values)}.")
    return role


def _validate(user: User, password: str | None) -> None:
    try:
        user.clean_fields(exclude=["password"])
    except ValidationError as error:
        raise _refusal("username", error) from None
    try:
        if password is not None:
            password_validation.validate_password(password, user)
    except ValidationError as error:
        raise _refusal("password", error) from None


def _refusal(field: str, error: ValidationError) -> Refused:
    why = " ".join(error.messages)
    return Refused(why, fields={field: why})


def take_ids(member_id: int, lasting_ids: list[str]) -> bool:
    """From an export of theirs. False, and nothing is taken, if the first is someone else's here."""
    with db.writing():
        member = Member.objects.get(id=member_id)
        if set(lasting_ids) <= {*member.lasting_ids, str(member.id)}:
            return True
        others: list[Member | FormerMember] = [
            *member.workspace.members.exclude(id=member_id),
            *FormerMember.objects.filter(workspace=member.workspace),
        ]
        if any(lasting_ids[0] in other.lasting_ids for other in others):
            return False
        member.lasting_ids = list(dict.fromkeys([*member.lasting_ids, *lasting_ids]))
        member.save(update_fields=["lasting_ids"])
        return True
