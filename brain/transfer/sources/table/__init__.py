"""CSV of observations: a row for each value, or a column for each entity.

Before anything is taken, all of its rows are read to settle how it writes dates and numbers, and what each entity is.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC
from pathlib import Path
from typing import Any

from brain.transfer.items import Item, Notice, Options, Reading, Skipped
from brain.transfer.sources.table import layout as layouts
from brain.transfer.sources.table import numbers, series
from brain.transfer.sources.table.layout import MEASURE, OTHER, REMARK, Layout
from timeline import quantities
from wakeiq.errors import Refused, Worded
from wakeiq.language import times

_GIVE_DATE_ORDER = Worded(
    "Give --date-order dmy or mdy, or dates like 2026-03-09.", "Choose under `Dates`, or write dates like 2026-03-09."
)
_GIVE_DECIMAL = Worded("Give --decimal . or ,.", "Choose under `Decimals`.")
_NUMERIC = ("", "metric", "price")
_NAMES_A_VERSION = re.compile(r"(?i)(?:\b|_)version$")
_NAME_AND_UNIT = re.compile(r"([^(\[（]++)[(\[（]([^()\[\]（）]{1,30})[)\]）]")
_SAYS_UTC = re.compile(r"(?i)(?<![a-z])(?:utc|gmt)(?![a-z]| ?[+-])")

Row = dict[str, str]


@dataclass(frozen=True)
class _Conventions:
    date_order: str | None
    decimal: str
    # The entities whose values are mostly words, or versions, in which 3.10 is not 3.1.
    states: set[str]


def read(path: Path, options: Options) -> Iterator[Item]:
    layout = series.apart(layouts.read(path))
    conventions = _conventions(layout, options)
    if any(_SAYS_UTC.search(layout.headings[column]) for column in layout.columns_with("observed_at")):
        options = replace(options, zone=UTC)
    if unused := list(filter(None, (layout.headings[column] for column in layout.columns_with(OTHER, REMARK)))):
        yield Notice(path.name, f"observations have no place for the columns {', '.join(unused[:10])}")
    for place, cells in layout.rows():
        if any(cells[len(layout.headings) :]):
            yield Skipped(place, "it has more cells than the header; is a number's comma unquoted?")
            continue
        for row in _values(cells, layout):
            try:
                yield Reading(place, _fields(row, conventions, options), row.get("project", ""))
            except ValueError as error:
                yield Skipped(place, str(error))


def _values(cells: list[str], layout: Layout) -> Iterator[Row]:
    row = {role: cell for role, cell in zip(layout.roles, cells, strict=False) if role not in (MEASURE, OTHER, REMARK)}
    # A date and a time may have a column each, and so may a host and its metric.
    when = [layouts.with_a_day(cells[column]) for column in layout.columns_with("observed_at")]
    row["observed_at"] = " ".join(sorted(when, key=layouts.is_time_of_day)).strip()
    if "entity" in row:
        row["entity"] = " ".join(filter(None, (cells[column] for column in layout.columns_with("entity"))))
    if "value" in row:
        yield {"entity": layout.path.stem} | row
    for column in layout.columns_with(MEASURE):
        if cells[column]:
            with_unit = _NAME_AND_UNIT.fullmatch(layout.headings[column])
            name, unit = with_unit.groups() if with_unit else (layout.headings[column], "")
            yield (
                {"unit": unit}
                | row
                | {"entity": f"{row.get('entity', '')} {name.strip()}".strip(), "value": cells[column]}
            )


def _fields(row: Row, conventions: _Conventions, options: Options) -> dict[str, Any]:
    """Raises ValueError."""
    fields: dict[str, Any] = {name: cell for name, cell in row.items() if name != "project"}
    kind, value, entity = row.get("observation_type", "").lower(), row["value"], row["entity"]
    if not row["observed_at"]:
        raise ValueError("it has no date")
    if kind in _NUMERIC and numbers.is_blank(value):
        raise ValueError(f"{entity or 'it'} has no value")
    fields["observed_at"] = times.read(row["observed_at"], options.zone, conventions.date_order)
    if "confidence" in row:
        fields["confidence"] = row["confidence"].replace(",", ".")
    if kind not in _NUMERIC or (not kind and entity in conventions.states):
        return fields | {"observation_type": kind or "state"}
    if not (quantity := numbers.read(value, conventions.decimal)):
        raise ValueError(f"`{value[:40]}` is not a number, as the other values of {entity or 'its column'} are")
    number, unit = quantity
    is_money = (unit or quantities.canonical(row.get("unit", ""))) in quantities.CURRENCY_CODES
    return fields | {
        "observation_type": kind or ("price" if is_money else "metric"),
        "value": f"{number} {unit}".strip(),
    }


def _conventions(layout: Layout, options: Options) -> _Conventions:
    orders: dict[str | None, str] = {}
    marks: dict[str, dict[str | None, str]] = {}
    numeric_lead: Counter[str] = Counter()  # how many more of an entity's values are numbers than words
    versioned = set()
    for place, cells in layout.rows():
        for row in _values(cells, layout):
            entity, value = row["entity"], row["value"]
            orders.setdefault(times.order_shown_by(row["observed_at"]), f"{place}, `{row['observed_at']}`")
            if numbers.is_version(value) or _NAMES_A_VERSION.search(entity):
                versioned.add(entity)
            elif row.get("observation_type", "").lower() in _NUMERIC and not numbers.is_blank(value):
                numeric_lead[entity] += 1 if numbers.is_number(value) else -1
                mark = numbers.mark_shown_by(value, layout.delimiter)
                marks.setdefault(entity, {}).setdefault(mark, f"{place}, `{value}`")
    states = versioned | {entity for entity, lead in numeric_lead.items() if lead < 0}
    seen_marks = {
        mark: at for entity, own in reversed(marks.items()) if entity not in states for mark, at in own.items()
    }
    order = options.date_order or _only(orders, ("dmy", "mdy"), "day or the month comes first", _GIVE_DATE_ORDER)
    decimal = options.decimal or _only(seen_marks, (".", ","), "decimal mark is a point or a comma", _GIVE_DECIMAL)
    return _Conventions(order, decimal or ".", states)


def _only(seen: dict[str | None, str], choices: tuple[str, str], question: str, remedy: Worded) -> str | None:
    shown = [choice for choice in choices if choice in seen]
    if len(shown) > 1 or (not shown and "either" in seen):
        examples = " and ".join(seen[one] for one in shown or ["either"])
        doubt = f"It cannot be told whether the {question} ({examples}). Nothing was imported."
        raise Refused(Worded(f"{doubt} {remedy}", f"{doubt} {remedy.on_a_page}"))
    return shown[0] if shown else None
