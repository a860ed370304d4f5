"""/settings: tokens, projects, the workspace's own settings, and the health of jobs."""

from functools import partial
from importlib import import_module
from typing import Any

from django.http import HttpResponse

from wakeiq import projects
from wakeiq.accounts import audit, tokens
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.jobs import schedule
from wakeiq.models import Workspace
from wakeiq.pages.shell import PageRequest, page, posted, submit
from wakeiq.projects.operations import delete_project, list_projects, merge_projects, rename_project
from wakeiq.projects.workspace_settings import WorkspaceSettings, zones
from wakeiq.storage import db


def settings_page(request: PageRequest) -> HttpResponse:
    actions = (_create_token, _revoke_token, _revoke_application, _rename, _merge, _delete, _save_workspace)
    return submit(request, {act.__name__[1:]: partial(act, request) for act in actions}) or _draw(request)


def _draw(request: PageRequest, **values: object) -> HttpResponse:
    return page(
        request,
        "settings/page.html",
        tokens=tokens.tokens(request.caller),
        applications=_oauth().applications_of(request.user) if config.public_url else (),
        projects=list_projects(request.caller).projects,
        workspace=Workspace.objects.get(id=request.caller.workspace_id),
        zones=zones().values(),
        jobs=schedule.health(),
        **values,
    )


def _create_token(request: PageRequest) -> HttpResponse:
    new = tokens.NewToken.parse(posted(request, "name", "read_only", "project"))
    # Drawn at once rather than after a redirect, so that the secret is never kept in the session.
    return _draw(request, new_token=tokens.create_token(request.caller, new))


def _revoke_token(request: PageRequest) -> str:
    name = tokens.NewToken.parse(posted(request, "name")).name
    tokens.revoke_token(request.caller, name, request.POST.get("member", "").replace("\0", ""))
    return f"Revoked {name}."


def _revoke_application(request: PageRequest) -> str:
    if config.public_url:
        _oauth().revoke(request.user, request.POST.get("client_id", "").replace("\0", ""))
    return "Revoked."


def _oauth() -> Any:
    """It can be imported only where it is turned on."""
    return import_module("wakeiq.accounts.oauth")


def _rename(request: PageRequest) -> str:
    return f"Renamed to {rename_project(request.caller, **posted(request, 'project', 'name')).project}."


def _merge(request: PageRequest) -> str:
    return f"Merged into {merge_projects(request.caller, **posted(request, 'project', 'into')).project}."


def _delete(request: PageRequest) -> str:
    name = request.POST.get("project", "")
    if projects.key_of(request.POST.get("confirm", "")) != projects.key_of(name):
        raise Refused(f"To delete it, type the project's name: {name}")
    return f"Deleted {delete_project(request.caller, project=name).project}."


def _save_workspace(request: PageRequest) -> str:
    request.caller.require_manage()
    chosen = WorkspaceSettings.parse(posted(request, *WorkspaceSettings.model_fields))
    with db.writing():
        Workspace.objects.filter(id=request.caller.workspace_id).update(**chosen.model_dump())
        audit.record(
            request.caller, "change settings", f"zone {chosen.time_zone}, retention {chosen.retention_days or 'off'}"
        )
    return "Saved."
