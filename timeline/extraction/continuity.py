"""Fit what a text states to what the project has observed before."""

import re

from timeline import entities
from timeline.extraction.found import Found
from timeline.models import Entity
from wakeiq.models import Project
from wakeiq.projects import key_of

_ALL_PASS = re.compile(r"(?i)\ball \d+ tests")
_RUNS_READ = 200


def fitted(project: Project, found: list[Found], text: str) -> list[Found]:
    known = entities.by_keys(project, {"tests failed", "tests passed", *(key_of(one.entity) for one in found)})
    # "Redis is down" must not take the place of Redis's version.
    versions = {key for key, entity in known.items() if entity.is_version}
    found = [
        one._replace(entity=f"{one.entity} status") if key_of(one.entity) in versions and one.value.isalpha() else one
        for one in found
    ]
    is_whole_run = _ALL_PASS.search(text)
    run = {one.entity: float(one.value) for one in found if _is_a_count(one) and (one.confidence == 1 or is_whole_run)}
    return [*found, Found("tests failed", "metric", "0")] if _clears_the_failures(run, known) else found


def _is_a_count(one: Found) -> bool:
    return one.entity.startswith("tests ") and one.observation_type == "metric"


def _clears_the_failures(run: dict[str, float], known: dict[str, Entity]) -> bool:
    """A runner does not print "0 failed", so the last failures would stand for ever. A smaller run proves nothing."""
    failed, passed = known.get("tests failed"), known.get("tests passed")
    if "tests passed" not in run or "tests failed" in run or not failed or not failed.number:
        return False
    if not passed:
        return True
    since = passed.observations.filter(retracted=False).order_by("-observed_at", "-id")
    if last_clean := failed.observations.filter(number=0, retracted=False).order_by("-observed_at").first():
        since = since.filter(observed_at__gt=last_clean.observed_at)
    elif first := failed.observations.order_by("observed_at").first():
        since = since.filter(observed_at__gte=first.observed_at)
    most = max((number or 0 for number in since.values_list("number", flat=True)[:_RUNS_READ]), default=0)
    return run["tests passed"] + run.get("tests skipped", 0) > most
