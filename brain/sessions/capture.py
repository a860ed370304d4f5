"""Store a stretch of a session. Whichever way a turn arrives, and however often, it is kept once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils import timezone

from brain.indexing import follow_up
from brain.lessons import evidence
from brain.models import Session
from brain.sessions import identity, sharing, traces
from brain.sessions.identity import Speaker
from brain.sessions.schemas import SessionFacts, Turn
from contexts import revisions, saves
from contexts.models import ActionType, Context, Cue, Origin
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Forbidden
from wakeiq.models import Member, Project
from wakeiq.storage import db, hot_rows
from wakeiq_client.shared import worked_on

_MOST_LISTED = 500  # files or commits of one session


@dataclass
class Outcome:
    project: str
    added: list[Context] = field(default_factory=list)
    known: int = 0
    erased: int = 0
    session: Session | None = None


class _Draft(NamedTuple):
    context: Context
    # The fingerprints under which it may be stored already, and those under which it may have been erased.
    stored_as: list[str]
    erased_as: list[str]


def take(
    caller: Caller,
    project_name: str,
    facts: SessionFacts,
    turns: Sequence[Turn],
    *,
    transcript: str = "",
    dry_run: bool = False,
    with_erased: bool = False,
) -> Outcome:
    """A session that is known goes on where it is, whatever `project_name` says.

    `transcript` is the digest of the file that has now been read to its end. `with_erased` brings back turns that were
    erased singly or with their project, but never a session that was erased.
    """
    speaker, outcome = Speaker.of(caller.member_id), Outcome(project_name)
    person = Member.objects.values_list("user__username", flat=True).get(id=caller.member_id)
    drafts = [_draft(caller, speaker, person, facts, turn) for turn in turns]
    if dry_run:
        project = home(caller, project_name, facts.session)
        outcome.project = project.name
        if is_erased(caller, project, facts.session):
            outcome.erased = len(drafts)
        else:
            _sort_out(caller, project, facts.session, drafts, outcome, with_erased=with_erased)
        return outcome
    for draft in drafts:
        saves.describe(draft.context)
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        project = home(caller, project_name, facts.session)
        outcome.project = project.name
        if is_erased(caller, project, facts.session):
            outcome.erased = len(drafts)
            return outcome
        _bring_up_to_date(_sort_out(caller, project, facts.session, drafts, outcome, with_erased=with_erased))
        if with_erased:
            identity.forget_turns(caller.workspace_id, [one for draft in drafts for one in draft.erased_as])
        if outcome.added and not project.id:
            project = projects.find_or_create(caller, project_name, privately=True)[0]
        if project.id and (session := _session(caller, project, project_name, facts.session, outcome.added)):
            _store(project, session, outcome.added)
            _mark_rewound(session, facts.rewound)
            _update_record(session, facts, outcome.added, transcript)
            since = session.started_at if outcome.erased else None
            evidence.store(session, facts.failures, facts.passed, since)
            traces.store(session, facts, since)
            outcome.session = session
    follow_up()
    return outcome


def home(caller: Caller, project_name: str, label: str) -> Project:
    """The project that has this session, else the one of that name, which may not be stored yet."""
    named = projects.lookup(caller, project_name)
    known = identity.same_sessions(named, caller.member_id, label).filter(project__deleted=False)
    homes = [session.project for session in known.select_related("project").order_by("id")]
    if not homes or named in homes:
        return named or Project(workspace_id=caller.workspace_id, name=project_name)
    if caller.only_project_id and homes[0].id != caller.only_project_id:
        raise Forbidden(f"This session is kept in a project that `{caller.name}` does not reach.")
    return homes[0]


def is_erased(caller: Caller, project: Project, label: str) -> bool:
    return identity.session_erased_at(project, Speaker.of(caller.member_id), label) is not None


def adopt_summary(caller: Caller, project_name: str, summary: Context) -> None:
    """Inside the transaction that saved it: a session's summary has the reach of its turns."""
    session = _session(caller, summary.project, project_name, summary.session, [summary])
    assert session
    session.client, session.ended_at = session.client or caller.name, max(session.ended_at, summary.timestamp)
    session.save()
    own = {"origin": Origin.CAPTURED, "member_id": caller.member_id, "private": session.private, "enrichment": ""}
    revisions.change([summary.id], cue=Cue.SUMMARY, import_digest=identity.text_digest("agent", summary.content), **own)


def _draft(caller: Caller, speaker: Speaker, person: str, facts: SessionFacts, turn: Turn) -> _Draft:
    digest = identity.text_digest(turn.role, turn.text)
    by_text = speaker.by_text(facts.session, digest)
    fingerprints = speaker.by_key(turn.key, digest) if turn.key else by_text
    source, author_type = {
        "person": (person, "human"),
        "agent": (facts.client, "ai-agent"),
        "script": ("a script", ""),
    }[turn.role]
    context = Context(
        content=turn.text,
        timestamp=turn.at or timezone.now(),
        origin=Origin.CAPTURED,
        source=source,
        author_type=author_type,
        saved_by=caller.name,
        member_id=caller.member_id,
        session=facts.session,
        action_type=ActionType.CONVERSATION,
        derived=["summary"],
        fingerprint=fingerprints[0],
        import_digest=digest,
        turn_key=saves.fingerprint(turn.key) if turn.key else "",
        cue=Cue.PASTED if turn.is_pasted else turn.follows,
    )
    return _Draft(context, fingerprints, [*fingerprints, *by_text])


def _sort_out(
    caller: Caller, project: Project, label: str, drafts: list[_Draft], outcome: Outcome, *, with_erased: bool
) -> dict[int, Context]:
    """Counts the drafts as added, known or erased. Returns known ones that say more than the stored turn, by its id."""
    erased = (
        {} if with_erased else identity.turns_erased_at(project, label, {one for d in drafts for one in d.erased_as})
    )
    stored = _stored_anywhere(caller, project, label, drafts)
    own = Context.objects.turns().in_session(project.id, label).filter(member_id=caller.member_id)
    in_session = list(own.values_list("id", "fingerprint", "import_digest")) if project.id else []
    said = {digest for _, _, digest in in_session}
    said |= {draft.context.import_digest for draft in drafts if draft.context.turn_key}
    keyless = {digest: turn_id for turn_id, fingerprint, digest in in_session if not identity.has_key(fingerprint)}
    better_known, taken = {}, set()
    for context, stored_as, erased_as in drafts:
        known = next((stored[one] for one in stored_as if one in stored), None)
        if any(one in erased for one in erased_as) and not known:
            outcome.erased += 1
        elif known or context.fingerprint in taken or (not context.turn_key and context.import_digest in said):
            outcome.known += 1
            if known and context.turn_key and not known.turn_key:
                better_known[known.id] = context
        elif context.import_digest in keyless:
            better_known[keyless.pop(context.import_digest)] = context
            outcome.known += 1
        else:
            outcome.added.append(context)
        taken.add(context.fingerprint)
    return better_known


def _stored_anywhere(caller: Caller, project: Project, label: str, drafts: list[_Draft]) -> dict[str, Context]:
    """By fingerprint. A fork repeats the turns of a session that may lie in another project."""
    found: list[Context] = []
    for batch in db.batches(one for draft in drafts for one in draft.stored_as):
        # With no more than this in the query, SQLite goes by the fingerprints' index.
        found += Context.objects.filter(fingerprint__in=batch).only("fingerprint", "turn_key", "member", "project")
    homes = {project.id}
    if identity.is_an_id(label):
        homes |= {one.id for one in projects.by_ids({turn.project_id for turn in found} - homes)}
    return {turn.fingerprint: turn for turn in found if turn.member_id == caller.member_id and turn.project_id in homes}


def _bring_up_to_date(better_known: dict[int, Context]) -> None:
    """A transcript knows more of a turn than the hook did that sent it first."""
    for turn_id, turn in better_known.items():
        told = {name: getattr(turn, name) for name in ("fingerprint", "turn_key", "cue", "author_type", "source")}
        revisions.change([turn_id], **told)


def _session(caller: Caller, project: Project, project_name: str, label: str, turns: list[Context]) -> Session | None:
    """A session begins with its first turn."""
    stored = Session.objects.filter(project=project, label=label, member_id=caller.member_id).first()
    if stored or not turns:
        return stored
    return Session(
        project=project,
        label=label,
        member_id=caller.member_id,
        private=not sharing.is_shared(project, caller.member_id, project_name),
        started_at=turns[0].timestamp,
        ended_at=turns[0].timestamp,
    )


def _mark_rewound(session: Session, keys: list[str]) -> None:
    own = Context.objects.turns().in_session(session.project_id, session.label).filter(member=session.member_id)
    for batch in db.batches(map(saves.fingerprint, keys)):
        revisions.change(own.filter(turn_key__in=batch, rewound=False).values_list("id", flat=True), rewound=True)


def _store(project: Project, session: Session, turns: list[Context]) -> None:
    revision = projects.next_revision(project)
    for context in turns:
        context.project, context.private = project, session.private
        context.revision = context.text_revision = revision
    hot_rows.insert(turns)


def _update_record(session: Session, facts: SessionFacts, turns: list[Context], transcript: str) -> None:
    times = [session.started_at, session.ended_at, *(context.timestamp for context in turns)]
    session.started_at, session.ended_at = min(times), max(times)
    session.client, session.is_headless = facts.client, facts.is_headless
    session.branch = worked_on(session.branch, facts.branch[: limits.NAME_CHARS])
    session.files_read = _joined(session.files_read, facts.files_read)
    session.files_changed = _joined(session.files_changed, facts.files_changed)
    commits = {commit["hash"]: commit for commit in session.commits}
    for one in facts.commits:
        commits[one.hash] = commits.get(one.hash, {}) | one.model_dump(mode="json", exclude_none=True)
    session.commits = list(commits.values())[-_MOST_LISTED:]
    if facts.files_changed or facts.commits:
        session.judged_with = ""
    if facts.failing_tests is not None:
        session.failing_tests = facts.failing_tests
    if facts.rewound or any(context.author_type == "human" for context in turns):
        session.heard_with = ""
    if transcript:
        session.transcripts = _joined(session.transcripts, [transcript])
    session.save()


def _joined(earlier: list[str], later: list[str]) -> list[str]:
    """Each once, the latest last."""
    repeated = set(later)
    return [*(one for one in earlier if one not in repeated), *dict.fromkeys(later)][-_MOST_LISTED:]
