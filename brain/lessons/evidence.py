"""Store a session's failures and passes, and keep them with it. All of this runs inside a transaction."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from brain.lessons import ids
from brain.lessons.models import Failure, LessonChoice, Pass, Telling
from brain.lessons.rules.models import Rule
from brain.lessons.schemas import FailedCommand, PassedCommand
from brain.sessions.models import Session
from wakeiq.models import Project
from wakeiq_client.shared import steps

_MOST_FAILURES = 200  # of one session
_OF_THE_REMEDY = ("remedy", "fix", "files", "tries", "explained_at")


def store(
    session: Session, failed: Sequence[FailedCommand], passed: Sequence[PassedCommand], since: datetime | None = None
) -> None:
    """What is sent again changes nothing. What is from before `since` was erased with the turns around it."""
    if failed := [one for one in failed if not since or one.at >= since]:
        _store_failures(session, failed)
    if passed := [one for one in passed if not since or one.at >= since]:
        _store_passes(session, passed)


def _store_failures(session: Session, failed: list[FailedCommand]) -> None:
    known = {(row.signature, row.form): row for row in session.failures.all()}
    # A fork repeats the calls of the session that it came from, with their times.
    elsewhere = Failure.objects.filter(
        signature__in={one.signature for one in failed},
        at__in={one.at for one in failed},
        session__member=session.member_id,
        session__project__deleted=False,
    )
    repeated = set(elsewhere.exclude(session=session).values_list("signature", "at"))
    seen_before = {signature for signature, _ in repeated}
    last_repeated = max((at for _, at in repeated), default=None)
    for one in failed:
        if last_repeated and one.signature in seen_before and one.at <= last_repeated:
            continue
        new = Failure(session=session, form=steps.form_of(one.command), **one.model_dump(exclude_none=True))
        new.at = min(new.at, timezone.now())
        if row := known.get((new.signature, new.form)):
            _take_remedy(row, new)
        elif len(known) < _MOST_FAILURES:
            new.save()
            known[new.signature, new.form] = new


def _take_remedy(row: Failure, later: Failure) -> None:
    """A remedy, and then its explanation, may come some requests after the failure."""
    adds_explanation = later.explained_at and not row.explained_at and (later.fix, later.files) == (row.fix, row.files)
    if later.remedy and (not row.remedy or adds_explanation):
        for name in _OF_THE_REMEDY:
            setattr(row, name, getattr(later, name))
        row.save(update_fields=_OF_THE_REMEDY)


def _store_passes(session: Session, passed: list[PassedCommand]) -> None:
    known = dict(session.passes.values_list("form", "at"))
    latest = {one.form: min(one.at, timezone.now()) for one in sorted(passed, key=lambda one: one.at)}
    newer = [
        Pass(session=session, form=form, at=at) for form, at in latest.items() if form not in known or at > known[form]
    ]
    Pass.objects.bulk_create(newer, update_conflicts=True, unique_fields=["session", "form"], update_fields=["at"])


def fold(copy: Session, into: Session) -> None:
    """Before one copy of a session is dropped for another."""
    known = set(into.failures.values_list("signature", "form"))
    for failure in copy.failures.all():
        if (failure.signature, failure.form) not in known:
            Failure.objects.filter(id=failure.id).update(session=into)
    copy.passes.exclude(form__in=into.passes.values("form")).update(session=into)


def merge(source: Project, target: Project) -> None:
    """Failures and passes have moved with their sessions."""
    source.tellings.update(project=target)
    decided = set(target.lesson_choices.values_list("member_id", "lesson"))
    for choice in source.lesson_choices.all():
        if (choice.member_id, choice.lesson) not in decided:
            LessonChoice.objects.filter(id=choice.id).update(project=target)


def forget(session: Session) -> None:
    """Before it is deleted. A member's wording of a lesson that only this session taught may quote it."""
    project = session.project
    project.tellings.filter(session=session.label, member=session.member_id).delete()
    own = session.failures.all()
    others = Failure.objects.filter(session__project=project, signature__in=own.values("signature"))
    orphans = _lessons_of(own) - _lessons_of(others.exclude(session=session))
    project.lesson_choices.filter(lesson__in=orphans).update(wording="")


def forget_all_but(member_ids: QuerySet) -> None:
    """For members who have left for good."""
    for model in (Telling, LessonChoice, Rule):
        model.objects.exclude(member_id__in=member_ids).delete()


def _lessons_of(failures: QuerySet[Failure]) -> set[str]:
    return {lesson for one in failures for lesson in (ids.of_pitfall(one), ids.of_fix(one.signature))}
