"""/sessions: a project's sessions, by day."""

from django.http import HttpResponse

from brain.operations.sessions import list_sessions
from wakeiq.pages.shell import PageRequest, page


def list_page(request: PageRequest) -> HttpResponse:
    return page(request, "sessions/list.html", sessions=list_sessions(request.caller).sessions)
