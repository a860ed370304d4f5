"""List what was learned, and keep, reword or dismiss it."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, computed_field

from brain.lessons import fixes, pitfalls, votes
from brain.lessons.lesson import Lesson, count_sessions
from brain.lessons.models import LessonChoice, Verdict
from brain.lessons.votes import Votes
from brain.sessions.models import Session
from playbooks import books
from playbooks.editor import Editor
from playbooks.jobs import review_bullets
from playbooks.schemas import Delta
from wakeiq import projects, seen
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Count, Limit, Name
from wakeiq.api.operations import Record, Result, operation
from wakeiq.errors import Conflict, Forbidden, NotFound, Refused
from wakeiq.models import Project
from wakeiq.projects.operations import InProject
from wakeiq.storage import db
from wakeiq.team import members

WORDING_CHARS = 600
_SECTION = "pitfalls"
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
        return _facts(self.text, self.verdict)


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


def state_of(caller: Caller, project: str, lesson_id: str) -> seen.State:
    lesson = _lesson(caller, projects.find(caller, project), lesson_id)
    return _facts(lesson.wording, lesson.verdict)


def _facts(text: str, verdict: str) -> seen.State:
    return {"the lesson": text, "your choice": verdict or "undecided"}


class SettleLesson(InProject):
    lesson_id: Name
    verb: Literal["keep", "reword", "dismiss", "undo"] = Field(
        description="undo takes back keeping or dismissing, and else a rewording."
    )
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=WORDING_CHARS)] = Field(
        "", description="Your own wording, with reword or keep."
    )

    def action(self, operation: str) -> str:
        return f"{self.verb} lesson"


class Settled(Result):
    id: str
    outcome: str


@operation("POST /lessons/{lesson_id}", effect="changes")
def settle_lesson(caller: Caller, args: SettleLesson) -> Settled:
    """Keep a lesson as a bullet of the playbook, reword it, dismiss it, or undo that."""
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        project = projects.find(caller, args.project)
        lesson = _lesson(caller, project, args.lesson_id)
        choice = lesson.choice or LessonChoice(project=project, member_id=caller.member_id, lesson=lesson.id)
        lesson.choice = choice
        act = {"keep": _keep, "reword": _reword, "dismiss": _dismiss, "undo": _undo}[args.verb]
        outcome = act(caller, lesson, choice, args.text)
        choice.save()
        projects.next_revision(project)
    if choice.bullet:
        review_bullets.enqueue()
    return Settled(id=lesson.id, outcome=outcome)


def _lesson(caller: Caller, project: Project, lesson_id: str) -> Lesson:
    for lesson in (*pitfalls.find(caller, project), *fixes.find(caller, project)):
        if lesson.id == lesson_id:
            return fixes.explain(caller, lesson)
    raise NotFound(f"`{project.name}` has no lesson `{lesson_id}`. `wakeiq lessons list` shows their ids.")


def _keep(caller: Caller, lesson: Lesson, choice: LessonChoice, text: str) -> str:
    if choice.verdict == Verdict.KEPT:
        return _reword(caller, lesson, choice, text) if text else "It is kept already."
    _require_right_to_share(caller)
    choice.verdict, choice.wording = Verdict.KEPT, text or choice.wording
    playbook = books.lock(caller, choice.project.name)[0]
    editor = Editor(playbook)
    new = Delta.parse({"operation": "ADD", "bullet": {"content": lesson.wording, "section": _SECTION}})
    (added,) = editor.apply([new])
    editor.commit(caller.name)
    # A bullet that was there already is not ours to change or delete.
    choice.bullet = "" if added.merged else added.bullet_id
    readers = ", which your colleagues read too" if has_colleagues(caller) else ""
    return f"Kept in the playbook of `{choice.project.name}`{readers}."


def _reword(caller: Caller, lesson: Lesson, choice: LessonChoice, text: str) -> str:
    if not text:
        raise Refused("Give the new wording as `text`.", fields={"text": "This must not be empty."})
    if choice.bullet:
        _require_right_to_share(caller)
        _change_bullet(caller, choice, {"operation": "UPDATE", "updates": {"content": text}})
    choice.wording = text
    return "Reworded."


def _dismiss(caller: Caller, lesson: Lesson, choice: LessonChoice, text: str) -> str:
    if choice.verdict == Verdict.KEPT:
        raise Conflict("This lesson is kept in the playbook. Undo that first.")
    choice.verdict = Verdict.DISMISSED
    return "Dismissed. Your agents are no longer told."


def _undo(caller: Caller, lesson: Lesson, choice: LessonChoice, text: str) -> str:
    verdict, choice.verdict = choice.verdict, ""
    if verdict == Verdict.KEPT:
        _change_bullet(caller, choice, {"operation": "DELETE"})
        choice.bullet = ""
        return "It is no longer kept in the playbook."
    if verdict == Verdict.DISMISSED:
        return "It is no longer dismissed."
    if not choice.wording:
        raise Conflict("There is nothing to undo: this lesson is as it was learned.")
    choice.wording = ""
    return "It has its first wording again."


def _change_bullet(caller: Caller, choice: LessonChoice, change: dict) -> None:
    """Unless someone has deleted it in the playbook since."""
    playbook = books.of_project(choice.project)
    if playbook and playbook.bullets.live().filter(uid=choice.bullet).exists():
        editor = Editor(books.lock_existing(caller, choice.project.name))
        editor.apply([Delta.parse(change | {"bullet_id": choice.bullet})])
        editor.commit(caller.name)


def has_colleagues(caller: Caller) -> bool:
    return members.of(caller).exclude(id=caller.member_id).exists()


def _require_right_to_share(caller: Caller) -> None:
    """What has been read cannot be taken back."""
    if not caller.can_destroy and has_colleagues(caller):
        raise Forbidden(
            f"Colleagues read the playbook, and `{caller.name}` may not show them what a session taught. "
            "Keep it on the Playbooks page."
        )
