"""The base of every input schema, and the field types that read what agents really send."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, Any, Literal, Self

from django.utils.text import capfirst
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic.alias_generators import to_snake

from wakeiq import limits
from wakeiq.api.replies import one_line
from wakeiq.errors import Refused, Worded, nearest
from wakeiq.language import times
from wakeiq.text.storable import storable

_EARLIEST = datetime(1900, 1, 1, tzinfo=UTC)
_LATEST = datetime(9000, 1, 1, tzinfo=UTC)
_CLOCK_SLACK = timedelta(days=1)
# What agents write for an argument, where the schema has no field of that name.
_SYNONYMS = {"id": "snapshot_id", "ids": "snapshot_ids", "project": "context_id"}

# In place of pydantic's words, by its type of error.
_PLAINER = {
    "string_too_short": "must not be empty",
    "float_parsing": "must be a number",
    "int_parsing": "must be a whole number",
    "bool_parsing": "must be true or false",
}


class Arguments(BaseModel):
    """Takes camelCase names, treats null as not given, and refuses names that it does not know."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)
    _masked: frozenset[str] = PrivateAttr(frozenset())

    @model_validator(mode="before")
    @classmethod
    def _read_names(cls, raw: Any) -> Any:
        raw = from_json(raw)
        if not isinstance(raw, Mapping):
            return raw
        fields = cls.__pydantic_fields__
        read: dict[str, Any] = {}
        for given, value in raw.items():
            name = given if given in fields else to_snake(given[: limits.NAME_CHARS])
            if name not in fields:
                name = _SYNONYMS.get(name, name)
            if name not in fields:
                shown = given[: limits.NAME_CHARS]
                raise ValueError(f"unknown argument `{shown}`.{nearest(to_snake(shown), fields)}")
            if value is None or (value == "" and not fields[name].is_required() and name not in cls.clearable()):
                continue
            if name in _SYNONYMS.values() and read.get(name, value) != value:
                raise ValueError(f"`{name}` is given twice, under two names and with different values")
            read[name] = value
        return read

    @classmethod
    def clearable(cls) -> tuple[str, ...]:
        """The arguments for which an empty string means "clear it" rather than "not given"."""
        return ()

    @classmethod
    def parse(cls, raw: Mapping[str, Any], zone: tzinfo = UTC, *, masking: bool = True) -> Self:
        kinds: set[str] = set()
        try:
            parsed = cls.model_validate(storable(raw, kinds if masking else None), context=zone)
        except ValidationError as error:
            problems = error.errors(include_url=False)
            more = f" And {len(problems) - 5} more." if len(problems) > 5 else ""
            explained = list(map(_explain, problems[:5]))
            message = Worded(" ".join(explained) + more, " ".join(one.on_a_page for one in explained) + more)
            raise Refused(message, fields=_by_field(problems)) from None
        if kinds:
            parsed._masked = frozenset(kinds)
        return parsed

    def action(self, operation: str) -> str:
        """What the record of who changed what calls the operation, given these arguments."""
        return operation

    @property
    def masked(self) -> frozenset[str]:
        """The kinds of credential that were taken out of the arguments."""
        return self._masked


def _explain(problem: Mapping[str, Any]) -> Worded:
    """Agents are given the path to the argument, and people its name."""
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    names = [part for part in problem["loc"] if isinstance(part, str)]
    if not names:
        return Worded(f"{capfirst(_why(problem))}.", f"{capfirst(_why(problem))}.")
    wrong = " is required." if problem["type"] == "missing" else f": {_why(problem)}."
    return Worded(f"`{path}`{wrong}", capfirst(names[-1].replace("_", " ") + wrong))


def _by_field(problems: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """By the innermost name, which is the one that a form's field has."""
    found = {}
    for problem in problems:
        if names := [part for part in problem["loc"] if isinstance(part, str)]:
            found[names[-1]] = f"{capfirst(_why(problem))}."
    return found


def _why(problem: Mapping[str, Any]) -> str:
    if problem["type"] in _PLAINER:
        return _PLAINER[problem["type"]]
    return problem["msg"].removeprefix("Value error, ").replace(" after validation", "").rstrip(".")


def from_json(value: Any) -> Any:
    """A list or object that was sent as a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            return storable(json.loads(value), None)
        except (ValueError, RecursionError):
            return value
    return value


def _as_list(value: Any) -> Any:
    value = from_json(value)
    if isinstance(value, str):
        value = re.split(r"\n|,(?!\d{3}\b)", value)
    return [item for item in value if item is not None and str(item).strip()] if isinstance(value, list) else value


def _within_content_limit(text: str) -> str:
    if len(text) > limits.CONTENT_BYTES or len(text.encode()) > limits.CONTENT_BYTES:
        raise ValueError("longer than the limit of 1 MiB; split it")
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _levels(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if inner is None else 1 + max(map(_levels, inner), default=0)


def _within_metadata_limits(value: dict[str, Any]) -> dict[str, Any]:
    if len(json.dumps(value, ensure_ascii=False, allow_nan=False).encode()) > limits.METADATA_BYTES:
        raise ValueError("larger than the limit of 64 KiB")
    if _levels(value) > limits.METADATA_LEVELS:
        raise ValueError(f"nested deeper than the limit of {limits.METADATA_LEVELS} levels")
    return value


def _moment(edge: Literal["first", "last"]) -> BeforeValidator:
    def read(value: Any, info: ValidationInfo) -> datetime:
        moment: datetime = getattr(times.read_period(value, info.context or UTC), edge)
        if not _EARLIEST <= moment <= _LATEST:
            raise ValueError(f"the year {moment.year} is out of range")
        return moment.astimezone(UTC)

    return BeforeValidator(read)


def not_in_the_future(slack: timedelta) -> AfterValidator:
    def check(moment: datetime) -> datetime:
        if moment > datetime.now(UTC) + slack:
            raise ValueError(f"{moment:%Y-%m-%d %H:%M} UTC is in the future; give its time zone, or leave it out")
        return moment

    return AfterValidator(check)


Lowered = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Listed = BeforeValidator(_as_list)
_Distinct = AfterValidator(lambda items: list(dict.fromkeys(items)))
_AsText = WithJsonSchema({"type": "string"})

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NAME_CHARS), AfterValidator(one_line)
]
Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.LINE_CHARS)]
Paragraph = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.RATIONALE_CHARS)]
Content = Annotated[str, AfterValidator(_within_content_limit)]
Query = Annotated[str, AfterValidator(lambda text: text[: limits.QUERY_CHARS])]
Names = Annotated[list[Name], Field(max_length=limits.LIST_ITEMS), Listed, _Distinct]
Lines = Annotated[list[Line], Field(max_length=limits.LIST_ITEMS), Listed, _Distinct]
Metadata = Annotated[dict[str, Any], BeforeValidator(from_json), AfterValidator(_within_metadata_limits)]
Limit = Annotated[int, Field(ge=1, le=limits.RESULTS)]
RowId = Annotated[int, Field(ge=0, le=2**63 - 1)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]
# A time with no zone is in the workspace's. A day counts from its start, or as an end, to its last moment.
Start = Annotated[datetime, _moment("first"), _AsText]
End = Annotated[datetime, _moment("last"), _AsText]
Past = Annotated[Start, not_in_the_future(_CLOCK_SLACK)]
