"""/sessions: sessions by day, a search through what was said in them, and sharing."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q
from django.http import HttpResponse

from brain.recall import exchanges
from brain.recall.operations.search import search_context
from brain.sessions import records, sharing
from brain.sessions.operations import list_sessions, share_sessions
from brain.sessions.records import SessionEntry
from brain.sessions.views.digest import digest_page
from contexts.cards import Card
from contexts.models import Context
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import counted
from wakeiq.models import Project
from wakeiq.pages.shell import Actions, Button, PageRequest, asked, named_project, page, submit
from wakeiq.seen import State

_PAGE = 25
_MATCHES = 30  # turns shown for a search


@dataclass(frozen=True)
class Row:
    session: SessionEntry
    matches: list[Card]


def list_page(request: PageRequest) -> HttpResponse:
    caller, project = request.caller, named_project(request)
    if response := submit(request, sharing_actions(caller, project) if project else {}):
        return response
    name = project.name if project else None
    if request.GET.get("view") == "digest":
        return digest_page(request, project)
    if query := request.GET.get("q", "").strip():
        found = search_context(caller, project=name, query=query, limit=_MATCHES)
        rows = [Row(session, []) for session in found.sessions] or _matching(caller, found.contexts)
        is_cut = len(found.contexts) == _MATCHES
        listing = {"query": query, "rows": rows, "is_cut": is_cut, "most": _MATCHES, "digest": found.digest}
        listing["last_word"] = exchanges.endings_among([card for row in rows for card in row.matches])
    else:
        listed = list_sessions(caller, project=name, limit=_PAGE, **asked(request, "branch", "cursor"))
        listing = {"rows": [Row(session, []) for session in listed.sessions], "older": listed.next_cursor}
    return page(
        request, "sessions/list.html", project, **listing, **(sharing_state(caller, project) if project else {})
    )


def sharing_state(caller: Caller, project: Project) -> dict[str, Any]:
    """After a merge or an import, some may be shared and others not."""
    privacy = set(project.sessions.filter(member=caller.member_id).values_list("private", flat=True).distinct())
    any_shared = False in privacy or bool(sharing.shared_parts(project, caller.member_id))
    any_private = True in privacy or not sharing.is_shared(project, caller.member_id)
    words = "partly shared" if any_shared and any_private else "shared" if any_shared else "private"
    return {"any_shared": any_shared, "any_private": any_private, "sharing_seen": {"what you said here": words}}


def sharing_actions(caller: Caller, project: Project) -> Actions:
    def share(*, shared: bool) -> str:
        # Someone who has been made a viewer can still take back what they shared.
        may_withdraw = not shared and sharing_state(caller, project)["any_shared"]
        acting = replace(caller, can_write=True) if may_withdraw else caller
        count = share_sessions(acting, project=project.name, shared=shared).sessions
        done = "Shared" if shared else "Made private"
        return f"{done}: your {counted(count, 'session')} in {project.name}, and those to come."

    def state() -> State:
        return sharing_state(caller, project)["sharing_seen"]

    # Whatever has happened since the page was drawn, sessions can be made private.
    return {"share": Button(lambda: share(shared=True), state), "unshare": lambda: share(shared=False)}


def _matching(caller: Caller, found: list[Card]) -> list[Row]:
    """The sessions of these matches, the best first."""
    labelled = {card.pk: card for card in found if card.session}
    owners = Context.objects.filter(id__in=labelled).values_list("id", "project_id", "session", "member_id")
    key_of = {context_id: tuple(key) for context_id, *key in owners}
    places = Q(project__in={key[0] for key in key_of.values()}, label__in={key[1] for key in key_of.values()})
    session_ids: dict[tuple, int] = {}
    for session in records.within(caller).filter(places).values_list("id", "project_id", "label", "member_id"):
        session_ids[session[1:]] = session[0]
        session_ids.setdefault((*session[1:3], None), session[0])  # a note belongs to any session with its label
    matches: dict[int, list[Card]] = {}
    for card in labelled.values():
        if session_id := session_ids.get(key_of.get(card.pk, ())):
            matches.setdefault(session_id, []).append(card)
    entries = {entry.pk: entry for entry in records.entries(caller, records.within(caller).filter(id__in=matches))}
    return [Row(entries[one], own) for one, own in matches.items() if one in entries]
