"""Read a premise such as "node < 20", and judge it against a value. Plain rules: no database."""

import operator
import re
from typing import Literal, NamedTuple

from timeline import quantities
from timeline.models import Entity
from timeline.recorder import same_state

Status = Literal["holds", "broken", "unobserved", "incomparable"]

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!="}
_CONDITION = re.compile(r"([^<>=!≤≥≠~^]{1,200}?)\s*(?:(<=|>=|==|!=|[<>=≤≥≠])\s*([^<>=!≤≥≠\s][^<>=≤≥≠]*))?")
_A_SENTENCE = re.compile(r"\b(?:is|are|than|under|over|below|above|stays?|we)\b|\s[vV]?\d[\d.]*$|(?:\s+\S+){5}")


class Condition(NamedTuple):
    entity: str
    operator: str  # empty for a bare name, which means "as it is now"
    expected: str


def parse(text: str) -> Condition:
    """Raises ValueError, with examples."""
    if match := _CONDITION.fullmatch(text.strip()):
        sign = _SPELLINGS.get(match[2], match[2] or "")
        condition = Condition(" ".join(match[1].split()), sign, (match[3] or "").strip().strip("\"'"))
        is_ordered = _version(condition.expected) is not None or _quantity(condition.expected)
        if (is_ordered or sign in ("=", "!=")) if sign else not _A_SENTENCE.search(text):
            return condition
    raise ValueError(
        f'`{text[:60]}` is no premise. Write it like "node < 20", "p95 latency <= 200 ms", "ci = green" or "node"'
    )


def judge(condition: Condition, entity: Entity | None) -> Status:
    if not entity or not entity.observed_at:
        return "unobserved"
    compare = _OPERATORS[condition.operator or "="]
    if entity.number is not None:
        holds = _judge_number(condition, entity.number, entity.unit, entity.threshold_pct)
    elif _compares_parts(condition) and (wanted := _version(condition.expected)) and (seen := _version(entity.value)):
        holds = compare((seen + (0,) * len(wanted))[: len(wanted)], wanted)  # at the premise's precision
    elif condition.operator in ("", "=", "!="):
        holds = compare(same_state(entity.value, condition.expected), True)
    else:
        holds = (quantity := _quantity(entity.value)) and _judge_number(condition, *quantity, 0)
    return "incomparable" if holds is None else "holds" if holds else "broken"


def _compares_parts(condition: Condition) -> bool:
    """Two tags such as 3.12-alpine and 3.12-slim, or two hashes, are equal only as text."""
    if condition.operator in ("=", "!="):
        return bool(re.fullmatch(r"[vV]?\d+(?:\.\d+)*(?:\.[x*])?", condition.expected))
    return bool(condition.operator)


def _judge_number(condition: Condition, number: float, unit: str, tolerance_pct: float) -> bool | None:
    written = condition.expected
    if quantities.factor(unit, "B") and re.search(r"\d ?[kKMGT]i?$", written):  # 512M of memory
        written += "B"
    elif not unit:  # 1m or 1B of a count
        written = re.sub(r"(?<=\d)B$", "bn", re.sub(r"(?<=\d)m$", "M", written))
    wanted = _quantity(written)
    if not wanted or (scale := quantities.factor(wanted[1] or unit, unit or wanted[1])) is None:
        return None
    bound, number = (float(quantities.plain(one)) for one in (wanted[0] * scale, number))
    if (
        not condition.operator
    ):  # a measurement never repeats exactly, so it stays "as it is" until it counts as a change
        return number == bound or abs(number - bound) < abs(bound) * tolerance_pct / 100
    return bool(_OPERATORS[condition.operator](number, bound))


def _version(text: str) -> tuple[int, ...] | None:
    if dated := re.match(r"(\d{4})-(\d\d)-(\d\d)\b", text):  # as some APIs name their versions
        return tuple(map(int, dated.groups()))
    match = quantities.VERSION.fullmatch(text.removesuffix(".*"))
    # "200ms" is a quantity, though "20.x" and "1.2rc1" are versions.
    return tuple(map(int, match[1].split("."))) if match and not re.fullmatch(r"\d+[A-Za-z]+", text) else None


def _quantity(text: str) -> tuple[float, str] | None:
    try:
        value, unit = quantities.read(text)
    except ValueError:
        return None
    return float(value), unit
