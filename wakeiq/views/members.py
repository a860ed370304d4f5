"""/settings/members: people, invitations, one's own password, and who changed what."""

from django.http import HttpResponse
from django.urls import reverse

from wakeiq.accounts import members
from wakeiq.api.arguments import Arguments, Name
from wakeiq.forms.members import InviteForm, PasswordForm
from wakeiq.models import Change, Role
from wakeiq.pages.shell import Actions, PageRequest, page, paged, posted, submit


class OfMember(Arguments):
    name: Name


class NewRole(OfMember):
    role: Role


class OfInvitation(Arguments):
    id: int


def members_page(request: PageRequest) -> HttpResponse:
    caller = request.caller

    def draw(secret: str = "") -> HttpResponse:
        return page(
            request,
            "settings/members.html",
            members=members.of(caller),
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
        return f"Removed {name}."

    def withdraw() -> str:
        members.withdraw(caller, OfInvitation.parse(posted(request, "id")).id)
        return "That invitation is withdrawn."

    invite_form, password_form = InviteForm(request, draw=draw), PasswordForm(request)
    buttons: Actions = {"set_role": set_role, "remove": remove, "withdraw": withdraw}
    return submit(request, buttons, invite_form, password_form) or draw()
