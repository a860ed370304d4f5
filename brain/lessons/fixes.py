"""Fixes: what made an error pass, told when the error comes again."""

import re
from collections.abc import Collection
from datetime import timedelta

from brain.lessons import ids, pitfalls, remedies, wording
from brain.lessons.lesson import Lesson, with_choices
from brain.lessons.models import Failure
from contexts.models import Context
from wakeiq.accounts.access import Caller
from wakeiq.language.substance import only_announces
from wakeiq.models import Project
from wakeiq_client.shared import attempts, causes, guards

_FAILURES_READ = 50
_MOST_TOLD = 2
_EXPLANATION_CHARS = 300
_IN_ANY_ERROR = frozenset("error fatal failed found unknown cannot with from this that".split())
# A hook may have sent the turn, with its own clock's time, before the transcript had it.
_SENT_WITHIN = timedelta(seconds=10)


def for_error(caller: Caller, project: Project, output: str, given: Collection[str]) -> list[Lesson]:
    signatures = [cause.signature for cause in causes.find(causes.lines_of(output))]
    fresh = [one for one in signatures if ids.of_fix(one) not in given]
    same = Failure.objects.within(caller).filter(session__project=project, signature__in=fresh)
    lessons = _lessons(caller, project, list(same.order_by("-at", "-id")[:_FAILURES_READ]))
    return [explain(caller, lesson) for lesson in lessons if lesson.holds][:_MOST_TOLD]


def find(caller: Caller, project: Project) -> list[Lesson]:
    """The latest first, without their explanations."""
    return _lessons(caller, project, pitfalls.recent_failures(caller, project)[0])


def explain(caller: Caller, lesson: Lesson) -> Lesson:
    """Adds what the agent said of the fix."""
    if lesson.example and (said := _explanation(caller, lesson.example)):
        lesson.text += f" The agent said: {wording.quoted(said, _EXPLANATION_CHARS)}"
    return lesson


def _lessons(caller: Caller, project: Project, failures: list[Failure]) -> list[Lesson]:
    by_error = pitfalls.grouped(failures, lambda one: one.signature)
    lessons = []
    for signature, fixed in pitfalls.grouped(
        remedies.sound(caller, project, failures), lambda one: one.signature
    ).items():
        if example := _best(fixed):
            day = f"{example.at.astimezone(caller.zone):%Y-%m-%d}"
            text = f"On {day} {wording.as_code(example.command)} failed with {wording.quoted(example.error)}"
            text += f" {wording.remedy(example, example.fix)}"
            lessons.append(Lesson(ids.of_fix(signature), text, by_error[signature], example.fix, example=example))
    return with_choices(caller, project, lessons)


def _best(fixed: list[Failure]) -> Failure | None:
    if by_command := [one for one in fixed if one.remedy != attempts.Remedy.EDITS]:
        return max(remedies.commonest(by_command), key=lambda one: one.at)
    latest, *earlier = fixed
    # Where a linter complains is where to edit. And edits to other files each time were not about this error.
    if latest.kind == causes.Kind.FINDING and not latest.fix:
        return None
    return latest if not earlier or any(set(one.files) & set(latest.files) for one in earlier) else None


def _explanation(caller: Caller, failure: Failure) -> str:
    if not failure.explained_at:
        return ""
    session = failure.session
    turns = Context.objects.within(caller).kept().turns().in_session(session.project_id, session.label)
    own = turns.filter(member=session.member_id, author_type="ai-agent", rewound=False)
    # With the time in the query, SQLite would go by the project's index and not the session's.
    times = own.order_by("id").values_list("timestamp", "id")
    fitting = [(at, turn_id) for at, turn_id in times if timedelta() <= at - failure.explained_at <= _SENT_WITHIN]
    if not fitting:
        return ""
    said = Context.objects.values_list("content", flat=True).get(id=min(fitting)[1])
    opening = re.sub(r"(?s)```.*?(?:```|$)", "", said)[: 2 * _EXPLANATION_CHARS]
    if guards.is_unsafe_advice(opening) or only_announces(said) or not _bears_on(failure, opening):
        return ""
    return opening.strip()


def _bears_on(failure: Failure, said: str) -> bool:
    """An agent explains its edits. After a mere change of command it has often gone on to something else."""
    if failure.files:
        return True
    telling = _words(failure.error) | (_words(failure.fix) - _words(failure.command))
    return not telling.isdisjoint(_words(said[:_EXPLANATION_CHARS]))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{4,}", text.lower())) - _IN_ANY_ERROR
