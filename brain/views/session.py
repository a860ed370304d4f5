"""/sessions/<id>: one session, as a conversation."""

from django.http import HttpResponse

from brain.operations.sessions import get_session
from wakeiq.pages.shell import PageRequest, page


def session_page(request: PageRequest, session_id: str) -> HttpResponse:
    return page(request, "sessions/detail.html", session=get_session(request.caller, session_id=session_id))
