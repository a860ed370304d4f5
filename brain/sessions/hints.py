"""What the sessions around a saved note say about where it comes from."""

from datetime import timedelta

from django.db.models import Q

from brain.models import Session
from contexts.graph.inference import Hints
from contexts.models import Context, Origin
from wakeiq.models import Member, Project
from wakeiq_client.shared import SHARED_BRANCHES

# A session's record lags behind it until the agent has finished its answer.
_STILL_GOING = timedelta(minutes=30)
_SESSIONS_READ = 200
_EARLIER_SESSIONS = 5
_MOST = 40  # contexts for each kind of hint


def for_notes(project: Project, contexts: list[Context]) -> dict[int, Hints]:
    """By the id of each that was saved on purpose, in a session that is known."""
    if not (notes := [context for context in contexts if context.origin == Origin.SAVED]):
        return {}
    usable = project.sessions.exclude(member=None)
    # Every member reads a link and its reason, and a note does not say which member saved it.
    if Member.objects.filter(workspace_id=project.workspace_id).count() > 1:
        usable = usable.filter(private=False)
    sessions = list(usable.order_by("-ended_at")[:_SESSIONS_READ])
    return {note.id: _hints(own, note, sessions) for note in notes if (own := _saved_in(note, sessions))}


def _saved_in(context: Context, sessions: list[Session]) -> Session | None:
    """Agents seldom name their session, but their token is named after their client."""
    if context.session:
        return next((one for one in sessions if one.label == context.session), None)
    going = [
        one
        for one in sessions
        if one.client == context.saved_by and one.started_at <= context.timestamp <= one.ended_at + _STILL_GOING
    ]
    return going[0] if len(going) == 1 else None


def _hints(own: Session, context: Context, sessions: list[Session]) -> Hints:
    briefings = own.project.briefings.filter(session=own.label, member=own.member)
    briefings = briefings.filter(at__lte=context.created_at).order_by("-id")
    earlier = [one for one in sessions if one.started_at <= own.started_at]
    changed = set(own.files_changed)
    return {
        "given": [one for offered in briefings.values_list("offered", flat=True)[:_MOST] for one in offered][:_MOST],
        "branch": _notes_of([one for one in earlier if one.branch == own.branch and own.branch not in SHARED_BRANCHES]),
        "work": _notes_of([one for one in earlier if not changed.isdisjoint(one.files_changed)]),
    }


def _notes_of(sessions: list[Session]) -> list[int]:
    found: list[int] = []
    for one in sessions[:_EARLIER_SESSIONS]:
        meanwhile = Context.objects.filter(
            Q(session=one.label) | Q(session="", saved_by=one.client),
            project_id=one.project_id,
            origin=Origin.SAVED,
            timestamp__range=(one.started_at, one.ended_at + _STILL_GOING),
        )
        found += meanwhile.order_by("-timestamp").values_list("id", flat=True)[: _MOST // _EARLIER_SESSIONS]
    return found
