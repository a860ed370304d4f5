"""The base of every form. A form gathers what was typed; the rules stay in the operation's schema."""

from collections.abc import Iterable
from typing import Any, ClassVar

from django import forms
from django.http import HttpResponse

from wakeiq import seen
from wakeiq.api.arguments import Arguments
from wakeiq.errors import Conflict, Refused
from wakeiq.pages.wording import for_people
from wakeiq.seen import Marks, State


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


class GuardedForm(ShowsRefusals):
    """Says which state it was drawn from. If that has changed, it shows the news, and can then be sent again."""

    seen = Hidden()

    def state(self) -> State:
        """What the form acts on, as it is now. A form that only adds something has none."""
        return {}

    def at_stake(self, state: State, shown: Marks) -> Iterable[str]:
        """The names of the facts that must not have changed."""
        return state

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name == seen.FIELD:
            return seen.to_field(seen.marks(self.state()))
        return super().get_initial_for_field(field, field_name)

    def clean(self) -> dict[str, Any] | None:
        posted, state = self.cleaned_data.pop(seen.FIELD, None), self.state()
        shown, at_stake = seen.marks(state), {}
        try:
            shown |= seen.from_field(posted)
            at_stake = {name: state[name] for name in self.at_stake(state, shown)}
            seen.require_unchanged(shown, at_stake)
        except Conflict as conflict:
            self.refuse(conflict)
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data[seen.FIELD] = seen.to_field(shown | seen.marks(at_stake))
        return super().clean()


class ActionForm(GuardedForm, SchemaForm):
    """One of the forms that a page posts to itself. It holds what was typed only if it is the one that was posted."""

    action: ClassVar[str]
    # Checked and saved in one transaction. For a form that has a `state`, unless it calls a model or the network.
    atomic: ClassVar[bool] = False

    def __init__(self, request: Any, **options: Any) -> None:
        self.request, self.caller = request, request.caller
        is_posted = request.method == "POST" and request.POST.get("action") == self.action
        posted = (request.POST, request.FILES) if is_posted else ()
        super().__init__(*posted, **{"auto_id": f"{self.action}-%s"} | options)

    def save(self) -> str | HttpResponse:
        """Call the operation. Returns what to tell the person, or a response of its own."""
        raise NotImplementedError


class EditForm(GuardedForm):
    """Mix in to edit what `initial` holds. `edits` has only what this person changed, so a colleague's edit stays."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.edits: dict[str, Any] = {}

    def state(self) -> State:
        return {
            name: field.prepare_value(self.initial[name]) for name, field in self.fields.items() if name in self.initial
        }

    def at_stake(self, state: State, shown: Marks) -> Iterable[str]:
        typed = {name: seen.mark(self[name].data) for name in state if self[name].data is not None}
        edited = [name for name, mark in typed.items() if mark not in (shown[name], seen.mark(state[name]))]
        self.edits = {name: self.cleaned_data[name] for name in edited if name in self.cleaned_data}
        return edited
