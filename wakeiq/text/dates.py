"""Find the stretch of time that a query names, such as "last week" or "9 March 2026"."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta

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
    re.compile(rf"\b{pattern}\b")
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
    rf"|(?P<past>(?:last|past) )?(?:{_COUNT} )?{_UNIT}(?(past)| ago))\b"
)
_MAYBE_A_DATE = re.compile(rf"\d|day|week|month|year|\b(?:{'|'.join(_MONTHS)})")
_YEARS_BACK = 10


def named_periods(query: str, now: datetime) -> tuple[list[tuple[datetime, datetime]], str]:
    """The periods that the query names, in the zone of `now`, and the query without those words.

    A date with no year stands for that date in each recent year.
    """
    lowered = query.lower()
    if _MAYBE_A_DATE.search(lowered):
        for pattern in (*_CALENDAR, _RELATIVE):
            if match := pattern.search(lowered):
                spans = [_relative(match, now.date())] if pattern is _RELATIVE else _on_calendar(match, now.date())
                periods = [(_midnight(first, now), _midnight(after, now)) for first, after in spans]
                if periods:
                    bound = _BOUND.search(lowered[: match.start()]) or re.match(f"({_BOUNDS}) ", match[0])
                    if bound and not re.search(r"\b(?:day|night|week|month)s? before", lowered):
                        periods = [_open_ended(bound[1], periods, now)]
                    return periods, re.sub(re.escape(match[0]), " ", query, count=1, flags=re.IGNORECASE)
    return [], query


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
    month = name and (int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1)
    for year in years:
        with suppress(ValueError):  # 30 February
            if month and parts.get("day"):
                day = date(year, month, int(parts["day"]))
                yield day, day + timedelta(1)
            else:
                yield _month(year, month) if month else _year(year)


def _relative(match: re.Match[str], today: date) -> Days:
    if match["near"] or match["weekday"]:
        back = (today.weekday() - _WEEKDAYS.index(match["weekday"]) - 1) % 7 + 1 if match["weekday"] else 0
        day = today - timedelta(back + (match["near"] == "yesterday"))
        return day, day + timedelta(1)
    if match["period"]:
        current = _period_around(today, match["period"])
        return current if match["which"] == "this" else _period_around(current[0] - timedelta(1), match["period"])
    count = match["count"] or "1"
    then = today - timedelta(_UNIT_DAYS[match["unit"]] * (int(count) if count.isdigit() else _COUNTS[count]))
    return (then, today + timedelta(1)) if match["past"] else _period_around(then, match["unit"])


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
