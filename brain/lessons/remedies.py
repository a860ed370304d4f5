"""Which of the things that made an error pass may be passed on."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from django.db.models import Max

from brain.lessons.lesson import count_sessions
from brain.lessons.models import Failure, Pass
from wakeiq.accounts.access import Caller
from wakeiq.models import Project
from wakeiq_client.shared import causes, guards, steps

# With any other kind of error, the command itself was right.
WRONG_TO_RUN = (causes.Kind.MISUSE, causes.Kind.REFUSAL)


@lru_cache(maxsize=4096)
def last_step(command: str) -> steps.Step:
    return (steps.steps_of(command) or [steps.Step([])])[-1]


def sound(caller: Caller, project: Project, failures: Collection[Failure]) -> list[Failure]:
    """Those whose remedy gets round no guard, and has not itself failed since it last worked."""
    refused = {one.signature for one in failures if one.kind == causes.Kind.REFUSAL}
    fixed = [one for one in failures if one.remedy and one.signature not in refused and _is_safe(one.fix)]
    broken = _failing_now(caller, project, {last_step(one.fix).form for one in fixed if one.fix})
    return [one for one in fixed if last_step(one.fix).form not in broken]


def commonest(fixed: list[Failure]) -> list[Failure]:
    """Those that share the remedy that most sessions used. Of equals, the simplest."""
    alike = defaultdict(list)
    for failure in sorted(fixed, key=lambda one: len(one.fix)):
        alike[_approach(failure)].append(failure)
    return max(alike.values(), key=count_sessions, default=[])


def _approach(failure: Failure) -> tuple[str, str]:
    return failure.remedy, last_step(failure.fix).outline


@lru_cache(maxsize=4096)
def _is_safe(fix: str) -> bool:
    """The client has checked, but anyone with a token can send a failure."""
    return not guards.is_unsafe_command(fix)


def _failing_now(caller: Caller, project: Project, forms: Iterable[str]) -> set[str]:
    among = {"session__project": project, "form__in": forms}
    failures = Failure.objects.within(caller).filter(kind__in=WRONG_TO_RUN, **among)
    failed_at = dict(failures.values_list("form").annotate(Max("at")))
    passes = Pass.objects.within(caller).filter(session__project=project, form__in=failed_at)
    passed_at = dict(passes.values_list("form").annotate(Max("at")))
    return {form for form, at in failed_at.items() if form not in passed_at or passed_at[form] < at}
