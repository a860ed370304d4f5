"""Times as files spell them. One that could mean two days is refused, never guessed."""

import re
import warnings
from datetime import UTC, date, datetime, time, tzinfo
from typing import Any

from dateutil import parser

_ALL_NUMBERS = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(?:\d{4}|\d\d)\b")
_EPOCH = re.compile(r"\d{9,10}(?:\.\d+)?|\d{12,13}")


def order_shown_by(text: str) -> str | None:
    """dmy or mdy if the date can only be one, "either" if it matters and cannot be told, else None."""
    if not (match := _ALL_NUMBERS.match(text.strip())):
        return None
    first, second = int(match[1]), int(match[3])
    if first > 12 or (match[2] == "." and second <= 12):  # nobody writes the month first with dots
        return "dmy"
    return "mdy" if second > 12 else "either" if first != second else None


def read(value: Any, zone: tzinfo, order: str | None = None) -> datetime:
    """Raises ValueError. A time with no zone is in `zone`."""
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    elif _EPOCH.fullmatch(text := str(value).strip()):
        moment = datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
    else:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _spelled(text, order)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _spelled(text: str, order: str | None) -> datetime:
    shown = order_shown_by(text)
    if shown == "either" and not order:
        raise ValueError(f"the date `{text[:40]}` may have its day or its month first; give --date-order dmy or mdy")
    day_first = bool(shown) and (order if shown == "either" else shown) == "dmy"
    # dateutil reads GMT+2 as POSIX does: two hours west.
    spelled = re.sub(r"(?i)\b(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?", r"\1", text)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # dateutil only warns of a zone that it does not know
            # Whatever the text leaves out would be taken from the default, so two defaults must agree.
            one, other = (
                parser.parse(spelled, default=datetime.combine(day, time()), dayfirst=day_first)
                for day in (date(2001, 1, 1), date(2002, 2, 2))
            )
    except (ValueError, OverflowError, Warning):
        one, other = datetime.min, datetime.max  # noqa: DTZ901
    if one != other or (re.fullmatch(r"[\d.,]+", text) and not shown and not _ALL_NUMBERS.match(text)):
        raise ValueError(f"`{text[:40]}` is not a whole date; write it like 2026-03-09 or 2026-03-09T14:30:00Z")
    return one
