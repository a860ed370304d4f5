"""The forms on /settings."""

from collections.abc import Iterable
from typing import Any

from django import forms

from wakeiq import projects
from wakeiq.forms.base import ProjectChoice, ProjectsForm, SecretForm
from wakeiq.models import Project, Workspace
from wakeiq.pages.forms import ActionForm, Checkbox, Text
from wakeiq.projects import operations, workspace_settings
from wakeiq.seen import Marks, State
from wakeiq.team import tokens


class TokenForm(SecretForm, ProjectsForm):
    action, schema = "create_token", tokens.NewToken

    name = Text("Name", placeholder="claude-code")
    project = ProjectChoice("Reach", blank="all projects")
    read_only = Checkbox("Read-only")
    can_destroy = Checkbox("May erase")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if not self.caller.can_write:
            del self.fields["read_only"], self.fields["can_destroy"]

    def make_secret(self, form_key: str) -> str:
        return tokens.create_token(self.caller, tokens.NewToken.parse(self.cleaned_data), form_key=form_key)


class ProjectChangeForm(ProjectsForm):
    """Projects are chosen by name, and a name can pass to another project while the page is open."""

    atomic = True

    def state(self) -> State:
        return _state_of(self.caller.projects())

    def at_stake(self, state: State, shown: Marks) -> Iterable[str]:
        chosen = [
            self.cleaned_data.get(name) for name, field in self.fields.items() if isinstance(field, ProjectChoice)
        ]
        return _state_of(self.caller.projects().filter(name__in=chosen)).keys() & state.keys()


def _state_of(chosen: Iterable[Project]) -> State:
    return {name: fact for project in chosen for name, fact in project.seen.items()}


class RenameForm(ProjectChangeForm):
    action, schema = "rename", operations.Rename

    project = ProjectChoice("Project")
    name = Text("New name")

    def save(self) -> str:
        return f"Renamed to {operations.rename_project(self.caller, **self.cleaned_data).project}."


class MergeForm(ProjectChangeForm):
    action, schema = "merge", operations.Merge

    project = ProjectChoice("Move everything from")
    into = ProjectChoice("Into")

    def save(self) -> str:
        return f"Merged into {operations.merge_projects(self.caller, **self.cleaned_data).project}."


class DeleteForm(ProjectChangeForm):
    action, schema = "delete", operations.InProject

    project = ProjectChoice("Project")
    confirm = Text("Type its name", autocomplete="off")

    def clean_confirm(self) -> None:
        name = self.cleaned_data.get("project")
        if name and projects.key_of(self.cleaned_data["confirm"]) != projects.key_of(name):
            raise forms.ValidationError(f"To delete it, type the project's name: {name}")

    def save(self) -> str:
        deleted = operations.delete_project(self.caller, project=self.cleaned_data["project"])
        return deleted.saying(f"Deleted {deleted.project}.")


class WorkspaceForm(ActionForm):
    action, schema = "save_workspace", workspace_settings.WorkspaceSettings
    atomic = True

    time_zone = Text("Time zone", list="zones")
    retention_days = Text("Erase after (days)", widget=forms.NumberInput, placeholder="never")

    def state(self) -> State:
        return Workspace.objects.values("time_zone", "retention_days").get(id=self.caller.workspace_id)

    def save(self) -> str:
        workspace_settings.change(self.caller, workspace_settings.WorkspaceSettings.parse(self.cleaned_data))
        return "Saved."
