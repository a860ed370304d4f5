"""What a run of tests says about a project's whole suite."""

from datetime import timedelta

from django.utils import timezone

from timeline import entities, quantities
from timeline.extraction.found import Found
from timeline.models import Entity
from wakeiq import limits
from wakeiq.models import Project
from wakeiq_client.shared import SuiteRun

PASSED = "tests passed"
FAILED = "tests failed"
SKIPPED = "tests skipped"
TIME = "test time"
FAILING = "failing tests"
_STAND_IN = 0.5  # the confidence of counts from a partial run
# A suite may really shrink, so its size is not remembered for ever.
_SIZE_HOLDS_FOR = timedelta(days=7)
_NAMES_SHOWN = 10
_NAME_CHARS = (limits.LINE_CHARS - 50) // 10 - 2


def observations(project: Project | None, run: SuiteRun, *, has_command: bool) -> list[Found]:
    known = entities.by_keys(project, {PASSED, FAILED, SKIPPED, FAILING}) if project else {}
    failed_before = _number(known, FAILED)
    is_smaller = _is_smaller(run, known, has_command=has_command)
    if (run.is_whole and not is_smaller) or _stopped_only_at_the_end(run, known):
        return _of_a_whole_run(run, known)
    if not _has_had_a_whole_run(known):
        # Some tests' counts are better than none, though they cannot say that nothing fails.
        return [one._replace(confidence=_STAND_IN) for one in _counts(run, known) + _failures(run)]
    was_cut_short = not run.is_partial and (has_command or not is_smaller)
    return _failures(run) if was_cut_short and run.failed > failed_before else []


def _of_a_whole_run(run: SuiteRun, known: dict[str, Entity]) -> list[Found]:
    found = _failures(run)
    if run.is_clean:
        found.append(_count(FAILED, 0))
    elif not run.failed:
        return []  # it failed in some way that its summary does not show
    if FAILING in known and not run.failing:
        found.append(Found(FAILING, "state", "none" if run.is_clean else "not named"))
    if run.seconds is not None:
        found.append(Found(TIME, "metric", quantities.plain(run.seconds), "s"))
    return found + _counts(run, known)


def _failures(run: SuiteRun) -> list[Found]:
    found = [_count(FAILED, run.failed)] if run.failed else []
    if run.failing:
        names = ", ".join(name[:_NAME_CHARS] for name in sorted(run.failing)[:_NAMES_SHOWN])
        more = len(run.failing) - _NAMES_SHOWN
        found.append(Found(FAILING, "state", f"{names} and {more} more" if more > 0 else names))
    return found


def _counts(run: SuiteRun, known: dict[str, Entity]) -> list[Found]:
    if not run.passed:
        return []
    found = [_count(PASSED, run.passed)]
    if run.skipped or _number(known, SKIPPED):
        found.append(_count(SKIPPED, run.skipped))
    return found


def _is_smaller(run: SuiteRun, known: dict[str, Entity], *, has_command: bool) -> bool:
    """A command does not tell all: it may have run in one package's folder, or have been piped in without its line."""
    passed = known.get(PASSED)
    if run.passed is None or not passed or not passed.observed_at:
        return False
    if timezone.now() - passed.observed_at > _SIZE_HOLDS_FOR:
        return False
    size = run.passed + run.failed + run.skipped
    passed_before, failed_before = _number(known, PASSED), _number(known, FAILED)
    may_leave_the_failures_out = run.is_clean and failed_before > 0 and size <= passed_before
    return size < (passed_before + failed_before) / 2 or (may_leave_the_failures_out and not has_command)


def _stopped_only_at_the_end(run: SuiteRun, known: dict[str, Entity]) -> bool:
    """It gave up at a failure, but had run as many tests as the last whole run. That is usual with Cargo."""
    size_before = _number(known, PASSED) + _number(known, FAILED)
    return bool(run.failed and not run.is_partial and 0 < size_before <= (run.passed or 0) + run.failed)


def _has_had_a_whole_run(known: dict[str, Entity]) -> bool:
    failed = known.get(FAILED)
    return bool(failed and failed.observations.filter(retracted=False, confidence__gt=_STAND_IN).exists())


def _number(known: dict[str, Entity], key: str) -> float:
    return (known[key].number or 0) if key in known else 0


def _count(entity: str, count: int) -> Found:
    return Found(entity, "metric", str(count))
