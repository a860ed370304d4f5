"""/settings: tokens, projects, the workspace's own settings, and the health of jobs."""

from importlib import import_module
from typing import Any

from django.db.models import Count, Q
from django.http import HttpResponse

from wakeiq import projects
from wakeiq.api.arguments import Arguments, Name
from wakeiq.config import config
from wakeiq.errors import NotFound
from wakeiq.forms.settings import DeleteForm, MergeForm, RenameForm, TokenForm, WorkspaceForm
from wakeiq.jobs import schedule
from wakeiq.models import Workspace
from wakeiq.pages.shell import Actions, Button, PageRequest, page, posted, submit
from wakeiq.projects import deletion
from wakeiq.projects.operations import list_projects, restore_project
from wakeiq.projects.workspace_settings import zones
from wakeiq.seen import State
from wakeiq.team import tokens

# Tells two deleted projects of one name apart.
_NOTES = Count("contexts", filter=Q(contexts__member=None))


class OfAccess(Arguments):
    """A token by its name, or an application by its client id."""

    name: Name
    member: Name = ""


class OfDeletedProject(Arguments):
    id: int


def settings_page(request: PageRequest) -> HttpResponse:
    caller = request.caller
    workspace = Workspace.objects.get(id=caller.workspace_id)
    entries = list_projects(caller).projects
    names = [entry.name for entry in entries]

    def draw(new_token: str = "") -> HttpResponse:
        return page(
            request,
            "settings/page.html",
            tokens=tokens.tokens(caller),
            new_token=new_token,
            grants=_oauth().grants(caller) if config.public_url else (),
            projects=entries,
            deleted_projects=deletion.resting(caller).annotate(notes=_NOTES) if caller.can_manage else (),
            workspace=workspace,
            zones=zones().values(),
            jobs=schedule.health(),
            **forms,
        )

    saved = {"time_zone": workspace.time_zone, "retention_days": workspace.retention_days}
    forms = {
        "token_form": TokenForm(request, names, draw=draw),
        "rename_form": RenameForm(request, names),
        "merge_form": MergeForm(request, names),
        "delete_form": DeleteForm(request, names),
        "workspace_form": WorkspaceForm(request, initial=saved),
    }
    buttons: Actions = {
        "revoke_token": Button(lambda: _revoke_token(request), lambda: _token_state(request)),
        "revoke_application": lambda: _revoke_application(request),
        "restore_project": Button(lambda: _restore_project(request), lambda: _deleted_state(request)),
        "erase_project": Button(lambda: _erase_project(request), lambda: _deleted_state(request), atomic=False),
    }
    return submit(request, buttons, *forms.values()) or draw()


def _token_state(request: PageRequest) -> State:
    named = OfAccess.parse(posted(request, "name", "member"))
    token = tokens.tokens(request.caller).filter(name=named.name, member__user__username=named.member).first()
    return token.seen if token else {}


def _deleted_state(request: PageRequest) -> State:
    project = deletion.resting(request.caller).filter(id=OfDeletedProject.parse(posted(request, "id")).id).first()
    return project.seen if project else {}


def _revoke_token(request: PageRequest) -> str:
    token = OfAccess.parse(posted(request, "name", "member"))
    tokens.revoke_token(request.caller, token.name, token.member)
    return f"Revoked {token.name}."


def _revoke_application(request: PageRequest) -> str:
    if not config.public_url:
        raise NotFound("OAuth is off on this server.")
    grant = OfAccess.parse(posted(request, "name", "member"), masking=False)
    return f"Revoked {_oauth().revoke(request.caller, grant.name, grant.member)}."


def _oauth() -> Any:
    """It can be imported only where it is turned on."""
    return import_module("wakeiq.accounts.oauth")


def _restore_project(request: PageRequest) -> str:
    restored = restore_project(request.caller, **posted(request, "project", "id"))
    return restored.saying(f"Brought back as {restored.project}.")


def _erase_project(request: PageRequest) -> str:
    return f"Erased {projects.erase(request.caller, OfDeletedProject.parse(posted(request, 'id')).id).name}."
