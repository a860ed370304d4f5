"""Read observations out of text, by rules. A wrong one is worse than a missed one, so doubt yields nothing."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from timeline.context_block import HEADING
from timeline.extraction import prose, tools
from timeline.extraction.found import Found
from wakeiq.text.ids import CONTEXT_ID
from wakeiq_client.shared import COLOURS, SuiteRun, suite_runs

# Whatever follows one of these came from WakeIQ, and would only be observed again.
_OWN_REPLY = re.compile(rf"Recalled from WakeIQ|^Found \d+ context\(s\):|\b(?:id:|as) {CONTEXT_ID.pattern}")
_LIST_ITEM = re.compile(r"\s+|[-*+•|]|\d+[.)] ")
_LOGGED_AT = re.compile(r"\[?(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:\.\d{1,6})?(?:Z|[+-]\d\d:?\d\d)?)")
_MOST = 500


class Reading(NamedTuple):
    found: list[Found]
    run: SuiteRun | None


def extract(text: str, command: str = "", exit_status: int | None = None) -> Reading:
    """With a `command`, the text is its output: only the formats of known tools are read, never prose."""
    lines = _lines(text)
    found, other_lines = tools.read(lines, command)
    run = suite_runs.read(command, "\n".join(lines), exit_status)
    if not command and not run:  # a failing test quotes code and made-up values
        found += _from_prose(other_lines)
    if run and not run.is_whole:
        found = [one for one in found if one.entity != "coverage"]
    return Reading(list(_without_repeats(found))[-_MOST:], run)


def _from_prose(lines: list[str]) -> Iterator[Found]:
    read, in_unreal_list = cache(lambda line: list(prose.read(line))), False
    for line in lines:
        if in_unreal_list and _LIST_ITEM.match(line):
            continue
        in_unreal_list, logged = prose.introduces_the_unreal(line), _LOGGED_AT.match(line)
        yield from (one._replace(logged_at=logged[1]) if logged else one for one in read(line))


def _without_repeats(found: list[Found]) -> Iterator[Found]:
    """A value that comes back after another is no repeat: the last one stated must end up current."""
    latest: dict[str, Found] = {}
    for one in found:
        if latest.get(one.entity) != one:
            latest[one.entity] = one
            yield one


def _lines(text: str) -> list[str]:
    kept, in_block = [], False
    for line in COLOURS.sub("", text).splitlines():
        if _OWN_REPLY.search(line):
            break
        in_block = HEADING in line or (in_block and line.lstrip().startswith("- "))
        if not in_block and line.strip():
            kept.append(line.rstrip())
    return kept
