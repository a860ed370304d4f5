"""Numbers with units, as people and tools write them."""

import math
import re
from decimal import Decimal
from functools import lru_cache

CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
CURRENCY_CODES = (*CURRENCIES.values(), "CHF", "CAD", "AUD", "CNY", "USDT", "USDC")

# A unit's size, by the family within which it converts.
_FAMILIES = {
    "time": {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": 86_400},
    "size": {
        "B": 1,
        "kB": 1e3,
        "MB": 1e6,
        "GB": 1e9,
        "TB": 1e12,
        "KiB": 2**10,
        "MiB": 2**20,
        "GiB": 2**30,
        "TiB": 2**40,
    },
    "rate": {"rps": 1, "rpm": 1 / 60},
    "bandwidth": {"kbps": 1e3, "Mbps": 1e6, "Gbps": 1e9, "kB/s": 8e3, "MB/s": 8e6, "GB/s": 8e9},
}
_SIZES = {unit: (family, size) for family, units in _FAMILIES.items() for unit, size in units.items()}
_OTHER_SPELLINGS = {
    "µs": "us μs",
    "ms": "msec millisecond milliseconds",
    "s": "sec secs second seconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "d": "day days",
    "B": "byte bytes",
    "rps": "req/s qps",
    "%": "percent pct",
    "°C": "ºc ℃",
    "°F": "ºf",
    "fps": "",
    "USD": "dollar dollars",
    "EUR": "euro euros",
}
SPELLINGS = (
    {unit.lower(): unit for unit in (*_SIZES, *CURRENCY_CODES, *_OTHER_SPELLINGS)}
    | {spelling: unit for unit, spellings in _OTHER_SPELLINGS.items() for spelling in spellings.split()}
    | CURRENCIES
)
_SCALES = {"k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "trillion": 12}
_SCALES |= {"mil": 6, "mn": 6, "mm": 6}

NUMBER = (
    r"(?:\d{1,3}(?:[ \u00a0\u202f'’]\d{3}){1,5}(?:[.,]\d{1,12})?(?!\d)"
    r"|\d{1,18}(?:[.,]\d{1,24}){0,6}(?:[eE][+-]?\d{1,3})?|\.\d{1,24})"
)
SCALE = r"(?:[kKMB]|bn| ?(?:thousand|million|billion|trillion))(?![A-Za-z])"
# Such as 2m 15s: a unit, and then the next smaller one.
_HOURS, _MINUTES, _SECONDS = (
    rf"\d{{1,4}}(?:\.\d{{1,6}})? ?{unit}" for unit in ("h(?:rs?|ours?)?", "m(?:in(?:ute)?s?)?", "s(?:ec(?:ond)?s?)?")
)
DURATION = (
    rf"(?:\d{{1,4}} ?d(?:ays?)? ?{_HOURS}(?: ?{_MINUTES})?|(?:{_HOURS} ?)?{_MINUTES} ?{_SECONDS}|{_HOURS} ?{_MINUTES})"
)
_QUANTITY = re.compile(
    rf"(?P<sign>[+−-])? ?(?P<before>[{''.join(CURRENCIES)}]|(?:{'|'.join(CURRENCY_CODES)}) ?)?(?P<inner>[−-])? ?"
    rf"(?P<number>{NUMBER})(?P<scale>{SCALE}|m(?![A-Za-z]))? ?(?P<after>(?![:/x]\d)[^\d\s.,+-]\S{{0,30}})?"
)
_PLAIN = re.compile(r"-?\d{1,18}(?:\.\d{1,24})?", re.ASCII)
# East Asian keyboards type digits, signs and marks in full width.
_NARROWED = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}")
VERSION = re.compile(r"[vV]?(\d{1,9}(?:\.\d{1,9}){0,4})(?:[-+._]?[A-Za-z][\w.+-]{0,40}|[-+_][\w.+-]{1,40})?")


@lru_cache(maxsize=500)
def canonical(unit: str) -> str:
    unit = unit.strip().replace("Bps", "B/s")  # bytes, where bps is bits
    return SPELLINGS.get(unit.lower(), unit)


@lru_cache(maxsize=500)
def factor(unit: str, into: str) -> float | None:
    """What to multiply by, or None where the two measure different things."""
    if unit.casefold() == into.casefold():
        return 1
    (family, size), (other_family, other_size) = _SIZES.get(unit, (unit, 1)), _SIZES.get(into, (into, 1))
    return size / other_size if family == other_family else None


def read(text: str) -> tuple[str, str]:
    """A decimal string and a unit, which may be empty. Raises ValueError for anything else."""
    if _PLAIN.fullmatch(text):
        return text, ""
    typed = text.translate(_NARROWED).strip()
    if re.fullmatch(DURATION, typed):
        spans = (
            (float(count), "min" if unit == "m" else canonical(unit))
            for count, unit in re.findall(r"([\d.]{1,11}) ?([a-z]+)", typed)
        )
        return plain(sum(count * _FAMILIES["time"][unit] for count, unit in spans)), "s"
    if not (match := _QUANTITY.fullmatch(typed)):
        raise ValueError(f"`{text[:40]}` is not a number")
    unit, scale = canonical(match["before"] or match["after"] or ""), (match["scale"] or "").strip()
    if match["before"] and (after := match["after"]):
        scale = scale or (after if after.lower() in _SCALES else "")  # $45 K
        unit = after if after in CURRENCY_CODES else unit  # $5 CAD
    if not unit and scale in ("m", "B"):  # 5m is minutes and 5B bytes, unless they are money
        unit, scale = {"m": "min", "B": "B"}[scale], ""
    number = _decimal(match["number"]).scaleb(_SCALES.get(scale.lower(), 0))
    if not math.isfinite(number) or abs(number) > Decimal("1e100"):
        raise ValueError(f"`{text[:40]}` is too large")
    negative = number and (match["sign"] or match["inner"] or "+") != "+"
    return f"{'-' if negative else ''}{number.normalize():f}", unit


def _decimal(digits: str) -> Decimal:
    digits = re.sub(r"[ \u00a0\u202f'’]", "", digits)
    # A lone point is decimal; a lone comma is too, unless three digits follow it.
    if _GROUPED.fullmatch(digits) and (digits.count(".") > 1 or "," in digits):
        return Decimal(re.sub("[.,]", "", digits))
    whole, mark, fraction = digits.rpartition(max(".,", key=digits.rfind))
    if mark and re.search("[.,]", whole) and (mark in whole or not _GROUPED.fullmatch(whole)):
        raise ValueError(f"`{digits[:40]}` is not a number")
    return Decimal(f"{re.sub('[.,]', '', whole)}.{fraction}" if mark else digits)


def plain(number: float) -> str:
    """A decimal string without the noise that converting units leaves."""
    return f"{Decimal(f'{number:.12g}').normalize():f}"


def show(number: float, unit: str) -> str:
    digits = f"{Decimal(f'{number:.2f}' if abs(number) >= 100 else f'{number:.5g}').normalize():,f}"
    if symbol := next((symbol for symbol, code in CURRENCIES.items() if code == unit), None):
        return f"-{symbol}{digits[1:]}" if digits.startswith("-") else f"{symbol}{digits}"
    return f"{digits}{'' if unit in ('', '%') else ' '}{unit}"


def is_version(value: str) -> bool:
    return bool(VERSION.fullmatch(value)) and ("." in value or value[0] in "vV")
