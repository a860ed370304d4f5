"""The forms of the list of contexts and of one context's page."""

from typing import Any, get_args

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from brain.notes.operations.context import Detail, get_context, update_context
from brain.notes.operations.saves import SaveContext, save_context
from brain.recall.modes import Mode
from contexts import search
from contexts.models import ActionType
from wakeiq.errors import Refused
from wakeiq.pages.forms import ActionForm, Checkbox, Choice, EditForm, Hidden, SchemaForm, Text
from wakeiq.pages.shell import PageRequest
from wakeiq.seen import State

_DEFAULT_MODE, *_OTHER_MODES = get_args(get_args(Mode)[0])
_SENT_AT_ONCE: dict[str, Any] = {"data-submit": True}


class FilterForm(SchemaForm):
    use_required_attribute = False

    project = Hidden()
    personality_mode = Choice("Mode", _OTHER_MODES, blank=_DEFAULT_MODE, **_SENT_AT_ONCE)
    action_type = Choice("Action", ActionType.values, blank="any", **_SENT_AT_ONCE)
    state = Choice("State", get_args(search.State), blank="current", **_SENT_AT_ONCE)
    tags = Text("Tags", size=10)
    since = Text("From", type="date")
    until = Text("To", type="date")
    as_of = Text("As of", type="date")
    everywhere = Checkbox("All projects")

    def __init__(self, request: PageRequest, project_name: str) -> None:
        asked = request.GET.dict() | {"project": project_name}
        if asked.get("personality_mode") == _DEFAULT_MODE:
            del asked["personality_mode"]
        super().__init__(asked, auto_id="filter-%s")

    @property
    def narrowing(self) -> dict[str, str]:
        """The filters that are set, as arguments."""
        given = {name: value for name, value in self.cleaned_data.items() if value}
        return {name: value for name, value in given.items() if name not in ("project", "everywhere")}


class AddForm(ActionForm):
    action, schema = "add", SaveContext

    project = Text("Project")
    content = Text("Content", widget=forms.Textarea, rows=4)
    rationale = Text("Why")
    tags = Text("Tags", placeholder="db, ci")
    assumes = Text("Assumes", placeholder="node < 20")

    def save(self) -> HttpResponse:
        return self.save_new("Saved.")

    def save_new(self, done: str, **more: Any) -> HttpResponse:
        saved = save_context(self.caller, **self.cleaned_data, **more, author_type="human")
        messages.success(self.request, saved.saying("This was saved already." if saved.repeated else done))
        return redirect("context", saved.id)


def _as_it_is(form: ActionForm, context: Detail) -> Detail:
    """A form that was sent reads it again, since it now holds the lock."""
    return get_context(form.caller, snapshot_id=context.id) if form.is_bound else context


class SupersedeForm(AddForm):
    action, atomic = "supersede", True

    project = None  # type: ignore[assignment]

    def __init__(self, request: PageRequest, context: Detail) -> None:
        super().__init__(request)
        self.context = context

    def state(self) -> State:
        return _as_it_is(self, self.context).seen

    def save(self) -> HttpResponse:
        done = "Saved. The earlier context stays as history."
        return self.save_new(done, project=self.context.project, supersedes=[self.context.id])


class ContextEditForm(EditForm, ActionForm):
    atomic = True

    def __init__(self, request: PageRequest, context: Detail) -> None:
        super().__init__(request, initial=self.current(context))
        self.context = context

    def state(self) -> State:
        return self.current(_as_it_is(self, self.context))

    def current(self, context: Detail) -> dict[str, str]:
        raise NotImplementedError

    def changes(self) -> dict[str, Any]:
        raise NotImplementedError

    def save(self) -> str:
        if not self.edits:
            return "Nothing was changed."
        return update_context(self.caller, snapshot_id=self.context.id, **self.changes()).saying("Saved.")


class WordingForm(ContextEditForm):
    action = "edit"

    content = Text("Content", widget=forms.Textarea, rows=8)
    summary = Text("Summary")
    rationale = Text("Why", widget=forms.Textarea, rows=2)
    tags = Text("Tags")
    action_type = Choice("Action", ActionType.values)

    def current(self, context: Detail) -> dict[str, str]:
        texts = context.model_dump(include={"content", "rationale", "action_type"})
        # A one-line input drops line breaks, which must not pass for an edit.
        return texts | {"summary": " ".join(context.summary.splitlines()), "tags": ", ".join(context.tags)}

    def changes(self) -> dict[str, Any]:
        if self.edits.get("content") == "":
            raise Refused("The content is empty.", fields={"content": "Must not be empty."})
        return self.edits | {"tags": []} if self.edits.get("tags") == "" else self.edits


class PremisesForm(ContextEditForm):
    action = "assume"

    assumes = Text("Assumes (one a line)", widget=forms.Textarea, rows=2, placeholder="node < 20")

    def current(self, context: Detail) -> dict[str, str]:
        return {"assumes": "\n".join(premise.text for premise in context.premises)}

    def changes(self) -> dict[str, Any]:
        return {"assumes": self.edits["assumes"].splitlines()}
