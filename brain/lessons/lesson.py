"""A lesson as it is worked out, before it is told or shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from brain.lessons.models import Failure, LessonChoice, Verdict
from wakeiq.accounts.access import Caller
from wakeiq.models import Project


@dataclass
class Lesson:
    id: str
    text: str
    failures: list[Failure]  # its evidence, the latest first
    advice: str = ""  # the command that it recommends, as it was run
    cost: float = 0
    example: Failure | None = None  # of a fix: the failure whose remedy it tells
    # Why it is no longer told, if it is not.
    has_gone: bool = False
    is_old: bool = False
    choice: LessonChoice | None = None

    @property
    def verdict(self) -> str:
        return self.choice.verdict if self.choice else ""

    @property
    def wording(self) -> str:
        return (self.choice and self.choice.wording) or self.text

    @property
    def last_met(self) -> datetime:
        return self.failures[0].at

    @property
    def holds(self) -> bool:
        """One that was kept does not grow old."""
        if self.verdict == Verdict.DISMISSED or self.has_gone:
            return False
        return self.verdict == Verdict.KEPT or not self.is_old


def count_sessions(failures: Iterable[Failure]) -> int:
    return len({failure.session_id for failure in failures})


def with_choices(caller: Caller, project: Project, lessons: list[Lesson]) -> list[Lesson]:
    own = project.lesson_choices.filter(member=caller.member_id) if lessons else ()
    choices = {choice.lesson: choice for choice in own}
    for lesson in lessons:
        lesson.choice = choices.get(lesson.id)
    return lessons
