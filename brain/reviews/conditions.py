"""Read a premise such as "node < 20", and judge it against a value. Plain rules: no database."""

import operator
import re
from typing import Literal, NamedTuple

from brain.reviews.models import Premise
from timeline import quantities
from timeline.models import Entity, Observation
from timeline.recorder import same_state

Status = Literal["holds", "broken", "unobserved", "incomparable"]

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
}
_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!="}
_CONDITION = re.compile(
    r"""(?P<entity>[^<>=!≤≥≠~^]{1,200}?)
    (?: [ ]? (?P<operator><=|>=|==|!=|[<>=≤≥≠]) [ ]? (?P<expected>[^<>=!≤≥≠~^ ][^<>=≤≥≠]*) )?""",
    re.VERBOSE,
)
_A_SENTENCE = re.compile(
    r"""\b(?:is|are|than|under|over|below|above|stays?|we|or|and)\b
    | \bin[ ][(\[{]  # a set
    | [ ][vV]?\d[\d.]*$  # a version with no operator""",
    re.VERBOSE,
)
_MOST_WORDS_IN_A_NAME = 5
_OR = re.compile(r",? or |, |\|\|?", re.IGNORECASE)
# As a value's own words these must be quoted.
_LOGIC = re.compile(r"^(?:not|either|anything)\b| (?:and|but|unless|except|&&) |\bor$", re.IGNORECASE)
_OPEN_ENDED = re.compile(r"later|newer|higher|above|more|earlier|older|lower|below|less|so|", re.IGNORECASE)


class Condition(NamedTuple):
    entity: str
    operator: str  # empty for a bare name, which means "as it is now"
    expected: str


def of(premise: Premise) -> Condition:
    return Condition(premise.entity_key, premise.operator, premise.expected)


def parse(text: str) -> Condition:
    """Raises ValueError, with examples."""
    if match := _CONDITION.fullmatch(" ".join(text.split())):
        sign, written = _SPELLINGS.get(match["operator"], match["operator"] or ""), match["expected"] or ""
        if sign == "=" and re.fullmatch(r"[vV]?\d[\d.]*\+", written):
            sign, written = ">=", written.removesuffix("+")
        if _is_readable(match["entity"], sign, written):
            return Condition(match["entity"], sign, _unquoted(written))
    raise ValueError(
        f'`{text[:60]}` is no premise. Write it like "node < 20", "p95 latency <= 200 ms", '
        '"ci = green or yellow" or "node", with one comparison in each'
    )


def _is_readable(name: str, sign: str, written: str) -> bool:
    if not sign:
        return not _A_SENTENCE.search(name) and len(name.split()) <= _MOST_WORDS_IN_A_NAME
    if sign not in ("=", "!="):
        return _version(_unquoted(written)) is not None or _quantity(_unquoted(written)) is not None
    if written != _unquoted(written):
        return True
    choices = _choices(written)
    return not _LOGIC.search(written) and not any(_OPEN_ENDED.fullmatch(choice) for choice in choices[1:])


def _unquoted(text: str) -> str:
    return text.strip().strip("\"'")


def _choices(expected: str) -> list[str]:
    return [_unquoted(choice) for choice in _OR.split(expected)]


def judge(condition: Condition, entity: Entity | None, observation: Observation | None = None) -> Status:
    """Against the entity's current value, or against one of its observations."""
    if not entity or not (reading := observation or entity).observed_at:
        return "unobserved"
    if condition.operator in ("=", "!="):
        choices = {condition.expected, *_choices(condition.expected)}
        equal = [_holds(Condition(condition.entity, "=", choice), entity, reading) for choice in choices]
        holds = None if set(equal) == {None} else any(equal) == (condition.operator == "=")
    else:
        holds = _holds(condition, entity, reading)
    if holds is None:
        return "incomparable"
    return "holds" if holds else "broken"


def _holds(condition: Condition, entity: Entity, reading: Entity | Observation) -> bool | None:
    """None where the two do not compare."""
    if reading.number is not None:
        return _judge_number(condition, reading.number, entity.unit, entity.threshold_pct)
    if _compares_parts(condition) and (wanted := _version(condition.expected)) and (seen := _version(reading.value)):
        at_its_precision = (seen + (0,) * len(wanted))[: len(wanted)]
        return bool(_OPERATORS[condition.operator](at_its_precision, wanted))
    if condition.operator in ("", "="):
        return same_state(reading.value, condition.expected)
    quantity = _quantity(reading.value)
    return _judge_number(condition, *quantity, 0) if quantity else None


def _compares_parts(condition: Condition) -> bool:
    """Two tags such as 3.12-alpine and 3.12-slim, or two hashes, are equal only as text."""
    if condition.operator == "=":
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
    if not condition.operator:
        # A measurement never repeats exactly, so it stays "as it is" until it counts as a change.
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
