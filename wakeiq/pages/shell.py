"""What every page shares: the caller, the chosen project, and how forms are handled."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from django.contrib import auth, messages
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.core.paginator import Page, Paginator
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils import timezone

from wakeiq import __version__, limits, live, projects, seen
from wakeiq.accounts.access import Caller, caller_for_user
from wakeiq.config import config
from wakeiq.errors import BODY_TOO_LARGE, Refused, Unavailable, on_a_page
from wakeiq.index import embedding
from wakeiq.models import Project
from wakeiq.pages.forms import ActionForm
from wakeiq.storage import db

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Button:
    """An action on something that exists. `state` reads again what its form's `seen` was made from."""

    press: Callable[[], str | HttpResponse]
    state: Callable[[], seen.State]
    # Checked and pressed in one transaction. Turn it off for what erases in batches, or calls a model or the network.
    atomic: bool = True


# A bare function is for an action that only adds something, and so has no state to go by.
Actions = Mapping[str, Button | Callable[[], str | HttpResponse]]


@dataclass
class Failure:
    """A refused form. The form shows it beside its fields; else the page does."""

    action: str
    message: str
    status: int
    shown: bool = False


class PageRequest(HttpRequest):
    caller: Caller
    failure: Failure | None
    edition: str


class CallerMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: PageRequest) -> HttpResponse:
        request.failure = None
        if "%00" in request.META.get("QUERY_STRING", ""):  # PostgreSQL takes none, even in a filter
            return _problem("An address cannot hold a NUL character.", Refused.status)
        try:
            caller = caller_for_user(request.user) if request.user.is_authenticated else None
            request.edition = live.edition(caller.workspace_id) if caller else ""
        except DatabaseError as error:
            return self.process_exception(request, error)
        if caller:
            request.caller = caller
        elif request.user.is_authenticated:  # no longer a member
            auth.logout(request)
        with timezone.override(caller.zone if caller else None):
            response = self.get_response(request)
        if caller and response.status_code < 400 and not request.failure:
            _confirm_draft(request, response)
        response.setdefault("Cache-Control", "no-store")
        return response

    def process_exception(self, request: PageRequest, error: Exception) -> HttpResponse:
        try:
            with _explained_errors():
                raise error
        except Refused as refusal:
            return _problem(on_a_page(refusal), refusal.status)


def _confirm_draft(request: HttpRequest, response: HttpResponse) -> None:
    """static/forms.js keeps what was typed until this cookie names it."""
    draft = request.POST.get("draft", "")
    if draft.isascii() and draft.isalnum():
        response.set_cookie("draft_taken", draft[:40], samesite="Lax", secure=request.is_secure())


@contextmanager
def _explained_errors() -> Iterator[None]:
    """A full disk or a folder that cannot be written is for the reader to know, as a database that is down is."""
    try:
        with db.explained_errors():
            yield
    except OSError as error:
        logger.exception("A page could not read or write a file")
        cause = error.strerror or type(error).__name__
        raise Unavailable(f"The server could not read or write a file ({cause}). Its log names the file.") from error


def named_project(request: PageRequest) -> Project | None:
    """The one in the URL."""
    if not (name := request.GET.get("project", "").strip()):
        return None
    project = projects.find(request.caller, name)
    if request.session.get("project") != project.id:
        request.session["project"] = project.id
    return project


def chosen_project(request: PageRequest) -> Project | None:
    """The one in the URL, else the one last looked at, else the newest."""
    if project := named_project(request):
        return project
    own = request.caller.projects()
    return own.filter(id=request.session.get("project", 0)).first() or own.order_by("-id").first()


def page(request: PageRequest, template: str, project: Project | None = None, /, **values: Any) -> HttpResponse:
    shared = {
        "caller": request.caller,
        "project": project,
        "project_names": request.caller.projects().values_list("name", flat=True),
        "notices": embedding.notices(),
        "is_remote": bool(config.public_url),
        "version": __version__,
        "origin": config.public_url or request.build_absolute_uri("/").rstrip("/"),
    }
    return render(request, template, shared | values, status=request.failure.status if request.failure else 200)


def submit(request: PageRequest, buttons: Actions, *forms: ActionForm) -> HttpResponse | None:
    """Save the form that was posted, or run the action that a lone button names.

    None means that the page should be drawn: nothing was posted, or it was refused and keeps what was typed.
    """
    if request.method != "POST":
        return None
    name = request.POST.get("action", "")
    form = next((form for form in forms if form.is_bound), None)
    try:
        if not form and name not in buttons:
            raise Refused("This page has no such action.")
        with _explained_errors():
            outcome = _save(request, form) if form else press(request, buttons[name])
    except Refused as error:
        if form:
            form.refuse(error)
        request.failure = Failure(name, on_a_page(error), error.status, shown=form is not None)
        return None
    if form and outcome is None:
        request.failure = Failure(name, " ".join(map(str, form.non_field_errors())), Refused.status, shown=True)
    if isinstance(outcome, str):
        messages.success(request, outcome)
        return redirect(request.get_full_path())
    return outcome


def press(request: PageRequest, button: Button | Callable[[], str | HttpResponse]) -> str | HttpResponse:
    if not isinstance(button, Button):
        return button()
    with _locked(request) if button.atomic else nullcontext():
        seen.require_unchanged(seen.from_field(request.POST.get(seen.FIELD)), button.state())
        return button.press()


def _save(request: PageRequest, form: ActionForm) -> str | HttpResponse | None:
    with _locked(request) if form.atomic else nullcontext():
        return form.save() if form.is_valid() else None


@contextmanager
def _locked(request: PageRequest) -> Iterator[None]:
    """So that nothing changes between the check of a state and the action on it."""
    with db.writing():
        projects.lock_workspace(request.caller.workspace_id)
        yield


def posted(request: HttpRequest, *names: str) -> dict[str, Any]:
    """The named form fields that were sent. Browsers send every line break as CRLF."""
    return {name: request.POST[name].replace("\r\n", "\n") for name in names if name in request.POST}


def asked(request: HttpRequest, *names: str) -> dict[str, Any]:
    return {name: request.GET[name] for name in names if request.GET.get(name)}


def paged(request: HttpRequest, rows: Any, size: int = 20) -> Page:
    """The page of the rows that the URL asks for. parts/pager.html draws its count and its links."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django refuses a form that is past its limits before any page sees it."""
    problem = "This request cannot be read, or is meant for another address."
    if isinstance(exception, RequestDataTooBig):
        problem = f"{BODY_TOO_LARGE} Go back, and send it in parts."
    elif isinstance(exception, TooManyFilesSent):
        problem = (
            f"An upload takes up to {limits.UPLOAD_FILES} files, so nothing was imported. "
            "Upload them in parts, or run `wakeiq import FOLDER`."
        )
    return _problem(problem, 400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return HttpResponse('{"detail": "No such route. /api/docs lists them."}', "application/json", 404)
    return _problem("There is no such page.", 404)


def _problem(text: str, status: int) -> HttpResponse:
    return HttpResponse(render_to_string("problem.html", {"problem": text}), status=status)


def to_admin(request: HttpRequest) -> HttpResponse:
    return redirect("admin:index")
