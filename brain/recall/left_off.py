"""Where a branch was left: what the last session on it was asked, how it ended, and what it touched."""

from datetime import datetime, timedelta
from functools import partial

from pydantic import Field

from brain import queries
from brain.models import Session
from contexts.queries import TurnRow, turns_at_an_end
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.api.replies import Block, Blocks, Layout, clip, giving, one_line
from wakeiq.language import reader, substance
from wakeiq.language.reader import Kind, Speaker
from wakeiq.models import Project
from wakeiq.text.markup import flowing
from wakeiq_client.shared import SHARED_BRANCHES

# One thing after another is done on a shared branch, so there only the last few hours say what comes next.
_FRESH_ON_A_SHARED_BRANCH = timedelta(hours=12)
_FRESH_ON_ITS_OWN = timedelta(days=90)
_SESSIONS_TRIED = 10
_TURNS_READ = 24  # at each end of a session
_ASKED_CHARS = 200
_ENDED_CHARS = 450
_FILES_NAMED = 6
_TESTS_NAMED = 5
_REMARK_CHARS = 200  # a longer answer is a report
_GREETING_CHARS = 40
_LONGEST_WISH_TO_GO_ON = 200  # a longer prompt has a subject of its own


class Said(Record):
    pk: int = Field(0, exclude=True)
    id: str
    text: str


class LeftOff(Record):
    session_id: str
    client: str
    branch: str
    ended_at: datetime
    asked: list[Said] = Field(description="The first request, and the last if that is another.")
    reported: Said | None = Field(None, description="The last full report, where it ended on a short remark.")
    ended: Said
    files_changed: list[str]
    failing_tests: list[str]

    @property
    def turns(self) -> list[Said]:
        return [*self.asked, *filter(None, [self.reported]), self.ended]


def asks_to_go_on(prompt: str) -> bool:
    return 0 < len(prompt) < _LONGEST_WISH_TO_GO_ON and reader.read_prompt(prompt).says(Kind.RESUME)


def find(
    caller: Caller, project: Project, branch: str | None, own_session: str, now: datetime, *, is_asked_for: bool = False
) -> LeftOff | None:
    """With no branch, the last session on any."""
    is_shared = (branch or "") in SHARED_BRANCHES and not is_asked_for
    since = now - (_FRESH_ON_A_SHARED_BRANCH if is_shared else _FRESH_ON_ITS_OWN)
    sessions = queries.latest_sessions(project.id, caller.member_id, branch, since, _SESSIONS_TRIED)
    for session in sorted(sessions, key=_is_on_the_side):
        if session.label != own_session and (found := _described(caller, session)):
            return found
    return None


def title(left: LeftOff, layout: Layout) -> str:
    where = f"`{one_line(left.branch)}`" if left.branch else "the work"
    return f"Where {where} was left, by {left.client} on {left.ended_at.astimezone(layout.zone):%Y-%m-%d %H:%M %Z}"


def lines(left: LeftOff) -> Blocks:
    turns = [
        *zip(("The user asked", "And last"), left.asked, strict=False),
        ("The agent reported", left.reported),
        ("It ended", left.ended),
    ]
    found: list[Block | str] = [
        giving(f"- {label}: {said.text} (id: {said.id})", said.id) for label, said in turns if said
    ]
    if left.files_changed:
        found.append(f"- Files changed: {_some(left.files_changed[::-1], _FILES_NAMED)}")
    if left.failing_tests:
        found.append(f"- Tests still failing: {_some(left.failing_tests, _TESTS_NAMED)}")
    return found


def _is_on_the_side(session: Session) -> bool:
    """A mere question, or a script's run that changed nothing, is not where the work was left."""
    return not (session.files_changed or session.commits or (session.files_read and not session.is_headless))


def _described(caller: Caller, session: Session) -> LeftOff | None:
    assert session.member_id  # only captured sessions come here
    turns = partial(
        turns_at_an_end, session.project_id, session.label, session.member_id, caller.member_id, _TURNS_READ
    )
    last_turns = turns(last=True)
    first_turns = last_turns[::-1] if len(last_turns) < _TURNS_READ else turns(last=False)
    if not (answers := [turn for turn in last_turns if turn.author_type == "ai-agent"]):
        return None
    answers = list(filter(_tells_something, answers)) or answers
    last_turns = [turn for turn in last_turns if turn.id <= answers[0].id]
    report = next((turn for turn in answers if len(turn.content) > _REMARK_CHARS), answers[0])
    requests = [next(filter(_is_a_request, some), None) for some in (first_turns, last_turns)]
    return LeftOff(
        session_id=session.uid,
        asked=[_said(turn, _ASKED_CHARS) for turn in dict.fromkeys(filter(None, requests))],
        reported=None if report is answers[0] else _said(report, _ENDED_CHARS),
        ended=_said(answers[0], _ENDED_CHARS),
        **{name: getattr(session, name) for name in ("client", "branch", "ended_at", "files_changed", "failing_tests")},
    )


def _is_a_request(turn: TurnRow) -> bool:
    return turn.author_type == "human" and not reader.read(turn.summary, Speaker.PERSON).says(Kind.ROUTINE)


def _tells_something(answer: TurnRow) -> bool:
    """Unlike "See you tomorrow!" or "Let me look."."""
    if len(answer.content) < _GREETING_CHARS:
        return substance.states_something(answer.content, Speaker.AGENT)
    return not substance.only_announces(answer.content)


def _said(turn: TurnRow, most: int) -> Said:
    """A long answer keeps its end too, which is where an agent says what is still to do."""
    text = flowing(turn.content)
    if len(text) > most and turn.author_type != "human":
        text = f"{clip(text, most * 3 // 5)} {text[-most * 2 // 5 :].partition(' ')[2]}"
    return Said(pk=turn.id, id=turn.uid, text=clip(text, most + 2))


def _some(names: list[str], most: int) -> str:
    more = f", and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(clip(one_line(name), 120) for name in names[:most]) + more
