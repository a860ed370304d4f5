"""The forms for signing in, joining, inviting, and setting a password."""

import time
from typing import Any

from django import forms
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm

from wakeiq.forms.base import Password, SecretForm
from wakeiq.models import Role
from wakeiq.pages.forms import ActionForm, Choice, SchemaForm, Text
from wakeiq.team import members

# In the session. For a short while after it, a member may set a password without knowing the old one.
LINK_USED_AT = "link_used_at"
_RESET_SECONDS = 15 * 60


class SignInForm(AuthenticationForm):
    template_name = SchemaForm.template_name
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "That name and password do not match."}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["username"].label = "Name"

    def clean_username(self) -> str:
        """Before the attempt is counted, so that another case gives no further tries."""
        typed = self.cleaned_data["username"]
        return members.stored_name(typed) or typed.casefold()


class JoinForm(SchemaForm):
    username = Text("Choose a name", autocomplete="username", autocapitalize="off", required=True)
    password = Password("Choose a password", is_new=True)


class InviteForm(SecretForm):
    action = "invite"

    role = Choice("Invite someone as", [Role.EDITOR.value, Role.VIEWER.value, Role.OWNER.value])

    def make_secret(self, form_key: str) -> str:
        return members.invite(self.caller, self.cleaned_data["role"], form_key)


class PasswordForm(ActionForm):
    action = "set_password"

    current = Password("Current password", is_new=False)
    password = Password("New password", is_new=True)

    def __init__(self, request: Any) -> None:
        super().__init__(request)
        came_by_link = time.time() - request.session.get(LINK_USED_AT, 0) < _RESET_SECONDS
        if came_by_link or not request.user.has_usable_password():
            del self.fields["current"]

    def clean_current(self) -> None:
        if not self.request.user.check_password(self.cleaned_data["current"]):
            raise forms.ValidationError("That is not your current password.")

    def save(self) -> str:
        members.set_password(self.request.user, self.cleaned_data["password"])
        update_session_auth_hash(self.request, self.request.user)
        self.request.session.pop(LINK_USED_AT, None)
        return "Your password is set."
