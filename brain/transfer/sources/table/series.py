"""Keep apart the series that share a table."""

from dataclasses import replace
from itertools import islice

from brain.transfer.sources.table import numbers
from brain.transfer.sources.table.layout import MEASURE, OTHER, Layout
from wakeiq.errors import Refused

_ROWS_COMPARED = 20_000


def apart(layout: Layout) -> Layout:
    """Rows of one time that differ in a column of words are about different things, which must not share a series."""
    differing = _differing_column(layout)
    if not differing:
        return layout
    column, place = differing
    if layout.roles[column] != "source" and not _names_the_series(layout, column):
        raise Refused(
            f"Rows of one time differ in `{layout.headings[column]}` ({place}). Nothing was imported. "
            "Rename that column to `entity` if it names what was measured, or remove it."
        )
    roles = list(layout.roles)
    roles[column] = "entity"
    return apart(replace(layout, roles=roles))


def _differing_column(layout: Layout) -> tuple[int, str] | None:
    compared = layout.columns_with(MEASURE, OTHER)
    if "entity" not in layout.roles:
        compared = layout.columns_with("source") + compared
    if len(compared) < 2 and "value" not in layout.roles:  # several states on one day are one series
        return None
    keyed = layout.columns_with("observed_at", "entity", "project")
    first_rows: dict[tuple[str, ...], list[str]] = {}
    for place, cells in layout.rows():
        key = tuple(cells[column] for column in keyed)
        first = first_rows.setdefault(key, cells) if len(first_rows) < _ROWS_COMPARED else first_rows.get(key, cells)
        for column in compared:
            pair = first[column], cells[column]
            if pair[0] != pair[1] and all(map(_is_a_word, pair)):
                return column, place
    return None


def _names_the_series(layout: Layout, column: int) -> bool:
    """As `shop` does in date,shop,sales: it is the only column of words, and each comes back, once for each time."""
    rows = [cells for _, cells in islice(layout.rows(), _ROWS_COMPARED)]
    keyed = [column, *layout.columns_with("observed_at", "entity", "project")]
    is_once_a_time = len({tuple(cells[one] for one in keyed) for cells in rows}) == len(rows)
    comes_back = len({cells[column] for cells in rows}) < len(rows)
    others = [one for one in layout.columns_with(MEASURE) if one != column]
    rest_are_numbers = not any(2 * sum(_is_a_word(cells[one]) for cells in rows) > len(rows) for one in others)
    return is_once_a_time and comes_back and rest_are_numbers


def _is_a_word(cell: str) -> bool:
    return cell[:1].isalpha() and not numbers.is_blank(cell)
