"""Which sessions a commit came from. It is worked out at each reading, so the order of imports does not matter."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum, auto

from brain.models import Edit, Session
from wakeiq.accounts.access import Caller
from wakeiq.models import Project
from wakeiq_client.shared import fates, plain_subject, written

# A command's time is that of its output, which comes after the commit's hooks have run.
_SLACK = timedelta(minutes=5)
_LONGEST_UNMERGED = timedelta(days=90)
# With no lines to compare, only edits this shortly before a commit are taken for its own.
_JUST_BEFORE = timedelta(hours=1)


class Evidence(StrEnum):
    """The strongest first."""

    WROTE = auto()  # its edits have the very lines
    COMMITTED = auto()  # it made the commit, or one that was rebased or squashed into it
    EDITED = auto()  # it changed the files just before, which makes it a guess


@dataclass(frozen=True)
class Change:
    """A commit, or some of its lines."""

    hash: str  # empty for what is not committed yet
    at: datetime
    message: str = ""
    paths: Sequence[str] = ()
    lines: Sequence[str] = ()  # the one that is asked about, then its neighbours
    since: datetime | None = None  # when the commit before it changed these paths


@dataclass
class Maker:
    session: Session
    evidence: list[Evidence] = field(default_factory=list)
    commits: list[dict[str, str]] = field(default_factory=list)  # its own, as in `Session.commits`
    edits: list[Edit] = field(default_factory=list)


def find(caller: Caller, project: Project, change: Change) -> list[Maker]:
    """The likeliest first."""
    sessions = Session.objects.within(caller).filter(project=project).exclude(member=None)
    sessions = sessions.filter(ended_at__gt=change.at - _LONGEST_UNMERGED).order_by("started_at")
    by_id = {session.id: session for session in sessions.defer("files_read", "transcripts")}
    edits = Edit.objects.filter(session__in=sessions, path__in=change.paths).order_by("at")
    committers = list(_committers(list(by_id.values()), change))
    last_moment = max([change.at, *(committed_at(maker) for maker in committers)])
    earlier = list(edits.filter(at__lte=last_moment))
    marks = [one for one in dict.fromkeys(map(written.mark, change.lines)) if one is not None]
    for maker in committers:
        own = [edit for edit in earlier if _belongs_to(maker, edit)]
        # A formatter may have changed the line itself.
        maker.edits = [edit for edit in own if not set(marks).isdisjoint(edit.lines)] or own
    if writing := _writing(earlier, marks, change.since, {maker.session.id for maker in committers}):
        writer = next((one for one in committers if one.session.id == writing.session_id), None)
        writer = writer or Maker(by_id[writing.session_id])
        writer.evidence, writer.edits = [Evidence.WROTE, *writer.evidence], [writing]
        # Of the many sessions in a squash, the others have nothing to do with these lines.
        return [writer, *(committers if len(committers) == 1 and writer is not committers[0] else ())]
    if committers:
        return [maker for maker in committers if maker.edits] or committers
    return [Maker(by_id[own[0].session_id], [Evidence.EDITED], edits=own) for own in _just_before(earlier, change)]


def committed_at(maker: Maker) -> datetime:
    return max(time_of(commit, maker.session) for commit in maker.commits)


def time_of(commit: dict[str, str], session: Session) -> datetime:
    """One that was captured without its time may be as late as the session's end."""
    return datetime.fromisoformat(commit["at"]) if "at" in commit else session.ended_at


def _committers(sessions: list[Session], change: Change) -> Iterator[Maker]:
    if not change.hash:
        return
    same = {one.id: [made for made in one.commits if change.hash.startswith(made["hash"])] for one in sessions}
    said = {plain_subject(line) for line in change.message.splitlines()} - {""}
    seen: set[str] = set()
    for session in sessions:
        if any(same.values()):
            own = same[session.id]
        else:
            own = [made for made in session.commits if _became(made, session, change, said)]
        # A fork repeats the commits of its origin, which began first.
        if own := [made for made in own if made["hash"] not in seen and _had_a_hand(made, session, change)]:
            seen.update(made["hash"] for made in own)
            yield Maker(session, [Evidence.COMMITTED], own)


def _had_a_hand(made: dict[str, str], session: Session, change: Change) -> bool:
    """A session that only rebases a commit prints its hash too, and another commit may have had its subject."""
    is_its_time = "at" not in made or abs(time_of(made, session) - change.at) < _SLACK
    return is_its_time or not set(change.paths).isdisjoint(session.files_changed)


def _became(made: dict[str, str], session: Session, change: Change, said: set[str]) -> bool:
    """Whether a session's commit was amended, rebased or squashed into this one."""
    if made.get("landed_as") == change.hash:
        return True
    if made.get("landed_as") or plain_subject(made["subject"]) not in said:
        return False
    ahead = time_of(made, session) - change.at
    # Amending and rebasing keep a commit's time. Otherwise, many are called "Fix lint".
    return abs(ahead) < _SLACK or (ahead < _SLACK and len(made["subject"]) >= fates.TELLING_SUBJECT_CHARS)


def _belongs_to(maker: Maker, edit: Edit) -> bool:
    """Whether the next commit of its session is one of the maker's."""
    if edit.session_id != maker.session.id:
        return False
    later = [made for made in maker.session.commits if time_of(made, maker.session) >= edit.at]
    return bool(later) and min(later, key=lambda made: time_of(made, maker.session)) in maker.commits


def _writing(edits: list[Edit], marks: list[int], since: datetime | None, committer_ids: set[int]) -> Edit | None:
    """The edit that has the nearest telling line, and the most of those around it."""

    def count(edit: Edit) -> int:
        return len(set(marks).intersection(edit.lines))

    def is_believable(edit: Edit) -> bool:
        """An older edit of this file may well have had one such line, and been committed long since."""
        is_fresh = edit.session_id in committer_ids or not since or edit.at > since
        return is_fresh or count(edit) > len(marks) / 2

    having = [edit for edit in edits if marks and marks[0] in edit.lines and is_believable(edit)]
    return max(having, key=lambda edit: (count(edit), edit.at), default=None)


def _just_before(edits: list[Edit], change: Change) -> list[list[Edit]]:
    """The edits of the only session that was at work on most of the files. Of two, either may be wrong."""
    since = max(filter(None, [change.at - _JUST_BEFORE, change.since]))
    by_session = defaultdict(list)
    for edit in edits:
        if edit.at > since:
            by_session[edit.session_id].append(edit)
    busy = [own for own in by_session.values() if len({edit.path for edit in own}) >= len(change.paths) / 2]
    return busy if len(busy) == 1 else []
