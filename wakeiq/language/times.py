"""Read a time, from an argument or a file. One that could mean two days is refused, never guessed."""

import re
import unicodedata
import warnings
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

from dateutil import parser

from wakeiq.language.dates import named_periods

_LONGEST = 100
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ALL_NUMBERS = re.compile(r"(?:[^\W\d]{2,10}\.?,? )?(\d{1,2})([./-]) ?(\d{1,2})\2 ?(?:\d{4}|\d\d)\b")
_YEAR_AT_EITHER_END = re.compile(r"[0-3]\d-[01]\d-[0-3]\d\b")  # 26-03-09
_WITH_UNITS = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_EPOCH = re.compile(r"\d{9,10}(?:\.\d+)?|\d{12,13}")
# An unescaped + in a URL arrives as a space.
_OFFSET_WITHOUT_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (\d\d:\d\d)$")
# dateutil reads GMT+2 as POSIX does: two hours west.
_NAMED_OFFSET = re.compile(r"(?i)\b(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?")


class AmbiguousDate(ValueError):
    def __init__(self, text: str) -> None:
        super().__init__(
            f"the date `{text[:40]}` can be read two ways; give --date-order dmy or mdy, or write it like 2026-03-09"
        )


class Period(NamedTuple):
    first: datetime
    last: datetime


def read(value: Any, zone: tzinfo, order: str | None = None) -> datetime:
    """Raises ValueError. A time with no zone is in `zone`, and a day counts from its start."""
    if isinstance(value, datetime):
        moment = value
    elif isinstance(value, date):
        moment = datetime.combine(value, time())
    else:
        moment = _from_text(_plain(value), order)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def read_period(value: Any, zone: tzinfo) -> Period:
    """As `read`, but a day, or a phrase such as "last week", stands for all of its moments."""
    if isinstance(value, datetime):
        moment = read(value, zone)
        return Period(moment, moment)
    text = _OFFSET_WITHOUT_PLUS.sub(r"\1+\2", _plain(value))
    if period := _named_period(text, zone):
        return period
    try:
        moment = read(text, zone)
    except ValueError:
        raise ValueError(f"`{text[:40]}` is not a time; write it like 2026-03-09T14:30:00+01:00") from None
    is_day = moment.time() == time.min and not (":" in text or _EPOCH.fullmatch(text))
    return Period(moment, datetime.combine(moment, time.max, moment.tzinfo) if is_day else moment)


def order_shown_by(text: str) -> str | None:
    """dmy or mdy if the date can only be one, "either" if it matters and cannot be told, else None."""
    if not (match := _ALL_NUMBERS.match(_plain(text))):
        return None
    first, mark, second = int(match[1]), match[2], int(match[3])
    if _YEAR_AT_EITHER_END.match(match[0]):
        return "either"
    if first > 12 or (mark == "." and second <= 12):  # nobody writes the month first with dots
        return "dmy"
    if second > 12:
        return "mdy"
    return "either" if first != second else None


def _plain(value: Any) -> str:
    """With ordinary digits and spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(value).strip()[:_LONGEST]).split())


def _named_period(text: str, zone: tzinfo) -> Period | None:
    if ":" in text or _ISO_DAY.fullmatch(text):
        return None
    now = datetime.now(zone)
    periods, rest = named_periods(text, now)
    if not periods or rest.strip():
        return None
    start, end = next((period for period in periods if period[0] <= now), periods[0])
    return Period(start, end - timedelta(microseconds=1))


def _from_text(text: str, order: str | None) -> datetime:
    if _EPOCH.fullmatch(text):
        number = float(text)
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelled(text, order)


def _spelled(text: str, order: str | None) -> datetime:
    shown = order_shown_by(text)
    if shown == "either":
        if not order:
            raise AmbiguousDate(text)
        shown = order
    not_a_date = ValueError(f"`{text[:40]}` is not a whole date; write it like 2026-03-09 or 2026-03-09T14:30:00Z")
    if re.fullmatch(r"[\d,]+(?:\.\d+)?", text):  # dateutil finds a date in many a number
        raise not_a_date
    spelled = _WITH_UNITS.sub(r"\1-\2-\3 ", _NAMED_OFFSET.sub(r"\1", text))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # dateutil only warns of a zone that it does not know
            # Whatever the text leaves out would be taken from the default, so two defaults must agree.
            one, other = (
                parser.parse(spelled, default=datetime.combine(day, time()), dayfirst=shown == "dmy")
                for day in (date(2001, 1, 1), date(2002, 2, 2))
            )
        if one.isoformat() == other.isoformat():  # which also refuses an offset of a day or more
            return one
    except (ValueError, ArithmeticError, Warning):
        pass
    raise not_a_date
