"""Fields and behaviour that several of these forms have."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpResponse

from wakeiq.accounts import form_secrets
from wakeiq.pages.forms import ActionForm, Hidden, Text


class Password(Text):
    def __init__(self, label: str, *, is_new: bool) -> None:
        super().__init__(
            label,
            widget=forms.PasswordInput,
            help_text="10 characters or more." if is_new else "",
            autocomplete="new-password" if is_new else "current-password",
        )
        self.required = True


class ProjectChoice(forms.ChoiceField):
    default_error_messages = {"invalid_choice": "No project is named “%(value)s” any more."}

    def __init__(self, label: str, *, blank: str = "choose one") -> None:
        super().__init__(label=label, required=False)
        self.blank = blank

    def offer(self, names: list[str]) -> None:
        self.choices = [("", self.blank), *((name, name) for name in names)]


class ProjectsForm(ActionForm):
    """Offers the projects in each of its `ProjectChoice` fields."""

    def __init__(self, request: Any, project_names: list[str], **options: Any) -> None:
        super().__init__(request, **options)
        for field in self.fields.values():
            if isinstance(field, ProjectChoice):
                field.offer(project_names)


class FormKey(Hidden):
    """Differs each time that the form is drawn."""

    def prepare_value(self, value: Any) -> str:
        return form_secrets.new_key()


class SecretForm(ActionForm):
    """Makes a secret, and draws the page with it at once: a redirect would have to store it."""

    form_key = FormKey()

    def __init__(self, *arguments: Any, draw: Callable[[str], HttpResponse], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._draw = draw

    def make_secret(self, form_key: str) -> str:
        raise NotImplementedError

    def save(self) -> HttpResponse:
        secret = self.make_secret(self.cleaned_data.pop("form_key"))
        self.is_bound = False  # empty again, for the next one
        return self._draw(secret)
