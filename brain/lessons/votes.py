"""Which sessions were told a lesson, and what they did then."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from brain.lessons import ids, remedies
from brain.lessons.lesson import Lesson
from brain.lessons.models import Failure, Pass, Telling
from brain.lessons.rules.finding import Saying
from brain.sessions import capture
from brain.sessions.models import Session
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.jobs.write_behind import WriteBehind
from wakeiq.models import Project
from wakeiq.storage import db

_TELLINGS_READ = 5000

# A project, a member, a session's label and a lesson.
_Told = tuple[int, int, str, str]


class Votes(Record):
    told: int = Field(0, description="The sessions that were told. The others count among those.")
    followed: int = Field(0, description="Ran what it advises, and that passed.")
    advice_failed: int = Field(0, description="Ran what it advises, and that failed.")
    met_again: int = Field(0, description="Made the mistake all the same.")
    avoided: int = Field(0, description="Were kept, and did not make the mistake.")


def note_told(caller: Caller, project_id: int, session: str, lesson_ids: Iterable[str]) -> None:
    """It is written a moment later, so that a hook stays quick."""
    told = {(project_id, caller.member_id, session, lesson): (caller, timezone.now()) for lesson in lesson_ids}
    if told and session and caller.can_write:
        _buffer.add(told)


def count(caller: Caller, project: Project, lessons: list[Lesson]) -> dict[str, Votes]:
    """By lesson, from the caller's own sessions and those that are shared."""
    _buffer.hurry()
    readable = Session.objects.within(caller).filter(project=project)
    tellings = project.tellings.filter(Q(member=caller.member_id) | Q(session__in=readable.values("label")))
    latest = tellings.order_by("-id")[:_TELLINGS_READ]
    kept = readable.filter(label__in=latest.values("session"))
    session_ids = {(member, label): one for one, member, label in kept.values_list("id", "member_id", "label")}
    failures = defaultdict(list)
    for failure in Failure.objects.filter(session__in=kept):
        failures[failure.session_id].append(failure)
    passes = Pass.objects.filter(session__in=kept, form__in={_advised_form(one) for one in lessons if one.advice})
    passed_at = {(one, form): at for one, form, at in passes.values_list("session_id", "form", "at")}

    by_id, votes = {lesson.id: lesson for lesson in lessons}, {lesson.id: Votes() for lesson in lessons}
    for telling in latest:
        session_id = session_ids.get((telling.member_id or 0, telling.session))
        if telling.lesson not in by_id or not (session_id or telling.member_id == caller.member_id):
            continue
        lesson = by_id[telling.lesson]
        votes[lesson.id].told += 1
        if session_id:
            passed = passed_at.get((session_id, _advised_form(lesson)))
            later = [one for one in failures[session_id] if one.at > telling.at]
            _add(votes[lesson.id], lesson, later, has_followed=bool(passed and passed > telling.at))
    return votes


def count_for_rules(caller: Caller, project: Project, rules: dict[str, list[Saying]]) -> dict[str, Votes]:
    """A rule has not worked in a session that was told it, and in which the person had to say it again."""
    _buffer.hurry()
    by_wording = {saying.key: rule for rule, sayings in rules.items() for saying in sayings} | {
        one: one for one in rules
    }
    tellings = project.tellings.filter(member=caller.member_id, lesson__startswith=ids.OF_RULES)
    latest = tellings.order_by("-id")[:_TELLINGS_READ]
    own_sessions = project.sessions.filter(member=caller.member_id, label__in=latest.values("session"))
    kept, votes = set(own_sessions.values_list("label", flat=True)), {rule: Votes() for rule in rules}
    told_at = {(by_wording[one.lesson], one.session): one.at for one in latest if one.lesson in by_wording}
    for (rule, session), at in told_at.items():
        said_again = any(one.session == session and one.at > at for one in rules[rule])
        votes[rule].told += 1
        votes[rule].met_again += said_again
        votes[rule].avoided += session in kept and not said_again
    return votes


def _add(votes: Votes, lesson: Lesson, later: list[Failure], *, has_followed: bool) -> None:
    # Advice that has failed is no longer in the lesson, so this goes by its evidence.
    advised = {remedies.last_step(one.fix).form for one in lesson.failures if one.fix}
    if any(one.form in advised and one.kind in remedies.WRONG_TO_RUN for one in later):
        votes.advice_failed += 1
    elif any(ids.of_pitfall(one) == lesson.id for one in later):
        votes.met_again += 1
    else:
        votes.followed += has_followed
        votes.avoided += not lesson.example


def _advised_form(lesson: Lesson) -> str:
    """With any operands, unless those are all that tells the advice from the mistake."""
    advice, mistake = remedies.last_step(lesson.advice), remedies.last_step(lesson.failures[0].command)
    return advice.form if advice.outline == mistake.outline else advice.outline


def _write(told: dict[_Told, tuple[Caller, datetime]]) -> None:
    with db.writing():
        alive = {project.id: project for project in projects.lock_by_ids({key[0] for key in told})}
        for (project_id, member_id, session, lesson), (caller, at) in told.items():
            if project_id in alive and not capture.is_erased(caller, alive[project_id], session):
                row = {"project_id": project_id, "member_id": member_id, "session": session, "lesson": lesson}
                if not Telling.objects.filter(**row).exists():
                    Telling.objects.create(at=at, **row)


_buffer = WriteBehind(_write, combine=lambda earlier, later: earlier)
flush, hurry = _buffer.flush, _buffer.hurry
