"""List what was learned, and keep, reword or dismiss it."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, computed_field

from brain.lessons import fixes, ids, pitfalls, settling, votes
from brain.lessons.lesson import Learned, Lesson, count_sessions, facts_seen
from brain.lessons.models import Verdict
from brain.lessons.rules import finding, regrouping
from brain.lessons.votes import Votes
from brain.sessions.models import Session
from wakeiq import projects, seen
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Count, Limit, Name
from wakeiq.api.operations import Record, Result, operation
from wakeiq.errors import NotFound
from wakeiq.models import Project
from wakeiq.projects.operations import InProject
from wakeiq.storage import db

_MOST_EVIDENCE = 10


class State(StrEnum):
    BRIEFED = "briefed"
    OUTRANKED = "outranked"  # by costlier pitfalls
    AT_ERROR = "at_error"
    WORKS_AGAIN = "works_again"
    NOT_MET_LATELY = "not_met_lately"
    DISMISSED = "dismissed"


_STATES_IN_WORDS = {
    State.BRIEFED: "in the briefing",
    State.OUTRANKED: "not told: five others cost more",
    State.AT_ERROR: "told when its error comes",
    State.WORKS_AGAIN: "not told: the command works again",
    State.NOT_MET_LATELY: "not told: not met for long",
    State.DISMISSED: "dismissed",
}


class Evidence(Record):
    session_id: str
    client: str
    at: datetime
    command: str
    error: str


class LessonEntry(Record):
    id: str
    kind: Literal["pitfall", "fix"]
    text: str
    state: State
    verdict: str = Field(description="kept, dismissed, or empty.")
    is_reworded: bool
    sessions: int
    last_met_at: datetime
    evidence: list[Evidence] = Field(description="From the latest sessions.")
    votes: Votes

    @property
    def is_kept(self) -> bool:
        return self.verdict == Verdict.KEPT

    @property
    def is_told(self) -> bool:
        return self.state in (State.BRIEFED, State.AT_ERROR)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def state_in_words(self) -> str:
        return _STATES_IN_WORDS[self.state]

    @property
    def seen(self) -> seen.State:
        return facts_seen(self.text, self.verdict)


class ListLessons(InProject):
    kind: Literal["pitfall", "fix"] | None = None
    limit: Limit = 50
    offset: Count = 0


class Lessons(Result):
    project: str
    total: int
    lessons: list[LessonEntry]


@operation("GET /lessons")
def list_lessons(caller: Caller, args: ListLessons) -> Lessons:
    """The pitfalls and fixes in the sessions that the caller may read. Those in the briefing come first."""
    project = projects.find(caller, args.project)
    found = pitfalls.find(caller, project) if args.kind != "fix" else []
    briefed = {lesson.id for lesson in pitfalls.to_tell(found)}
    found += fixes.find(caller, project) if args.kind != "pitfall" else []
    found.sort(key=lambda lesson: list(State).index(_state(lesson, briefed)))
    shown = [fixes.explain(caller, lesson) for lesson in found[args.offset : args.offset + args.limit]]
    return Lessons(project=project.name, total=len(found), lessons=_entries(caller, project, shown, briefed))


def _state(lesson: Lesson, briefed: set[str]) -> State:
    if lesson.verdict == Verdict.DISMISSED:
        return State.DISMISSED
    if not lesson.holds:
        return State.WORKS_AGAIN if lesson.has_gone else State.NOT_MET_LATELY
    if lesson.example:
        return State.AT_ERROR
    return State.BRIEFED if lesson.id in briefed else State.OUTRANKED


def _entries(caller: Caller, project: Project, lessons: list[Lesson], briefed: set[str]) -> list[LessonEntry]:
    counted = votes.count(caller, project, lessons) if lessons else {}
    cited = {
        lesson.id: list(pitfalls.grouped(lesson.failures, lambda one: str(one.session_id)).values())[:_MOST_EVIDENCE]
        for lesson in lessons
    }
    session_ids = {own[0].session_id for groups in cited.values() for own in groups}
    sessions = Session.objects.only("uid", "client").in_bulk(session_ids)
    return [
        LessonEntry(
            id=lesson.id,
            kind="fix" if lesson.example else "pitfall",
            text=lesson.wording,
            state=_state(lesson, briefed),
            verdict=lesson.verdict,
            is_reworded=lesson.wording != lesson.text,
            sessions=count_sessions(lesson.failures),
            last_met_at=lesson.last_met,
            evidence=[
                Evidence(session_id=session.uid, client=session.client, at=one.at, command=one.command, error=one.error)
                for one, *_ in cited[lesson.id]
                if (session := sessions.get(one.session_id))
            ],
            votes=counted[lesson.id],
        )
        for lesson in lessons
    ]


class OfLesson(InProject):
    lesson_id: Name


def state_of(caller: Caller, args: OfLesson) -> seen.State:
    lesson = _lesson(caller, projects.find(caller, args.project), args.lesson_id)
    return facts_seen(lesson.wording, lesson.verdict)


class SettleLesson(OfLesson):
    verb: Literal["keep", "reword", "dismiss", "undo"] = Field(
        description="undo takes back keeping or dismissing, and else a rewording."
    )
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=settling.WORDING_CHARS)] = Field(
        "", description="Your own wording, with reword or keep."
    )

    def action(self, operation: str) -> str:
        return f"{self.verb} lesson"


class Settled(Result):
    id: str
    outcome: str


@operation("POST /lessons/{lesson_id}", effect="changes")
def settle_lesson(caller: Caller, args: SettleLesson) -> Settled:
    """Keep a pitfall, a fix or a rule as a bullet of the playbook, reword it, dismiss it, or undo that."""
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        project = projects.find(caller, args.project)
        lesson = _lesson(caller, project, args.lesson_id)
        outcome = settling.settle(caller, project, lesson, args.verb, args.text)
        if isinstance(lesson, finding.Found):
            regrouping.propose(project, caller.member_id)
        projects.next_revision(project)
    return Settled(id=lesson.id, outcome=outcome)


def _lesson(caller: Caller, project: Project, lesson_id: str) -> Learned:
    if lesson_id.startswith(ids.OF_RULES):
        return finding.named(caller, project, lesson_id)
    for lesson in (*pitfalls.find(caller, project), *fixes.find(caller, project)):
        if lesson.id == lesson_id:
            return fixes.explain(caller, lesson)
    raise NotFound(f"`{project.name}` has no lesson `{lesson_id}`. `wakeiq lessons list` shows their ids.")
