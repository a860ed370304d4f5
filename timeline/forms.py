"""The forms of /world-model and of the alert settings."""

from typing import Any, get_args
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from timeline import quantities
from timeline.alerts import outbox
from timeline.jobs import perceive
from timeline.models import AlertSettings, Entity
from timeline.operations.curation import MergeEntities, merge_entities, watch_entity
from timeline.operations.observations import AddObservation, add_observation
from timeline.schemas import AlertLimits, ObservationKind
from wakeiq.models import Project, Workspace
from wakeiq.pages.forms import ActionForm, Checkbox, Choice, EditForm, Hidden, Text
from wakeiq.storage import db

_BOUNDS = ("alert_above", "alert_below")


def world_url(project: str, **filters: str) -> str:
    return f"{reverse('world')}?{urlencode({'project': project} | filters)}"


class AddForm(ActionForm):
    action, schema = "add", AddObservation

    project = Text("Project")
    entity = Text("Entity", placeholder="p95 latency")
    observation_type = Choice("Type", get_args(ObservationKind))
    value = Text("Value", placeholder="230 ms")
    observed_at = Text("When, if not now", type="datetime-local")

    def __init__(self, request: Any, project: Project | None, **initial: str) -> None:
        super().__init__(request, initial=initial | {"project": project.name if project else ""})
        if project:
            self.fields["project"].widget = forms.HiddenInput()

    def save(self) -> str:
        added = add_observation(self.caller, **self.cleaned_data)
        when = f" at {added.observed_at.astimezone(self.caller.zone):%Y-%m-%d %H:%M}"
        said = f"Recorded {added.entity}: {added.reading()}{when if self.cleaned_data['observed_at'] else ''}."
        return " ".join([said, *added.notes])


class ValueForm(AddForm):
    """The same, on an entity's own page."""

    def __init__(self, request: Any, project: Project, entity: Entity) -> None:
        super().__init__(request, project, entity=entity.name, observation_type=entity.type)
        for name in ("entity", "observation_type"):
            self.fields[name].widget = forms.HiddenInput()
        self.fields["value"].widget.attrs["placeholder"] = f"{entity.value[:30]} {entity.unit}".strip()


class RulesForm(EditForm, ActionForm):
    action = "watch"

    threshold_pct = Text("Move of at least (%)", size=8)
    alert_above = Text("Always above", size=10)
    alert_below = Text("Always below", size=10)
    muted = Checkbox("Muted")

    def __init__(self, request: Any, project: Project, entity: Entity) -> None:
        self.which = {"project": project.name, "entity": entity.name}
        numbers = {name: getattr(entity, name) for name in ("threshold_pct", *_BOUNDS)}
        initial = {name: "" if number is None else quantities.plain(number) for name, number in numbers.items()}
        super().__init__(request, initial=initial | {"muted": entity.muted})
        if not entity.is_numeric:
            for name in numbers:
                self.fields[name].widget = forms.HiddenInput()
        if entity.unit:
            for name in _BOUNDS:
                self.fields[name].label = f"{self.fields[name].label} ({entity.unit})"

    def save(self) -> str:
        if not self.edits:
            return "Nothing was changed."
        watch_entity(self.caller, **self.which, **self.edits)
        return "Saved."


class MergeForm(ActionForm):
    action, schema = "merge", MergeEntities

    entity = Hidden()
    into = Text("Move this history into")

    def __init__(self, request: Any, project: Project, entity: Entity) -> None:
        super().__init__(request, initial={"entity": entity.name})
        self.project = project

    def save(self) -> HttpResponse:
        merge_entities(self.caller, project=self.project.name, **self.cleaned_data)
        messages.success(self.request, "Merged.")
        return redirect(world_url(self.project.name, entity=self.cleaned_data["into"]))


class LimitsForm(ActionForm):
    action, schema = "save", AlertLimits

    daily_cap = Text("Messages a day", type="number")
    quiet_hours_start_local = Text("Quiet from", type="time")
    quiet_hours_end_local = Text("Until", type="time")

    def __init__(self, request: Any, workspace: Workspace) -> None:
        self.workspace, settings = workspace, outbox.settings_of(workspace)
        hours = {name: getattr(settings, name) for name in ("quiet_hours_start_local", "quiet_hours_end_local")}
        initial = {name: f"{hour:%H:%M}" if hour else "" for name, hour in hours.items()}
        super().__init__(request, initial=initial | {"daily_cap": settings.daily_cap})

    def save(self) -> str:
        self.caller.require_manage()
        chosen = AlertLimits.parse(self.cleaned_data)
        with db.writing():
            AlertSettings.objects.update_or_create(chosen.model_dump(), workspace=self.workspace)
        perceive.enqueue()
        return "Saved."
