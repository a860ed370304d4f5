"""CSV of observations: a row for each value, or a column for each entity.

The file is read twice. The first pass settles the order of its dates and its decimal mark from all of its rows.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from brain.transfer import times
from brain.transfer.items import Item, Options, Reading, Skipped
from timeline import quantities
from wakeiq.errors import Refused
from wakeiq.text.files import open_text

_COLUMNS = {
    "observed_at": "observedat timestamp time date datetime when",
    "entity": "entity name metric series",
    "observation_type": "observationtype type kind",
    "value": "value",
    "unit": "unit units",
    "source": "source",
    "confidence": "confidence",
    "chat_id": "chatid",
    "project": "project",
}
_ROLES = {spelling: role for role, spellings in _COLUMNS.items() for spelling in spellings.split()}
_NO_VALUE = frozenset(("", "-", "–", "n/a", "na", "nan", "null", "none", "#n/a", "#value!", "#div/0!", "#ref!"))
_DIGITS = re.compile(r"\d[\d.,]*\d")
_LINES_ABOVE_THE_HEADER = 50

Row = dict[str, str]


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header_line: int
    headings: list[str]
    roles: list[str | None]


def read(path: Path, options: Options) -> Iterator[Item]:
    layout = _layout(path)
    order, decimal = _conventions(path, layout, options)
    for place, row in _rows(path, layout):
        try:
            if isinstance(row, str):
                raise ValueError(row)
            if row["value"].lower() in _NO_VALUE and row.get("observation_type", "metric").lower() in (
                "",
                "metric",
                "price",
            ):
                raise ValueError(f"{row['entity'] or 'it'} has no value")
            project, at = row.pop("project", ""), times.read(row["observed_at"], options.zone, order)
            yield Reading(place, {**row, **_typed(row, decimal), "observed_at": at}, project)
        except ValueError as error:
            yield Skipped(place, str(error))


def _role(heading: str) -> str | None:
    return _ROLES.get(re.sub(r"[\W_]", "", heading.lower()))


def _layout(path: Path) -> _Layout:
    with open_text(path) as file:
        lines = list(islice(iter(lambda: file.readline(100_000), ""), _LINES_ABOVE_THE_HEADER))
    found = []
    for number, line in enumerate(lines):
        for delimiter in ",;\t|":
            headings = [
                cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            ]
            roles = list(map(_role, headings))
            # "Date: 2026-01-01" above the table is no header, as a header has no date in it.
            if (
                "observed_at" in roles
                and sum(map(bool, headings)) > 1
                and not any(
                    cell[:1].isdigit() and _role(cell) is None and re.fullmatch(r"[\d./: T-]+", cell)
                    for cell in headings
                )
            ):
                found.append((sum(map(bool, roles)), -number, _Layout(delimiter, number, headings, roles)))
    if not found:
        raise Refused(f"{path.name} has no header with a time column. Expected, for example: observed_at,entity,value")
    layout = max(found, key=lambda entry: entry[:2])[2]
    for role in set(layout.roles) - {None, "observed_at"}:
        if layout.roles.count(role) > 1:
            raise Refused(f"{path.name} has two columns that could be the {role}. Remove or rename one.")
    return layout


def _rows(path: Path, layout: _Layout) -> Iterator[tuple[str, Row | str]]:
    """Each value with its place, or why a row cannot be read."""
    with open_text(path) as file:
        reader = csv.reader(
            islice(file, layout.header_line + 1, None), delimiter=layout.delimiter, skipinitialspace=True
        )
        try:
            for raw in reader:
                place = f"line {layout.header_line + 1 + reader.line_num}"
                # WakeIQ's own CSV puts an apostrophe before what a spreadsheet would run.
                cells = [re.sub(r"^'(?=[=+@-])", "", cell.strip()) for cell in raw]
                if any(cells[len(layout.headings) :]):
                    yield place, "it has more cells than the header; is a number's comma unquoted?"
                elif any(cells) and cells[: len(layout.headings)] != layout.headings:
                    yield from ((place, row) for row in _values(cells + [""] * len(layout.headings), layout, path.stem))
        except csv.Error as error:
            raise Refused(
                f"{path.name} cannot be read from line {layout.header_line + 1 + reader.line_num}: {error}."
            ) from None


def _values(cells: list[str], layout: _Layout, default_entity: str) -> Iterator[Row]:
    named = [(role, cell) for role, cell in zip(layout.roles, cells, strict=False) if role]
    # A date and a time may have a column each.
    row = dict(named) | {
        "observed_at": " ".join(
            sorted((cell for role, cell in named if role == "observed_at"), key=lambda cell: ":" in cell)
        ).strip()
    }
    if "value" in row:
        yield {"entity": default_entity} | row
        return
    for heading, role, cell in zip(layout.headings, layout.roles, cells, strict=False):
        if heading and not role and cell:
            name, _, unit = heading.removesuffix(")").partition(" (")
            yield {"unit": unit} | row | {"entity": f"{row.get('entity', '')} {name}".strip(), "value": cell}


def _conventions(path: Path, layout: _Layout, options: Options) -> tuple[str | None, str]:
    orders: dict[str | None, str] = {}
    marks: dict[str | None, str] = {}
    for place, row in _rows(path, layout):
        if isinstance(row, dict):
            orders.setdefault(times.order_shown_by(row["observed_at"]), f"{place}, `{row['observed_at']}`")
            if row.get("observation_type", "").lower() in ("", "metric", "price"):
                marks.setdefault(_mark_shown_by(row["value"], layout.delimiter), f"{place}, `{row['value']}`")
    order = options.date_order or _only(
        orders, ("dmy", "mdy"), "day or the month comes first", "--date-order dmy or mdy"
    )
    return order, options.decimal or _only(
        marks, (".", ","), "decimal mark is a point or a comma", "--decimal . or ,"
    ) or "."


def _only(seen: dict[str | None, str], choices: tuple[str, str], question: str, option: str) -> str | None:
    shown = [choice for choice in choices if choice in seen]
    if len(shown) > 1 or (not shown and "either" in seen):
        examples = " and ".join(seen[one] for one in shown or ["either"])
        raise Refused(f"It cannot be told whether the {question} ({examples}). Nothing was imported. Give {option}.")
    return shown[0] if shown else None


def _mark_shown_by(value: str, delimiter: str) -> str | None:
    digits = found[0] if (found := _DIGITS.search(value)) else ""
    if not re.fullmatch(r"\d+(?:[.,]\d{3})*[.,]\d+", digits):
        return None
    last = max(".,", key=digits.rfind)
    if digits.count(last) > 1:
        return None  # thousands, or a version
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        # A file that separates its cells with commas comes from where the decimal mark is a point.
        return "either" if delimiter != "," or last == "," else None
    return last


def _typed(row: Row, decimal: str) -> Row:
    kind, value = row.get("observation_type", "").lower(), row["value"]
    fixed = {"confidence": row["confidence"].replace(",", ".")} if "confidence" in row else {}
    if kind not in ("", "metric", "price"):
        return fixed
    signed = re.sub(r"^\((.+)\)$|^([^-]+)-$", r"-\1\2", value)  # as accountants write negatives
    other = "," if decimal == "." else "."
    grouped = re.search(rf"(?<![\d.,])[1-9]\d{{0,2}}(?:\{other}\d{{2,3}})*\{other}\d{{3}}(?![\d{other}])", signed)
    try:
        number, unit = quantities.read((signed.replace(other, "") if grouped else signed).replace(decimal, "."))
    except ValueError:
        return fixed | {"observation_type": kind or "state"}
    is_money = (unit or quantities.canonical(row.get("unit", ""))) in quantities.CURRENCY_CODES
    return fixed | {
        "observation_type": kind or ("price" if is_money else "metric"),
        "value": f"{number} {unit}".strip(),
    }
