"""CSV of observations: a row for each value, or a column for each entity.

Before anything is taken, all of its rows are read to settle the order of its dates and its decimal mark.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from brain.transfer.items import Item, Notice, Options, Reading, Skipped
from timeline import quantities
from wakeiq.errors import Refused
from wakeiq.text import times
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
# These name the entity too, if they hold words.
_LABELS = frozenset("host hostname server instance region service env symbol ticker sensor device".split())
_REMARKS = frozenset("note notes comment comments description remark".split())
_NO_VALUE = frozenset(("", "-", "–", "n/a", "na", "nan", "null", "none", "#n/a", "#value!", "#div/0!", "#ref!"))
_DIGITS = re.compile(r"\d[\d.,]*\d")
_VERSION = re.compile(r"v\d+(?:\.\d+)+|\d+\.\d\d?\.\d+")
_LINES_ABOVE_THE_HEADER, _ROWS_COMPARED = 50, 20_000

Row = dict[str, str]


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header_line: int
    headings: list[str]
    roles: list[str | None]

    @property
    def columns(self) -> list[tuple[str, str | None]]:
        return list(zip(self.headings, self.roles, strict=True))


def read(path: Path, options: Options) -> Iterator[Item]:
    layout = _layout(path)
    order, decimal, versioned = _conventions(path, layout, options)
    if "value" in layout.roles and (unused := [name for name, role in layout.columns if name and not role]):
        yield Notice(path.name, f"observations have no place for the columns {', '.join(unused[:10])}")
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
            if row["entity"] in versioned and not row.get("observation_type"):
                row["observation_type"] = "state"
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
    first_row = next((cells for _, cells in _lines(path, layout)), None)
    for column, heading in enumerate(layout.headings):
        if heading.lower() in _LABELS and first_row and ("value" in layout.roles or first_row[column][:1].isalpha()):
            layout.roles[column] = "entity"
    for role in set(layout.roles) - {None, "observed_at", "entity"}:
        if layout.roles.count(role) > 1:
            raise Refused(f"{path.name} has two columns that could be the {role}. Remove or rename one.")
    return layout


def _rows(path: Path, layout: _Layout) -> Iterator[tuple[str, Row | str]]:
    """Each value with its place, or why a row cannot be read."""
    for place, cells in _lines(path, layout):
        if any(cells[len(layout.headings) :]):
            yield place, "it has more cells than the header; is a number's comma unquoted?"
        else:
            yield from ((place, row) for row in _values(cells, layout, path.stem))


def _lines(path: Path, layout: _Layout) -> Iterator[tuple[str, list[str]]]:
    with open_text(path) as file:
        reader = csv.reader(
            islice(file, layout.header_line + 1, None), delimiter=layout.delimiter, skipinitialspace=True
        )
        try:
            for raw in reader:
                place = f"line {layout.header_line + 1 + reader.line_num}"
                # WakeIQ's own CSV puts an apostrophe before what a spreadsheet would run.
                cells = [re.sub(r"^'(?=[=+@-])", "", cell.strip()) for cell in raw]
                if any(cells) and cells[: len(layout.headings)] != layout.headings:
                    yield place, cells + [""] * len(layout.headings)
        except csv.Error as error:
            raise Refused(
                f"{path.name} cannot be read from line {layout.header_line + 1 + reader.line_num}: {error}."
            ) from None


def _values(cells: list[str], layout: _Layout, default_entity: str) -> Iterator[Row | str]:
    named = [(role, cell) for role, cell in zip(layout.roles, cells, strict=False) if role]
    # A date and a time may have a column each, and so may a host and its metric.
    when = sorted((cell for role, cell in named if role == "observed_at" and cell), key=lambda cell: ":" in cell)
    if len(when) > 1 and (odd := [cell for cell in when if re.fullmatch(r"\d{1,3}(?:[.,]\d+)? ?m?s?", cell)]):
        yield f"`{odd[0]}` is no time of day; if that column holds durations, rename it"
        return
    row = dict(named) | {"observed_at": " ".join(when)}
    if "entity" in row:
        row["entity"] = " ".join(cell for role, cell in named if role == "entity" and cell)
    if "value" in row:
        yield {"entity": default_entity} | row
        return
    for heading, role, cell in zip(layout.headings, layout.roles, cells, strict=False):
        if heading and not role and cell:
            name, _, unit = heading.removesuffix(")").partition(" (")
            yield {"unit": unit} | row | {"entity": f"{row.get('entity', '')} {name}".strip(), "value": cell}


def _refuse_mixed_series(path: Path, layout: _Layout) -> None:
    """Rows of one time that differ in a column of words are about different things, which must not share a series."""
    first_rows: dict[tuple[str, ...], list[str]] = {}
    unnamed = [
        place for place, (name, role) in enumerate(layout.columns) if name and not role and name.lower() not in _REMARKS
    ]
    keyed = [place for place, role in enumerate(layout.roles) if role in ("observed_at", "entity", "project")]
    for place, cells in _lines(path, layout) if unnamed else ():
        key = tuple(cells[column] for column in keyed)
        first = first_rows.setdefault(key, cells) if len(first_rows) < _ROWS_COMPARED else first_rows.get(key, cells)
        for column in unnamed:
            if first[column] != cells[column] and first[column][:1].isalpha() and cells[column][:1].isalpha():
                raise Refused(
                    f"Rows of one time differ in `{layout.headings[column]}` ({place}). Nothing was imported. "
                    "Rename that column to `entity` if it names what was measured, or remove it."
                )


def _conventions(path: Path, layout: _Layout, options: Options) -> tuple[str | None, str, set[str]]:
    """The order of dates, the decimal mark, and the entities whose values are versions, in which 3.10 is not 3.1."""
    _refuse_mixed_series(path, layout)
    orders: dict[str | None, str] = {}
    marks: dict[str | None, str] = {}
    versioned = set()
    for place, row in _rows(path, layout):
        if isinstance(row, dict):
            orders.setdefault(times.order_shown_by(row["observed_at"]), f"{place}, `{row['observed_at']}`")
            if _VERSION.fullmatch(row["value"]) or re.search(r"(?i)(?:\b|_)version$", row["entity"]):
                versioned.add(row["entity"])
            elif row.get("observation_type", "").lower() in ("", "metric", "price"):
                marks.setdefault(_mark_shown_by(row["value"], layout.delimiter), f"{place}, `{row['value']}`")
    order = options.date_order or _only(
        orders, ("dmy", "mdy"), "day or the month comes first", "--date-order dmy or mdy"
    )
    decimal = options.decimal or _only(marks, (".", ","), "decimal mark is a point or a comma", "--decimal . or ,")
    return order, decimal or ".", versioned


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
