"""The forms of /world-model and of the alert settings."""

from collections.abc import Iterable
from typing import Any, get_args
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from timeline import entities, quantities
from timeline.alerts import outbox
from timeline.jobs import perceive
from timeline.models import AlertSettings, Entity, Observation
from timeline.operations.curation import (
    BOUNDS,
    Correct,
    MergeEntities,
    correct_observation,
    merge_entities,
    watch_entity,
)
from timeline.operations.observations import AddObservation, add_observation, observed
from timeline.schemas import AlertLimits, ObservationKind
from wakeiq.accounts.access import Caller
from wakeiq.models import Project, Workspace
from wakeiq.pages.forms import ActionForm, Checkbox, Choice, EditForm, Hidden, Text
from wakeiq.seen import Marks, State, Told
from wakeiq.storage import db


def world_url(project: str, **filters: str) -> str:
    return f"{reverse('world')}?{urlencode({'project': project} | filters)}"


def without_the_correction(request: Any) -> str:
    query = request.GET.copy()
    query.pop("correct", None)
    return reverse("world", query=query)


def state_of_observation(caller: Caller, observation_id: int) -> State:
    found = Observation.objects.within(caller).filter(id=observation_id).select_related("entity").first()
    if not found:
        return {}
    return {"the value": "retracted"} if found.retracted else observed(found).seen


def state_of_entity(project: Project, name: str) -> State:
    entity = entities.lookup(project, name)
    return entity.seen if entity else {}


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


class CorrectForm(ActionForm):
    action, schema, atomic = "correct", Correct, True

    observation_id = Hidden()
    value = Text("The right value", autofocus=True)

    def __init__(self, request: Any, observation: Observation) -> None:
        self.observation = observed(observation)
        initial = {"observation_id": observation.id, "value": f"{observation.value} {observation.unit}".strip()}
        super().__init__(request, initial=initial)

    def state(self) -> State:
        return state_of_observation(self.caller, self.observation.id)

    def save(self) -> HttpResponse:
        corrected = correct_observation(self.caller, **self.cleaned_data)
        messages.success(self.request, corrected.saying(f"Corrected {corrected.was} to {corrected.reading()}."))
        return redirect(without_the_correction(self.request))


class RulesForm(EditForm, ActionForm):
    action, atomic = "watch", True

    entity = Hidden()
    threshold_pct = Text("Any move within 24 hours of at least (%)", size=16, placeholder="unusual ones only")
    alert_above = Text("When it goes above", size=10)
    alert_below = Text("When it goes below", size=10)
    muted = Checkbox("Muted")

    def __init__(self, request: Any, project: Project, entity: Entity) -> None:
        self.project, self.name = project, entity.name
        super().__init__(request, initial=_rules_as_typed(entity) | {"entity": entity.name})
        if not entity.is_numeric:
            for name in ("threshold_pct", *BOUNDS):
                self.fields[name].widget = forms.HiddenInput()
        if entity.unit:
            for name in BOUNDS:
                self.fields[name].label = f"{self.fields[name].label} ({entity.unit})"

    def state(self) -> State:
        entity = entities.find(self.project, self.name)
        return {**_rules_as_typed(entity), "the entity": Told(entity.id, f"part of {entity.name}")}

    def at_stake(self, state: State, shown: Marks) -> Iterable[str]:
        return [*super().at_stake({name: state[name] for name in state if name in self.fields}, shown), "the entity"]

    def save(self) -> str:
        if not self.edits:
            return "Nothing was changed."
        watch_entity(self.caller, project=self.project.name, entity=self.name, **self.edits)
        return "Saved."


def _rules_as_typed(entity: Entity) -> dict[str, object]:
    numbers = {name: getattr(entity, name) for name in BOUNDS}
    numbers["threshold_pct"] = entity.threshold_pct if entity.alerts_on_every_move else None
    typed = {name: "" if number is None else quantities.plain(number) for name, number in numbers.items()}
    return {**typed, "muted": entity.muted}


class MergeForm(ActionForm):
    action, schema, atomic = "merge", MergeEntities, True

    entity = Hidden()
    into = Text("Move this history into")

    def __init__(self, request: Any, project: Project, entity: Entity) -> None:
        self.project, self.name = project, entity.name
        super().__init__(request, initial={"entity": entity.name})

    def state(self) -> State:
        return state_of_entity(self.project, self.name)

    def save(self) -> HttpResponse:
        merge_entities(self.caller, project=self.project.name, **self.cleaned_data)
        messages.success(self.request, "Merged.")
        return redirect(world_url(self.project.name, entity=self.cleaned_data["into"]))


class LimitsForm(ActionForm):
    action, schema, atomic = "save", AlertLimits, True

    daily_cap = Text("Messages a day", type="number")
    quiet_hours_start_local = Text("Quiet from", type="time")
    quiet_hours_end_local = Text("Until", type="time")

    def __init__(self, request: Any, workspace: Workspace) -> None:
        self.workspace = workspace
        super().__init__(request, initial=self.state())

    def state(self) -> State:
        settings = outbox.settings_of(self.workspace)
        hours = {name: getattr(settings, name) for name in ("quiet_hours_start_local", "quiet_hours_end_local")}
        typed = {name: f"{hour:%H:%M}" if hour else "" for name, hour in hours.items()}
        return {**typed, "daily_cap": settings.daily_cap}

    def save(self) -> str:
        self.caller.require_manage()
        chosen = AlertLimits.parse(self.cleaned_data)
        with db.writing():
            AlertSettings.objects.update_or_create(chosen.model_dump(), workspace=self.workspace)
        transaction.on_commit(perceive.enqueue)
        return "Saved."
