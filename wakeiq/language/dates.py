"""Find the stretch of time that a query names, such as "last week" or "9 March 2026"."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import islice

Period = tuple[datetime, datetime]
Days = tuple[date, date]  # the first day, and the day after the last

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3, "a few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_BOUNDS = "since|before"
_BOUND = re.compile(rf"\b({_BOUNDS}) (?:the )?$")

# Most exact first. A bare month or year needs a preposition: "we may" and "port 2049" are no dates.
_CALENDAR = [
    re.compile(rf"\b{pattern}\b", re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}\b(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|during|of|from|last|this|early|late|mid|{_BOUNDS})[ -]{_MONTH}",
        rf"(?:in|during|of|from|{_BOUNDS}) {_YEAR}",
    )
]
_RELATIVE = re.compile(
    rf"\b(?:(?P<near>today|yesterday)|(?P<which>this|last) (?P<period>week|month|year)"
    rf"|(?:last|on|{_BOUNDS}) (?P<weekday>{'|'.join(_WEEKDAYS)})"
    rf"|(?P<past>(?:last|past) )?(?:{_COUNT} )?{_UNIT}(?(past)| ago))\b",
    re.IGNORECASE | re.ASCII,
)
_MAYBE_A_DATE = re.compile(rf"\d|day|week|month|year|\b(?:{'|'.join(_MONTHS)})")
_LINK = re.compile(r" (?:and|to|until|till|through|-) | ?(?:–|\.\.) ?|(?<= \d)-|(?<= \d\d)-", re.IGNORECASE)
_LEADS_TO_A_DAY = re.compile(rf"\b(?:on|from|by|until|after|the|{_BOUNDS}) $", re.IGNORECASE)
_COUNTED_THING = re.compile(r" ?(?:%|(?:ms|[kmg]i?b|px|(?!(?:was|has|is|as|does|this|his)\b)[a-z]{2,20}s)\b)")
_DATE_CHARS = 32
_LINKS_TRIED = 20
_YEARS_BACK = 10


def named_periods(query: str, now: datetime) -> tuple[list[Period], str]:
    """The periods that the query names, in the zone of `now`, and the query without those words.

    A date with no year stands for that date in each recent year.
    """
    if not _MAYBE_A_DATE.search(query.lower()):
        return [], query
    if both := _two_dates(query, now):
        return both
    if not (found := next(_dates(query, now), None)):
        return [], query
    match, periods = found
    bound = _BOUND.search(query[: match.start()].lower()) or re.match(f"({_BOUNDS}) ", match[0].lower())
    if bound and not re.search(r"\b(?:day|night|week|month)s? before", query.lower()):
        periods = [_open_ended(bound[1], periods, now)]
    return periods, f"{query[: match.start()]} {query[match.end() :]}"


def _dates(text: str, now: datetime) -> Iterator[tuple[re.Match[str], list[Period]]]:
    """The most exact first."""
    for pattern in (*_CALENDAR, _RELATIVE):
        for match in pattern.finditer(text):
            if pattern is _RELATIVE:
                spans = [_relative(match, now.date())]
            else:
                spans = [] if _is_no_date(match, now) else list(_on_calendar(match, now.date()))
            if spans:
                yield match, [(_midnight(first, now), _midnight(after, now)) for first, after in spans]


def _is_no_date(match: re.Match[str], now: datetime) -> bool:
    """As in "Django 5 may break" and "a window of 2048 tokens"."""
    parts, before, after = match.groupdict(), match.string[: match.start()], match.string[match.end() :]
    if "month" not in parts:
        return int(parts["year"]) > now.year + _YEARS_BACK or bool(_COUNTED_THING.match(after))
    is_plain_may = re.fullmatch(r"\d+ may|may \d+", match[0])
    return bool(is_plain_may and re.match(r" \w", after) and not _LEADS_TO_A_DAY.search(before[-12:]))


def _two_dates(query: str, now: datetime) -> tuple[list[Period], str] | None:
    """A range such as "from 3 to 9 March", or two dates with "and" between them."""
    for link in islice(_LINK.finditer(query), _LINKS_TRIED):
        # A month alone is a date here, as it is after "in".
        right = "in " + query[link.end() : link.end() + _DATE_CHARS]
        last, ends = next((one for one in _dates(right, now) if one[0].start() <= len("in ")), (None, []))
        left = query[max(0, link.start() - _DATE_CHARS) : link.start()]
        if not last or not (first := _date_at_the_end(left, last, now)):
            continue
        length, starts = first
        head, tail = query[: link.start() - length], query[link.end() + last.end() - len("in ") :]
        if link[0].strip().lower() == "and" and "between" not in head.lower():
            return starts + ends, f"{head} {tail}"
        ranges = [(max((one for one, _ in starts if one < end), default=None), end) for _, end in ends]
        if periods := [(start, end) for start, end in ranges if start]:
            return periods, f"{head} {tail}"
    return None


def _date_at_the_end(text: str, other: re.Match[str], now: datetime) -> tuple[int, list[Period]] | None:
    """Its length and its periods. A bare day takes its month from the other end of the range."""
    for match, periods in _dates(text, now):
        if match.end() == len(text):
            return len(match[0]), periods
    word, parts = text.rpartition(" ")[2], other.groupdict()
    completed = f"{word} of {parts['month']}" if parts.get("day") and re.fullmatch(_DAY, word) else f"in {word}"
    return next(((len(word), periods) for _, periods in _dates(completed, now)), None)


def _open_ended(bound: str, periods: list[tuple[datetime, datetime]], now: datetime) -> tuple[datetime, datetime]:
    start = next((start for start, _ in periods if start <= now), periods[0][0])
    return (
        (start, max(start, now) + timedelta(1)) if bound == "since" else (start - timedelta(365 * _YEARS_BACK), start)
    )


def _midnight(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo)


def _on_calendar(match: re.Match[str], today: date) -> Iterator[Days]:
    parts = match.groupdict()
    years = [int(parts["year"])] if parts.get("year") else range(today.year, today.year - _YEARS_BACK, -1)
    name = parts.get("month")
    month = name and (int(name) if name.isdigit() else _MONTHS.index(name[:3].casefold()) + 1)
    for year in years:
        with suppress(ValueError):  # 30 February
            if month and parts.get("day"):
                day = date(year, month, int(parts["day"]))
                yield day, day + timedelta(1)
            else:
                yield _month(year, month) if month else _year(year)


def _relative(match: re.Match[str], today: date) -> Days:
    parts = {name: (value or "").lower() for name, value in match.groupdict().items()}
    if parts["near"] or parts["weekday"]:
        back = (today.weekday() - _WEEKDAYS.index(parts["weekday"]) - 1) % 7 + 1 if parts["weekday"] else 0
        day = today - timedelta(back + (parts["near"] == "yesterday"))
        return day, day + timedelta(1)
    if parts["period"]:
        current = _period_around(today, parts["period"])
        return current if parts["which"] == "this" else _period_around(current[0] - timedelta(1), parts["period"])
    count = parts["count"] or "1"
    then = today - timedelta(_UNIT_DAYS[parts["unit"]] * (int(count) if count.isdigit() else _COUNTS[count]))
    return (then, today + timedelta(1)) if parts["past"] else _period_around(then, parts["unit"])


def _period_around(day: date, unit: str) -> Days:
    if unit == "week":
        monday = day - timedelta(day.weekday())
        return monday, monday + timedelta(7)
    return {"day": (day, day + timedelta(1)), "month": _month(day.year, day.month), "year": _year(day.year)}[unit]


def _month(year: int, month: int) -> Days:
    first = date(year, month, 1)
    return first, first + timedelta(calendar.monthrange(year, month)[1])


def _year(year: int) -> Days:
    return date(year, 1, 1), date(year + 1, 1, 1)
