"""Pitfalls: failures that several sessions met, and that knowing would have avoided."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta

from brain.lessons import ids, remedies, wording
from brain.lessons.lesson import Lesson, count_sessions, with_choices
from brain.lessons.models import Failure, Pass
from brain.lessons.remedies import last_step
from brain.sessions.models import Session
from wakeiq.accounts.access import Caller
from wakeiq.models import Project
from wakeiq_client.shared import attempts, causes

MOST_TOLD = 5
# Both are counted back from the project's latest session, not from today.
FORGOTTEN_AFTER = timedelta(days=60)
_HALF_LIFE = timedelta(days=30)
_QUIET_SESSIONS = 20  # for each that met it. After so many without it, it is too rare for every briefing.
# Only the latest sessions are read, so that a long history costs no more than a short one.
SESSIONS_READ = 500
_LEAST_SESSIONS = 2
# For an error of no known kind that nothing has put right.
_LEAST_SESSIONS_UNEXPLAINED = 3
_COST_OF_A_TRY = 0.1  # beside 1 for each session
_MOST_TRIES_COUNTED = 5
_WORTH_WITHOUT_ADVICE = 0.6
_MOST_REFUSED_NAMED = 4
_MOST_FINDINGS_QUOTED = 4
_MOST_RULES_NAMED = 5
_FINDING_CHARS = 90

Groups = dict[str, list[Failure]]


def to_tell(lessons: list[Lesson]) -> list[Lesson]:
    return [lesson for lesson in lessons if lesson.holds][:MOST_TOLD]


def recent_failures(caller: Caller, project: Project) -> tuple[list[Failure], list[datetime]]:
    """The latest first, and when each of the sessions that were read ended."""
    sessions = Session.objects.within(caller).filter(project=project).exclude(member=None).order_by("-ended_at", "-id")
    ends = dict(sessions.values_list("id", "ended_at")[:SESSIONS_READ])
    return list(Failure.objects.filter(session__in=ends).order_by("-at", "-id")), list(ends.values())


def find(caller: Caller, project: Project) -> list[Lesson]:
    """The costliest first, with those that are no longer told."""
    failures, ends = recent_failures(caller, project)
    repeated = _repeated(grouped(failures, lambda one: one.signature))
    if not repeated:
        return []
    now = max(ends)
    failures = [one for one in failures if one.signature in repeated]
    advisable = {one.id for one in remedies.sound(caller, project, failures) if _lasts(one)}
    past = _past(caller, project, failures)
    lessons = []
    for lesson_id, own in grouped(failures, ids.of_pitfall).items():
        standing = [one for one in own if one.id not in past]
        has_gone = count_sessions(standing) < _LEAST_SESSIONS
        evidence = own if has_gone else standing
        fixed = [one for one in evidence if one.id in advisable]
        if lesson_id == ids.LINT:
            lesson = _of_lint(evidence, now)
        elif _was_avoidable(evidence, fixed):
            lesson = _of_refusal(evidence) if evidence[0].kind == causes.Kind.REFUSAL else _of_error(evidence, fixed)
        else:
            continue
        lesson.has_gone, lesson.is_old = has_gone, _is_old(lesson, ends)
        lesson.cost *= _cost(lesson.failures, now)
        lessons.append(lesson)
    return with_choices(caller, project, sorted(lessons, key=lambda lesson: -lesson.cost))


def _is_old(lesson: Lesson, ends: list[datetime]) -> bool:
    since = sum(end > lesson.last_met for end in ends)
    return lesson.last_met < max(ends) - FORGOTTEN_AFTER or since > _QUIET_SESSIONS * count_sessions(lesson.failures)


def grouped(failures: list[Failure], key: Callable[[Failure], str]) -> Groups:
    groups = defaultdict(list)
    for failure in failures:
        groups[key(failure)].append(failure)
    return groups


def _repeated(groups: Groups) -> Groups:
    return {key: own for key, own in groups.items() if count_sessions(own) >= _LEAST_SESSIONS}


def _past(caller: Caller, project: Project, failures: list[Failure]) -> set[int]:
    """The ids of those that came before a failing command worked again.

    A linter passes whenever the code is right, so its passing says nothing. Neither does a pass in a session that met
    the error, or that ran what has to come first.
    """
    calls = [one for one in failures if one.kind != causes.Kind.FINDING]
    if not calls:
        return set()
    forms = {one.form for one in calls} | {form for one in calls for form in _preparation(one)}
    passes = Pass.objects.within(caller).filter(session__project=project, form__in=forms, at__gt=calls[-1].at)
    passed_at: dict[str, dict[int, datetime]] = defaultdict(dict)
    for form, session_id, at in passes.values_list("form", "session_id", "at"):
        passed_at[form][session_id] = at
    past = set()
    for own in grouped(calls, _cause).values():
        excused = {one.session_id for one in own}
        excused |= {session_id for one in own for form in _preparation(one) for session_id in passed_at[form]}
        first_failed = {one.form: one.at for one in own}
        worked_again = [
            at
            for form, failed_at in first_failed.items()
            for session_id, at in passed_at[form].items()
            if at > failed_at and session_id not in excused
        ]
        if worked_again:
            latest = max(worked_again)
            past |= {one.id for one in own if one.at < latest}
    return past


def _cause(failure: Failure) -> str:
    """A hook may refuse several commands in the same words, and stop refusing only one of them."""
    is_refusal = failure.kind == causes.Kind.REFUSAL
    return f"{failure.signature} {_head(failure) if is_refusal else ''}"


def _preparation(failure: Failure) -> list[str]:
    return [last_step(failure.fix).form] if failure.remedy == attempts.Remedy.FIRST else []


def _lasts(fixed: Failure) -> bool:
    """Whether its remedy is one that another session can repeat."""
    return fixed.remedy != attempts.Remedy.EDITS and "/tmp/" not in fixed.fix and "worktrees/" not in fixed.fix


def _was_avoidable(failures: list[Failure], fixed: list[Failure]) -> bool:
    """An error that edits put right was a fault in that day's code."""
    if failures[0].kind != causes.Kind.OTHER or fixed:
        return True
    return count_sessions(failures) >= _LEAST_SESSIONS_UNEXPLAINED and not any(one.files for one in failures)


def _cost(failures: list[Failure], now: datetime) -> float:
    by_session = {one.session_id: one for one in sorted(failures, key=lambda one: one.tries)}
    return sum(
        0.5 ** max(0, (now - one.at) / _HALF_LIFE) * (1 + _COST_OF_A_TRY * min(one.tries, _MOST_TRIES_COUNTED))
        for one in by_session.values()
    )


def _of_error(failures: list[Failure], fixed: list[Failure]) -> Lesson:
    by_head = _by_head(failures)
    alike = remedies.commonest(fixed) or by_head[0]
    example = min(alike, key=_intricacy)
    others = _one_of_each_other_session(example, failures)
    left_out = wording.particulars_of(example.command, [one.command for one in others])
    command = wording.as_code(wording.leaving_out(left_out, example.command))
    error = wording.quoted(wording.error_in_general(example.error, [one.error for one in others]))
    text = f"{command}{' and the like' if by_head[1:] else ''} failed in {count_sessions(failures)} sessions: {error}"
    if not fixed:
        return Lesson(ids.of_pitfall(example), text, failures, cost=_WORTH_WITHOUT_ADVICE)
    if example.rule == causes.FORMATTING:  # the files to format are other ones each time
        left_out |= wording.particulars_of(example.fix)
    text += f" {wording.remedy(example, wording.leaving_out(left_out, example.fix))}"
    return Lesson(ids.of_pitfall(example), text, failures, example.fix, cost=1)


def _intricacy(failure: Failure) -> tuple[int, int]:
    """The best example is a short one, whose fix changes little."""
    return len(last_step(failure.fix).terms - last_step(failure.command).terms), len(failure.command + failure.fix)


def _of_refusal(failures: list[Failure]) -> Lesson:
    by_head = _by_head(failures)
    named = [own for own in by_head if count_sessions(own) >= _LEAST_SESSIONS] or by_head
    commands = ", ".join(wording.as_code(_head(own[0])) for own in named[:_MOST_REFUSED_NAMED])
    example = min(named[0], key=lambda one: len(one.error))
    others = _one_of_each_other_session(example, failures)
    error = wording.quoted(wording.error_in_general(example.error, [one.error for one in others]))
    text = f"Calls of {commands} were refused in {count_sessions(failures)} sessions: {error}"
    return Lesson(ids.of_pitfall(example), text, failures, cost=1)


def _of_lint(failures: list[Failure], now: datetime) -> Lesson:
    by_rule = grouped(failures, lambda one: one.signature)
    lately = [own for own in by_rule.values() if own[0].at >= now - FORGOTTEN_AFTER]
    rules = sorted(lately or by_rule.values(), key=lambda own: -_cost(own, now))
    evidence = sorted((one for own in rules for one in own), key=lambda one: one.at, reverse=True)
    command = _head(_by_head(evidence)[0][0])
    text = f"Lint failed in {count_sessions(evidence)} sessions, as in {wording.as_code(command)}, most often on "
    text += ", ".join(map(_finding, rules[:_MOST_FINDINGS_QUOTED]))
    if others := [own[0].rule for own in rules[_MOST_FINDINGS_QUOTED:] if own[0].rule]:
        text += f", and then on {wording.quoted(', '.join(others[:_MOST_RULES_NAMED]))}"
    return Lesson(ids.LINT, f"{text}.", evidence, cost=1)


def _finding(failures: list[Failure]) -> str:
    """In the words that the linter used most."""
    messages = {one.session_id: wording.without_location(one.error) for one in failures}.values()
    example = Counter(sorted(messages, key=len)).most_common(1)[0][0]
    others = list(messages)
    others.remove(example)
    message, rule = wording.error_in_general(example, others), failures[0].rule
    quotation = wording.quoted(message, _FINDING_CHARS)
    return quotation if rule in quotation else wording.quoted(f"{rule}: {message}", _FINDING_CHARS)


def _head(failure: Failure) -> str:
    return last_step(failure.command).head


def _by_head(failures: list[Failure]) -> list[list[Failure]]:
    """The command that most sessions ran comes first."""
    return sorted(grouped(failures, _head).values(), key=count_sessions, reverse=True)


def _one_of_each_other_session(example: Failure, failures: list[Failure]) -> list[Failure]:
    return list({one.session_id: one for one in failures if one.session_id != example.session_id}.values())
