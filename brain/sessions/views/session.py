"""/sessions/<id>: one session as a conversation, with what WakeIQ gave it along the way."""

import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import F, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from brain.models import Briefing, Session
from brain.notes.operations.saves import keep_turn
from brain.prediction import usage
from brain.recall.views import recalled
from brain.recall.views.recalled import Recalled
from brain.sessions import erasing, records
from brain.sessions.operations import erase_session, in_order_of_time
from brain.sessions.views.session_list import sharing_actions, sharing_state
from contexts.models import Context, Cue, Link, LinkKind, Origin
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import counted
from wakeiq.pages import prose
from wakeiq.pages.shell import Actions, Button, PageRequest, page, posted, submit
from wakeiq.seen import State
from wakeiq_client.shared import adapters

_PAGE = 40
_QUERY_CHARS = 200
_PLAIN_ID = re.compile(r"[A-Za-z0-9][\w-]{15,}", re.ASCII)  # which no shell reads as more than a word
_SHOWN_FIELDS = ("uid", "timestamp", "origin", "cue", "source", "author_type", "pinned", "content")


@dataclass(frozen=True)
class Said:
    """A turn, or a note that was saved in the session."""

    context: Context
    text: prose.Prose
    kept_as: str = ""  # the id of the note that was made of it

    @property
    def at(self) -> datetime:
        return self.context.timestamp

    @property
    def kind(self) -> str:
        if self.context.origin != Origin.CAPTURED:
            return "note"
        if self.context.cue == Cue.SUMMARY:
            return "summary"
        if not self.context.author_type:
            return "script"
        return "person" if self.context.author_type == "human" else "agent"


def session_page(request: PageRequest, session_id: str) -> HttpResponse:
    caller = request.caller
    session = _find(caller, session_id.replace("\0", ""), request.GET.get("turn", ""))
    buttons: Actions = {
        "keep": lambda: _keep(request),
        "erase": Button(lambda: _erase(request), lambda: _state(session), atomic=False),
        **sharing_actions(caller, session.project),
    }
    if response := submit(request, buttons):
        return response
    words = request.GET.get("q", "")[:_QUERY_CHARS].split()
    contexts = records.contexts_of(caller, session)
    for word in words:
        contexts = contexts.filter(content__regex=_in_any_case(word))
    shown = _page(request, contexts)
    said = _said(caller, [row.id for row in shown], words)
    given = [] if words else recalled.of(caller, list(_briefings(caller, session, shown)))
    return page(
        request,
        "sessions/detail.html",
        session.project,
        session=records.entries(caller, Session.objects.filter(id=session.id))[0],
        resume_command=_resume_command(session),
        is_own=session.member_id == caller.member_id,
        **sharing_state(caller, session.project),
        may_erase=caller.can_destroy and (session.member_id in (None, caller.member_id) or caller.can_manage),
        turns=erasing.turns_of(session).count(),
        seen=_state(session),
        query=" ".join(words),
        page=shown,
        conversation=_in_order(said, given),
    )


def _find(caller: Caller, name: str, turn_uid: str) -> Session:
    """Two members or projects may use one label. The turn that a link names tells which is meant."""
    place = turn_uid and Context.objects.within(caller).filter(uid=turn_uid).values("project_id", "member_id").first()
    if place and (found := records.within(caller).select_related("project").filter(label=name, **place).first()):
        return found
    return records.find(caller, name)


def _resume_command(session: Session) -> str:
    """A label that someone chose is no agent's id."""
    adapter = adapters.BY_NAME.get(session.client)
    if not (adapter and adapter.resumes_with and _PLAIN_ID.fullmatch(session.label)):
        return ""
    return adapter.resumes_with + session.label


def _in_any_case(word: str) -> str:
    """A pattern. SQLite folds the case of ASCII only, and so does PostgreSQL in some locales."""
    spellings = (dict.fromkeys((letter, letter.lower(), letter.upper())) for letter in word)
    return "".join(f"(?:{'|'.join(map(re.escape, own))})" for own in spellings)


def _page(request: PageRequest, contexts: QuerySet[Context]) -> Page:
    """The page that the URL asks for, or that holds the turn which it names."""
    rows, turn = in_order_of_time(contexts), request.GET.get("turn")
    number = next((place // _PAGE + 1 for place, row in enumerate(rows) if row.uid == turn), 1)
    return Paginator(rows, _PAGE).get_page(request.GET.get("page", number))


def _said(caller: Caller, context_ids: list[int], words: list[str]) -> list[Said]:
    contexts = Context.objects.only(*_SHOWN_FIELDS).in_bulk(context_ids)
    citing = Link.objects.within(caller).filter(target__in=context_ids, kind=LinkKind.CAUSED_BY)
    # A note that was made of a turn has its time, unlike one that only cites it.
    notes = citing.filter(context__trashed_at=None, context__timestamp=F("target__timestamp"))
    notes = notes.exclude(context__origin=Origin.CAPTURED)
    kept_as = dict(notes.values_list("target_id", "context__uid"))
    shown = [contexts[one] for one in context_ids if one in contexts]
    return [Said(one, prose.of(one.content, words), kept_as.get(one.id, "")) for one in shown]


def _briefings(caller: Caller, session: Session, shown: Page) -> QuerySet[Briefing]:
    """Those that came between this page's first turn and the next page's. They have their session's reach."""
    usage.flush()
    whose = Q(member_id=session.member_id or caller.member_id) | Q(member=None)
    briefings = session.project.briefings.filter(whose, session=session.label)
    if shown.has_previous():
        briefings = briefings.filter(at__gte=shown[0].timestamp)
    if shown.has_next():
        briefings = briefings.filter(at__lt=shown.paginator.page(shown.next_page_number())[0].timestamp)
    return briefings


def _in_order(said: list[Said], given: list[Recalled]) -> list[Said | Recalled]:
    steps: list[Said | Recalled] = [*said, *given]
    return sorted(steps, key=lambda step: step.at)


def _keep(request: PageRequest) -> HttpResponse:
    kept = keep_turn(request.caller, **posted(request, "snapshot_id"))
    done = "It was kept already." if kept.repeated else "Kept as a note, which the whole workspace reads."
    messages.success(request, kept.saying(done))
    return redirect(f"{request.get_full_path()}#{quote(request.POST['snapshot_id'])}")


def _state(session: Session) -> State:
    return {"the session": f"{counted(erasing.turns_of(session).count(), 'turn')} long"}


def _erase(request: PageRequest) -> HttpResponse:
    erased = erase_session(request.caller, **posted(request, "session_id", "turns")).erased
    messages.success(request, f"Erased the session and its {counted(erased, 'turn')}.")
    return redirect("sessions")
