"""The base of every form. A form gathers what was typed; the rules stay in the operation's schema."""

import json
from collections.abc import Iterable
from typing import Any, ClassVar

from django import forms
from django.http import HttpResponse

from wakeiq.api import edit_guard
from wakeiq.api.arguments import Arguments
from wakeiq.errors import Conflict, Refused
from wakeiq.pages.wording import for_people


class Text(forms.CharField):
    """Other named arguments become attributes of the input, as in `placeholder="db, ci"`."""

    def __init__(self, label: str, *, widget: Any = forms.TextInput, help_text: str = "", **attributes: Any) -> None:
        super().__init__(label=label, help_text=help_text, required=False, strip=False, widget=widget(attributes))

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Hidden(Text):
    def __init__(self) -> None:
        super().__init__("", widget=forms.HiddenInput)


class Choice(forms.ChoiceField):
    def __init__(self, label: str, values: Iterable[str] = (), *, blank: str = "", **attributes: Any) -> None:
        choices = [(value, value.replace("_", " ")) for value in values]
        if blank:
            choices.insert(0, ("", blank))
        super().__init__(label=label, choices=choices, required=False, widget=forms.Select(attributes))


class Checkbox(forms.BooleanField):
    def __init__(self, label: str) -> None:
        super().__init__(label=label, required=False)


class ShowsRefusals(forms.Form):
    def refuse(self, error: Refused) -> None:
        own = {name: why for name, why in error.fields.items() if name in self.fields}
        for name, why in own.items():
            self.add_error(name, for_people(why))
        if not own or len(own) < len(error.fields):
            self.add_error(None, for_people(error))


class SchemaForm(ShowsRefusals):
    """Renders as `{{ form }}`, with each refusal beside its field."""

    template_name = "parts/form.html"
    # The operation's arguments. The form takes from them which fields are required.
    schema: ClassVar[type[Arguments]] = Arguments

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, argument in self.schema.model_fields.items():
            if name in self.fields and argument.is_required():
                self.fields[name].required = True


class ActionForm(SchemaForm):
    """One of the forms that a page posts to itself. It holds what was typed only if it is the one that was posted."""

    action: ClassVar[str]

    def __init__(self, request: Any, **options: Any) -> None:
        self.request, self.caller = request, request.caller
        is_posted = request.method == "POST" and request.POST.get("action") == self.action
        posted = (request.POST, request.FILES) if is_posted else ()
        super().__init__(*posted, **{"auto_id": f"{self.action}-%s"} | options)

    def save(self) -> str | HttpResponse:
        """Call the operation. Returns what to tell the person, or a response of its own."""
        raise NotImplementedError


class EditForm(forms.Form):
    """Mix in to edit what `initial` holds. `edits` has only what this person changed, so a colleague's edit stays."""

    shown = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.edits: dict[str, Any] = {}
        self._current = {
            name: field.prepare_value(self.initial[name]) for name, field in self.fields.items() if name in self.initial
        }
        self.initial["shown"] = {name: edit_guard.mark(value) for name, value in self._current.items()}

    def clean(self) -> dict[str, Any] | None:
        posted_marks = self.cleaned_data.pop("shown", None)
        shown = self.initial["shown"] | (posted_marks if isinstance(posted_marks, dict) else {})
        for name, current in self._current.items():
            typed = self[name].data
            if typed is None or edit_guard.mark(typed) in (shown[name], edit_guard.mark(current)):
                continue
            try:
                edit_guard.require_unchanged("field", shown[name], current)
            except Conflict as conflict:
                self.add_error(name, f"{conflict} Save again to replace that.")
                shown[name] = edit_guard.mark(current)
            if name in self.cleaned_data:
                self.edits[name] = self.cleaned_data[name]
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data["shown"] = json.dumps(shown)
        return super().clean()
