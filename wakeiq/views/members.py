"""/settings/members: people, invitations, one's own password, and who changed what."""

from typing import Any

from django.contrib.auth import update_session_auth_hash
from django.core.paginator import Paginator
from django.http import HttpResponse

from wakeiq.accounts import members
from wakeiq.errors import Refused
from wakeiq.models import Change, Role
from wakeiq.pages.shell import Actions, PageRequest, page, submit
from wakeiq.storage import db


def members_page(request: PageRequest) -> HttpResponse:
    caller, form = request.caller, request.POST
    invitations = members.open_invitations().filter(by__workspace_id=caller.workspace_id)

    def draw(**values: Any) -> HttpResponse:
        changes = Paginator(Change.objects.filter(workspace_id=caller.workspace_id).order_by("-id"), 20)
        shown = {"members": members.of(caller), "invitations": invitations, "roles": Role.values}
        return page(request, "settings/members.html", page=changes.get_page(request.GET.get("page")), **shown, **values)

    def change(role: str | None) -> str:
        members.change(caller, form.get("name", "").replace("\0", ""), role)
        return "Saved."

    def withdraw() -> str:
        caller.require_manage()
        with db.writing():
            invitations.delete()
        return "Withdrawn."

    def set_password() -> str:
        user: Any = request.user
        if user.has_usable_password() and not user.check_password(form.get("current", "")):
            raise Refused("That is not your current password.")
        members.set_password(user, form.get("password", ""))
        update_session_auth_hash(request, user)
        return "Your password is set."

    actions: Actions = {
        "invite": lambda: draw(invitation=members.invite(caller, form.get("role", ""))),
        "withdraw": withdraw,
        "set_role": lambda: change(form.get("role") or "?"),
        "remove": lambda: change(None),
        "set_password": set_password,
    }
    return submit(request, actions) or draw()
