"""/settings/members: people, invitations, one's own password, and who changed what."""

from django.apps import apps
from django.http import HttpResponse
from django.urls import reverse

from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Name
from wakeiq.forms.members import InviteForm, PasswordForm
from wakeiq.models import Change, Member, Project, Role
from wakeiq.pages.shell import Actions, Button, PageRequest, page, paged, posted, submit
from wakeiq.seen import State
from wakeiq.team import members


class OfMember(Arguments):
    name: Name


class NewRole(OfMember):
    role: Role


class OfRow(Arguments):
    id: int


def members_page(request: PageRequest) -> HttpResponse:
    caller = request.caller

    def draw(secret: str = "") -> HttpResponse:
        return page(
            request,
            "settings/members.html",
            members=_with_private_counts(caller),
            former_members=members.resting(caller) if caller.can_manage else (),
            roles=Role.values,
            invitations=members.invitations_of(caller) if caller.can_manage else (),
            new_invitation=secret and reverse("invitation", args=[secret]),
            invite_form=invite_form,
            password_form=password_form,
            page=paged(request, Change.objects.filter(workspace_id=caller.workspace_id).order_by("-id")),
        )

    def set_role() -> str:
        chosen = NewRole.parse(posted(request, "name", "role"))
        members.change(caller, chosen.name, chosen.role)
        return f"The role of {chosen.name} is {chosen.role}."

    def remove() -> str:
        name = OfMember.parse(posted(request, "name")).name
        members.change(caller, name, None)
        return f"Removed {name}. You can bring them back for {Project.REST.days} days."

    def bring_back() -> str:
        name = members.bring_back(caller, OfRow.parse(posted(request, "id")).id).user.username
        return f"{name} is a member again. `wakeiq login --user {name}` prints their sign-in link."

    def state() -> State:
        member = members.of(caller).filter(user__username=OfMember.parse(posted(request, "name")).name).first()
        return member.seen if member else {}

    def withdraw() -> str:
        members.withdraw(caller, OfRow.parse(posted(request, "id")).id)
        return "That invitation is withdrawn."

    invite_form, password_form = InviteForm(request, draw=draw), PasswordForm(request)
    buttons: Actions = {
        "set_role": Button(set_role, state),
        "remove": Button(remove, state),
        "bring_back": bring_back,
        "withdraw": withdraw,
    }
    return submit(request, buttons, invite_form, password_form) or draw()


def _with_private_counts(caller: Caller) -> list[tuple[Member, str]]:
    """For an owner, each with what would be erased after removing them."""
    found = list(members.of(caller))
    if not caller.can_manage or len(found) == 1:
        return [(member, "") for member in found]
    private = apps.get_app_config("brain").private_things(caller.workspace_id)  # type: ignore[attr-defined]
    return [(member, private.get(member.id, "")) for member in found]
