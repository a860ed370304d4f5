"""Fit what a text states to what the project has observed before."""

import re

from timeline import entities
from timeline.extraction.found import Found
from timeline.extraction.suites import FAILED, PASSED
from wakeiq.models import Project
from wakeiq.projects import key_of

_ALL_PASS = re.compile(r"(?i)\ball \d+ tests")


def fitted(project: Project, found: list[Found], text: str) -> list[Found]:
    known = entities.by_keys(project, {FAILED, PASSED, *(key_of(one.entity) for one in found)})
    # "Redis is down" must not take the place of Redis's version.
    versions = {key for key, entity in known.items() if entity.is_version}
    found = [
        one._replace(entity=f"{one.entity} status") if key_of(one.entity) in versions and one.value.isalpha() else one
        for one in found
    ]
    # "All 43 tests pass" ends the failures, unless that many passed beside them.
    stated = {one.entity: one for one in found}
    if FAILED in known and FAILED not in stated and PASSED in stated and _ALL_PASS.search(text):
        passed_before = known[PASSED].number if PASSED in known else 0
        if float(stated[PASSED].value) > (passed_before or 0):
            found.append(stated[PASSED]._replace(entity=FAILED, value="0"))
    return found
