"""A lesson as it is worked out, before it is told or shown."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

from brain.lessons.models import Failure, LessonChoice, Verdict
from wakeiq import seen
from wakeiq.accounts.access import Caller
from wakeiq.models import Project


@dataclass
class Learned:
    """Whatever a member can keep, reword or dismiss."""

    section: ClassVar[str]  # of the playbook, for one that is kept

    id: str
    text: str
    choice: LessonChoice | None = field(default=None, kw_only=True)

    @property
    def verdict(self) -> str:
        return self.choice.verdict if self.choice else ""

    @property
    def wording(self) -> str:
        return (self.choice and self.choice.wording) or self.text


@dataclass
class Lesson(Learned):
    """A pitfall or a fix."""

    section = "pitfalls"

    failures: list[Failure]  # its evidence, the latest first
    advice: str = ""  # the command that it recommends, as it was run
    cost: float = 0
    example: Failure | None = None  # of a fix: the failure whose remedy it tells
    # Why it is no longer told, if it is not.
    has_gone: bool = False
    is_old: bool = False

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


def facts_seen(text: str, verdict: str) -> seen.State:
    return {"the lesson": text, "your choice": verdict or "undecided"}
