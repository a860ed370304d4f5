"""Numbers as spreadsheets write them."""

import re

from timeline import quantities

_BLANK = frozenset(("", "-", "–", "—", "n/a", "na", "nan", "null", "none", "#n/a", "#value!", "#div/0!", "#ref!"))
_DIGITS = re.compile(r"\d[\d.,]*\d")
_VERSION = re.compile(r"v\d+(?:\.\d+)+|\d+\.\d\d?\.\d+")
_ACCOUNTANTS_NEGATIVE = re.compile(r"^\((.+)\)$|^([^-]+)-$")
# By the mark that parts thousands, or lakhs.
_GROUPED = {
    mark: re.compile(rf"(?<![\d.,])[1-9]\d{{0,2}}(?:\{mark}\d{{2,3}})*\{mark}\d{{3}}(?![\d{mark}])") for mark in ".,"
}


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANK


def is_version(cell: str) -> bool:
    return bool(_VERSION.fullmatch(cell))


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(read(cell, ".") or read(cell, ","))


def read(cell: str, decimal: str) -> tuple[str, str] | None:
    """The number and its unit."""
    signed = _ACCOUNTANTS_NEGATIVE.sub(r"-\1\2", cell)
    thousands = "," if decimal == "." else "."
    if _GROUPED[thousands].search(signed[:100]):
        signed = signed.replace(thousands, "")
    try:
        return quantities.read(signed.replace(decimal, "."))
    except ValueError:
        return None


def mark_shown_by(cell: str, delimiter: str) -> str | None:
    """The decimal mark if the number can only have one, "either" if it matters and cannot be told, else None."""
    digits = found[0] if (found := _DIGITS.search(cell)) else ""
    if not re.fullmatch(r"\d+(?:[.,]\d{3})*[.,]\d+", digits):
        return None
    last = max(".,", key=digits.rfind)
    if digits.count(last) > 1:
        return None  # thousands, or a version
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        # A file that separates its cells with commas comes from where the decimal mark is a point.
        return "either" if delimiter != "," or last == "," else None
    return last
