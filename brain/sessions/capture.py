"""Store a stretch of a session. Whichever way a turn arrives, and however often, it is kept once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.utils import timezone

from brain.models import Session, Sharing
from brain.sessions import proposals
from brain.sessions.schemas import SessionFacts, Turn
from contexts import revisions, saves
from contexts.jobs import follow_up
from contexts.models import ActionType, Context, Origin
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.models import Member, Project
from wakeiq.storage import db, erasures, hot_rows
from wakeiq.text.branches import worked_on

ERASED_SESSION = "session"
_KEYED, _BY_TEXT = "t:", "x:"
_MOST_LISTED = 500  # files or commits of one session


@dataclass
class Outcome:
    project: str
    added: list[Context] = field(default_factory=list)
    known: int = 0
    erased: int = 0
    session: Session | None = None


def take(
    caller: Caller,
    project_name: str,
    facts: SessionFacts,
    turns: Sequence[Turn],
    *,
    transcript: str = "",
    dry_run: bool = False,
) -> Outcome:
    """`transcript` is the digest of the file that has now been read to its end."""
    project, outcome = projects.lookup(caller, project_name), Outcome(project_name)
    person = Member.objects.values_list("user__username", flat=True).get(id=caller.member_id)
    drafts = [_draft(caller, person, facts, turn) for turn in turns]
    if dry_run:
        outcome.added = _fresh(caller, project, facts, drafts, outcome)[0] if project else drafts
        return outcome
    for context in drafts:
        saves.describe(context)
    with db.writing():
        project = projects.find_or_create(caller, project_name)[0]
        outcome.project = project.name
        outcome.added, rekeyed = _fresh(caller, project, facts, drafts, outcome)
        for context_id, fingerprint in rekeyed.items():
            Context.objects.filter(id=context_id).update(fingerprint=fingerprint)
        if session := _session(caller, project, facts.session, outcome.added):
            _store(project, session, outcome.added)
            _update_record(session, facts, outcome.added, transcript)
            proposals.propose_corrections(outcome.added)
    outcome.session = session
    follow_up()
    return outcome


def adopt_summary(caller: Caller, summary: Context) -> None:
    """Inside the transaction that saved it: a session's summary has the reach of its turns."""
    session = _session(caller, summary.project, summary.session, [summary])
    assert session
    session.client, session.ended_at = session.client or caller.name, max(session.ended_at, summary.timestamp)
    session.save()
    own = {"origin": Origin.CAPTURED, "member_id": caller.member_id, "private": session.private, "enrichment": ""}
    revisions.change([summary.id], **own)


def erasure_key(member_id: int | None, label: str) -> str:
    """What an erased session is remembered by."""
    return f"{member_id} {label}"


def is_erased(caller: Caller, project: Project, label: str) -> bool:
    return bool(erasures.times_in(project, ERASED_SESSION, [erasure_key(caller.member_id, label)]))


def is_shared(project: Project, member_id: int) -> bool:
    return Sharing.objects.filter(project=project, member_id=member_id).exists()


def text_digest(turn: Turn) -> str:
    return saves.fingerprint(f"{turn.role} {' '.join(turn.text.split())}")


def keyless_identity(member_id: int | None, label: str, digest: str) -> tuple[str, str]:
    """The `file_digest` of a turn with this text digest, and its `fingerprint` if it has no key."""
    in_session = saves.fingerprint(f"{member_id} {label} {digest}")
    return in_session, _BY_TEXT + in_session


def _draft(caller: Caller, person: str, facts: SessionFacts, turn: Turn) -> Context:
    digest = text_digest(turn)
    file_digest, fingerprint = keyless_identity(caller.member_id, facts.session, digest)
    if turn.key:  # a fork repeats the key under another session's name
        fingerprint = _KEYED + saves.fingerprint(f"{caller.member_id} {turn.key} {digest}")
    return Context(
        content=turn.text,
        timestamp=turn.at or timezone.now(),
        origin=Origin.CAPTURED,
        source=person if turn.role == "person" else facts.client,
        author_type="human" if turn.role == "person" else "ai-agent",
        saved_by=caller.name,
        member_id=caller.member_id,
        session=facts.session,
        action_type=ActionType.CONVERSATION,
        derived=["summary"],
        fingerprint=fingerprint,
        import_digest=digest,
        # Erasing remembers this too, so that the turn stays out whether it comes again with a key or without.
        file_digest=file_digest,
    )


def _fresh(
    caller: Caller, project: Project, facts: SessionFacts, drafts: list[Context], outcome: Outcome
) -> tuple[list[Context], dict[int, str]]:
    """The turns to add, and the fingerprints for those that were known by their text and now have a key."""
    if is_erased(caller, project, facts.session):
        outcome.erased = len(drafts)
        return [], {}
    fingerprints = [context.fingerprint for context in drafts]
    erased = {*erasures.times_in(project, "import", fingerprints)}
    erased |= {*erasures.times_in(project, "file", [context.file_digest for context in drafts])}
    # Without the project in the query, SQLite goes by the fingerprints' index.
    alike = Context.objects.filter(fingerprint__in=fingerprints).values_list("fingerprint", "project_id")
    known = {fingerprint for fingerprint, project_id in alike if project_id == project.id}
    own = Context.objects.turns().in_session(project.id, facts.session).filter(member_id=caller.member_id)
    stored = list(own.values_list("id", "fingerprint", "import_digest"))
    said = {digest for _, _, digest in stored}
    keyless = {digest: context_id for context_id, fingerprint, digest in stored if fingerprint.startswith(_BY_TEXT)}
    keyed = {context.import_digest for context in drafts if context.fingerprint.startswith(_KEYED)}

    fresh, rekeyed = [], {}
    for context in drafts:
        digest, has_key = context.import_digest, context.fingerprint.startswith(_KEYED)
        if context.fingerprint in erased or context.file_digest in erased:
            outcome.erased += 1
        elif context.fingerprint in known or (not has_key and (digest in said or digest in keyed)):
            outcome.known += 1
        elif digest in keyless:
            rekeyed[keyless.pop(digest)] = context.fingerprint
            outcome.known += 1
        else:
            fresh.append(context)
        known.add(context.fingerprint)
    return fresh, rekeyed


def _session(caller: Caller, project: Project, label: str, turns: list[Context]) -> Session | None:
    """A session begins with its first turn."""
    stored = Session.objects.filter(project=project, label=label, member_id=caller.member_id).first()
    if stored or not turns:
        return stored
    return Session(
        project=project,
        label=label,
        member_id=caller.member_id,
        private=not is_shared(project, caller.member_id),
        started_at=turns[0].timestamp,
        ended_at=turns[0].timestamp,
    )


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
    commits = {commit["hash"]: commit for commit in session.commits + [one.model_dump() for one in facts.commits]}
    session.commits = list(commits.values())[-_MOST_LISTED:]
    if facts.failing_tests is not None:
        session.failing_tests = facts.failing_tests
    if transcript:
        session.transcripts = _joined(session.transcripts, [transcript])
    session.save()


def _joined(earlier: list[str], later: list[str]) -> list[str]:
    """Each once, the latest last."""
    repeated = set(later)
    return [*(one for one in earlier if one not in repeated), *dict.fromkeys(later)][-_MOST_LISTED:]
