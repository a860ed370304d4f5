"""Find a table's header, and what each column holds.

A heading proposes a role, and most of the column's values must fit it. No single cell decides anything.
"""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC
from itertools import islice
from pathlib import Path
from typing import get_args

from brain.transfer.sources.table import numbers
from timeline.schemas import ObservationType
from wakeiq.errors import Refused
from wakeiq.language import times
from wakeiq.text.files import open_text

# Beside the arguments of add_observation: a column that is an entity of its own, and one that is left out.
MEASURE = "measure"
REMARK = "remark"
OTHER = "other"
_DATES = "dates under a heading that is not known"
_HEADINGS = {
    "observed_at": "observedat timestamp time date datetime when day week month",
    "entity": "entity name metric series host hostname server instance region service env symbol ticker sensor device",
    "observation_type": "observationtype type kind",
    "value": "value",
    "unit": "unit units",
    "source": "source",
    "confidence": "confidence",
    "chat_id": "chatid",
    "project": "project",
    REMARK: "note notes comment comments description remark remarks memo details reason id rowid unnamed0",
}
_ROLES = {spelling: role for role, spellings in _HEADINGS.items() for spelling in spellings.split()}
# Beside a column of dates, these only say the same again.
_CALENDAR = frozenset("year quarter month week day weekday dayofweek".split())
_ONCE_ONLY = ("observation_type", "value", "unit", "source", "confidence", "chat_id", "project")
_TYPES = get_args(get_args(ObservationType)[0])
_TIME_OF_DAY = re.compile(
    r"(?i)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:z|utc|gmt)?(?:[+-][\d:]+)?|\d\d? ?[ap]m"
)
_LINES_ABOVE_THE_HEADER = 50
_ROWS_BELOW_THE_HEADER = 20
_ROWS_SAMPLED = 500
_WORDS_OF_A_REMARK = 3


@dataclass(frozen=True)
class Layout:
    path: Path
    delimiter: str
    header_line: int
    headings: list[str]
    roles: list[str]

    def columns_with(self, *roles: str) -> list[int]:
        return [column for column, role in enumerate(self.roles) if role in roles]

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Each with its place, and with at least as many cells as the header."""
        with open_text(self.path) as file:
            reader = csv.reader(
                islice(file, self.header_line + 1, None), delimiter=self.delimiter, skipinitialspace=True
            )
            try:
                for raw in reader:
                    cells = [_tidied(cell) for cell in raw]
                    if any(cells) and cells[: len(self.headings)] != self.headings:
                        yield (
                            f"line {self.header_line + 1 + reader.line_num}",
                            cells + [""] * (len(self.headings) - len(cells)),
                        )
            except csv.Error as error:
                line = self.header_line + 1 + reader.line_num
                raise Refused(f"{self.path.name} cannot be read from line {line}: {error}.") from None


def read(path: Path) -> Layout:
    layout = _header(path)
    sample = [cells for _, cells in islice(layout.rows(), _ROWS_SAMPLED)]
    values = [
        [row[column] for row in sample if not numbers.is_blank(row[column])] for column in range(len(layout.headings))
    ]
    is_long = "value" in layout.roles
    roles = [_role(heading, cells, is_long=is_long) for heading, cells in zip(layout.headings, values, strict=True)]
    _choose_time_columns(layout, roles, values)
    if not is_long and MEASURE not in roles:  # then sentences are what it records
        roles = [
            MEASURE if role == REMARK and _proposed(heading) != REMARK and _is_prose(cells) else role
            for heading, role, cells in zip(layout.headings, roles, values, strict=True)
        ]
    if sample and not is_long and MEASURE not in roles:
        raise Refused(f"{path.name} has no column of values. Name one `value`, or after what it measures.")
    for role in _ONCE_ONLY:
        if roles.count(role) > 1:
            raise Refused(f"{path.name} has two columns that could be the {role}. Remove or rename one.")
    return replace(layout, roles=roles)


def is_time_of_day(cell: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(cell))


def with_a_day(cell: str) -> str:
    """A month, such as 2026-03, counts from its first day."""
    return f"{cell}-01" if re.fullmatch(r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])", cell) else cell


def _tidied(cell: str) -> str:
    """WakeIQ's own CSV puts an apostrophe before what a spreadsheet would run."""
    return unicodedata.normalize("NFC", re.sub(r"^'(?=[=+@-])", "", cell.strip()))


def _proposed(heading: str) -> str:
    return _ROLES.get(_spelling(heading), OTHER)


def _spelling(heading: str) -> str:
    """Of "Time (UTC)" as of "time"."""
    return re.sub(r"[\W_]|(?:utc|gmt)\W?$", "", unicodedata.normalize("NFKC", heading).lower())


def _header(path: Path) -> Layout:
    """Of the first lines, with any delimiter, the one that has most known headings and dates below it."""
    with open_text(path) as file:
        lines = list(islice(iter(lambda: file.readline(100_000), ""), _LINES_ABOVE_THE_HEADER + _ROWS_BELOW_THE_HEADER))
    best, best_score = None, (0, 0, 0, 0)
    for delimiter in ",;\t|":
        rows = [
            list(map(_tidied, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])))
            for line in lines
        ]
        is_dated = [sum(map(bool, row)) > 1 and any(map(_is_spelled_date, row)) for row in rows]
        for number, headings in enumerate(rows[:_LINES_ABOVE_THE_HEADER]):
            roles, width = list(map(_proposed, headings)), sum(map(bool, headings))
            # "Date: 2026-01-01" above the table is no header, as a header has no date in it.
            if len(headings) < 2 or not width or is_dated[number]:
                continue
            below = range(number + 1, min(len(rows), number + 1 + _ROWS_BELOW_THE_HEADER))
            dated = [row for row in below if is_dated[row] and len(rows[row]) == len(headings)]
            if ("observed_at" in roles and width > 1) or (dated and not any(map(numbers.is_number, headings))):
                score = ("observed_at" in roles and width > 1, len(roles) - roles.count(OTHER), width, -number)
                if not best or score > best_score:
                    best, best_score = Layout(path, delimiter, number, headings, roles), score
    if not best:
        raise Refused(f"{path.name} has no header with a time column. Expected, for example: observed_at,entity,value")
    return best


def _role(heading: str, cells: list[str], *, is_long: bool) -> str:
    """A long table has a `value` column. A wide one has a column for each thing that it measures."""
    proposed = _proposed(heading)
    if proposed != OTHER and (not cells or _fits(proposed, heading, cells, is_long=is_long)):
        return proposed
    if _most(cells, _is_spelled_date):
        return _DATES
    if not heading or not cells:
        return OTHER
    if _is_prose(cells) or _spelling(heading) in _CALENDAR:
        return REMARK
    if proposed == "observation_type" and not _most(cells, numbers.is_number):  # the kind of thing, as in "refund"
        return "entity" if is_long else MEASURE
    return OTHER if is_long else MEASURE


def _fits(role: str, heading: str, cells: list[str], *, is_long: bool) -> bool:
    if role == "observed_at":
        return _most(cells, lambda cell: is_time_of_day(cell) or _is_date(cell))
    if role == "observation_type":
        return _most(cells, lambda cell: cell.lower() in _TYPES)
    if role == "confidence":
        return _most(cells, lambda cell: bool(re.fullmatch(r"0?[.,]\d+|0|1(?:[.,]0+)?", cell)))
    if role == "unit":
        return not _most(cells, numbers.is_number)
    if role in ("entity", "source", "project"):  # a sensor may have a number for its name, or for its reading
        return is_long or heading.lower() == "entity" or not _most(cells, numbers.is_number)
    return True


def _choose_time_columns(layout: Layout, roles: list[str], values: list[list[str]]) -> None:
    """One column of dates and, unless that has the time too, one of times of day. Others are left out."""
    named = [column for column, role in enumerate(roles) if role == "observed_at"]
    unnamed = [column for column, role in enumerate(roles) if role == _DATES]
    clocks = [column for column in named if _most(values[column], is_time_of_day)]
    dates = [column for column in named if column not in clocks and values[column]] or unnamed[:1]
    dates.sort(key=lambda column: _spelling(layout.headings[column]) in _CALENDAR)  # a date says more than its month
    if not dates and any(values):
        cells = [cell for column in layout.columns_with("observed_at") for cell in values[column]]
        seen = f" (`{cells[0][:40]}` is none)" if cells else ""
        raise Refused(f"{layout.path.name} has no time column with whole dates{seen}. Write them like 2026-03-09.")
    with_time = [
        column
        for column in dates
        if _most(values[column], lambda cell: ":" in cell or (len(cell) > 8 and cell.isdigit()))
    ]
    chosen = with_time[:1] or dates[:1] + clocks[:1]
    for column in (*named, *unnamed):
        roles[column] = "observed_at" if column in chosen else REMARK


def _most(cells: list[str], fits: Callable[[str], bool]) -> bool:
    """At least half, of at least one."""
    return bool(cells) and 2 * sum(map(fits, cells)) >= len(cells)


def _is_prose(cells: list[str]) -> bool:
    """Sentences, which unlike states seldom repeat."""
    wordy = _most(cells, lambda cell: len(cell.split()) >= _WORDS_OF_A_REMARK and not numbers.is_number(cell))
    return wordy and 2 * len(set(cells)) > len(cells)


def _is_date(cell: str) -> bool:
    try:
        times.read(with_a_day(cell), UTC, "dmy")
    except ValueError:
        return False
    return True


def _is_spelled_date(cell: str) -> bool:
    """Under a heading that says nothing of time, a number is no count of seconds, and 3.11.2 is a version."""
    has_year = re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d/\d\d?/\d|\d-[A-Za-z]{3}-\d", cell)
    return bool(has_year) and not re.fullmatch(r"[\d, ]+(?:\.\d+)?", cell) and _is_date(cell)
