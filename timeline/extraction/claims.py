"""What one clause claims: a measure, a price, a count of tests, a version, a state or an event."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from timeline import quantities
from timeline.extraction import vocabulary as words
from timeline.extraction.found import Found, metric, version
from wakeiq.text.terms import STOP_WORDS

_CONFIDENCE = 0.8


class Claim(NamedTuple):
    start: int
    end: int
    found: Found


def _pattern(*parts: str) -> re.Pattern[str]:
    return re.compile("".join(parts), re.IGNORECASE)


# What may stand before a statement: small words, a log line's prefix, other fields, symbols.
LEAD_IN = _pattern(rf"(?:[^\w\"“'`]|(?:{words.LEAD_INS}|\d[\d:.TZ+-]{{3,30}}|\w+=[\w.:/-]*+)(?![\w']))*+")

_UNIT = "|".join(sorted(map(re.escape, quantities.SPELLINGS), key=len, reverse=True))
_SYMBOL = rf"(?:[{''.join(quantities.CURRENCIES)}]|(?:USD|EUR|GBP|JPY) ?)"
_MONEY_WITH_SCALE = rf"{_SYMBOL}{quantities.NUMBER} (?:[kmb]|mil|mn|bn)"
_QUANTITY = rf"[−-]?{_SYMBOL}?-?{quantities.NUMBER}(?-i:{quantities.SCALE})?(?: ?(?:{_UNIT}|m))?"
_AMOUNT = rf"(?P<amount>(?:{quantities.DURATION}|{_MONEY_WITH_SCALE}|{_QUANTITY})(?![\w/%°]|[.,:-]\d))"
_MOVED_TO = rf"(?: {words.MOVED}){{1,2}}(?: from \S+(?: \w{{1,3}})?| [\d.]+%)? to"
_LINK = rf"(?:\s?{words.HOLDS}(?!\w)){{0,4}}(?:{_MOVED_TO}| settled at)?\s?[:=|~→—]?\s?~?"
_VALUE = rf"{_LINK}(?<![\w.+-]){_AMOUNT}(?! ?{words.SPOILERS}(?!\w))"
_MODIFIERS = r"(?<![\w./@=-])(?:[\w-]{1,30} ){0,2}"

_MEASURE = _pattern(rf"(?P<name>{_MODIFIERS}(?:\w{{1,20}}_)?{words.MEASURES}(?: used)?)(?!\w){_VALUE}")
_MEASURE_AFTER = _pattern(  # we are at 80% coverage
    r"(?:^|\b(?:(?:i'm|we're|we are|we|i) )?(?:at|seeing|have|got) )",
    _AMOUNT,
    r" (?P<name>(?:test |line |active |packet )?(?:cpu|gpu|coverage|users|loss|humidity|uptime|latency))\b",
    r"(?! (?:is|on an|by|for|means))",
)
_BUILD_TOOK = _pattern(rf"\b(?P<name>build|test suite) (?:took|finished in|completed in) {_AMOUNT}")
_USUAL_NAMES = {"bundle": "bundle size", "build": "build time", "test suite": "test time", "test coverage": "coverage"}

_ASSET_OR_TICKER = rf"(?<![\w./-])(?P<name>{words.ASSETS}|(?-i:[A-Z]{{2,5}}))"
_PRICES = [
    _pattern(_ASSET_OR_TICKER, r"(?: (?:spot|stock|shares))?(?: price)?(?![\w/])", _VALUE),
    _pattern(r"\bprice of (?P<name>\w{2,30})(?!\w)", _VALUE),
    _pattern(r"\b(?P<name>\w{2,30})(?: shares| stock)?(?= (?:is |are )?trad(?:ing|es) at)", _VALUE),
]
_PAIR = re.compile(
    rf"\b(?P<name>[A-Z]{{2,5}})[/-](?P<unit>USD|EUR|GBP|JPY)\b:? (?P<amount>{quantities.NUMBER})(?![\w%])"
)

_TEST_COUNT = _pattern(
    r"(?:\b(?:all|(?:i |we )?ran the (?:suite|tests):) )?",
    r"(?<![\w.])(?P<count>\d[\d,]{0,8}) (?P<tests>tests? )?",
    r"(?:are |is |now |still )*",
    r"(?P<outcome>pass|fail|skipp)(?:ed|ing|es|s)?\b",
    r"(?:(?P<tests_after> tests?\b)|(?! \w+s\b))",  # not "3 failed logins"
)
_BARE_COUNT = re.compile(r"\d (?:passed|failed|skipped|passing|failing)\W*$")

_STATE = _pattern(
    rf"(?P<name>{_MODIFIERS}(?!(?:is|are|went|just|now|still|back|gone|status)\b)[\w-]{{2,30}}?)(?: status)?",
    rf"(?P<verb>(?:'s|’s| {words.BECOMES}){{1,3}} | ?[:=] ?| )",
    rf"(?P<state>(?P<clear>{words.CLEAR_STATES})|{words.OTHER_STATES})",
    r"(?: (?:again|now|right now|today|at the moment|(?:on|in|since) [\w:-]{1,30}))?\W*$",
)

_WHO_USES = r"(?:we|i|this \w+|the \w+|prod\w*|staging|ci)(?:'re|'m|'ve| are| am| is| have)? "
_USES = r"(?:on|runs|running|using|uses|upgraded(?: to)?|bumped|updated|installed)"
_VERSION = _pattern(
    rf"(?P<verb>\b(?:{_WHO_USES})?(?:now |currently |just )?{_USES} )?",
    rf"\b(?P<tool>{words.TOOLS})(?: version)?",
    r"(?P<link>:| is| is now| is at| is on|(?(verb)(?: from v?[\d.]+)? to|(?!)))?",  # "to" needs a verb
    r" v?(?P<number>\d{1,4}(?:\.\d{1,4}){1,3})(?![\w%]|\.\w| ?(?:\+|or |through))",
    r"(?: (?:now|here|today|installed|locally|(?:in|on) [\w ]{1,30}))?\W*$",
)

_WHO_DID = r"\b(?:i|we|i've|we've|(?:the )?(?:[\w.-]{1,60} ){1,2}(?:has|have) been) "
_DONE_BY = rf"(?:^|{_WHO_DID}|(?<=just )|(?<=successfully ))(?:just )?"
_OUTCOME = rf"(?: (?:has|have|is|just|successfully))* (?P<value>{words.OUTCOMES})\b"
_KIND = r"(?:\b(?:nightly|daily|database|db|schema|disk|cpu|memory|pager|production|prod|staging|canary) )?"
_EVENTS = {
    "deploy": [rf"{_DONE_BY}(?P<value>deployed)\b", rf"{_KIND}\bdeploy(?:ment)?(?: (?:to|of) \S+| #?\d+)?{_OUTCOME}"],
    "alert": [rf"{_KIND}\balert(?: [\w-]+)?(?: just)? (?P<value>fired|triggered|resolved|cleared|went off)\b"],
    "rollback": [rf"{_DONE_BY}(?P<value>rolled back)\b", rf"\brollback(?: (?:to|of) \S+)?{_OUTCOME}"],
    "restart": [
        rf"(?:{_DONE_BY}|\b(?:pod \S+|service|server|worker|container) )(?P<value>restarted|rebooted)\b",
        rf"\brestart{_OUTCOME}",
    ],
    "backup": [rf"{_KIND}\bbackup(?: job| of \S+)?{_OUTCOME}"],
    "migration": [rf"{_KIND}\bmigrations?(?: [^\s\d]*\d\S*)?{_OUTCOME}"],
    "release": [rf"\brelease(?: v?[\d.]+)?{_OUTCOME}", rf"{_DONE_BY}(?P<value>released) v?\d"],
}
_EVENT_PATTERNS = [(name, _pattern(source)) for name, sources in _EVENTS.items() for source in sources]
_EVENT_CUE = _pattern("deploy|alert|roll|restart|reboot|backup|migration|release")
_STATE_CUE = _pattern(rf"\b(?:{words.CLEAR_STATES}|{words.OTHER_STATES})\b")
_COUNTED = _pattern(rf"{words.COUNTED}$")
_SERVICE = _pattern(rf"(?:^|[ -]){words.SERVICES}s?$|[a-z]-\w")
_NEVER_A_TIME = _pattern(r"(?:cpu|gpu|ram|memory|mem|users|revenue|mrr|arr)$")
_HAS_DIGIT = re.compile(r"\d")
CUE = _pattern("|".join(cue.pattern for cue in (_HAS_DIGIT, _STATE_CUE, _EVENT_CUE)))
_PART_OF_A_NAME = _pattern(rf"{words.MEASURES}|{words.SERVICES}|{words.QUALIFIERS}|[a-z]+-[\w-]+")


def claims(clause: str, *, follows: bool) -> Iterator[Claim]:
    if _HAS_DIGIT.search(clause):
        yield from _measures(clause)
        yield from _prices(clause)
        yield from _test_counts(clause)
        if (match := _VERSION.search(clause)) and (match["verb"] or match["link"] or follows):
            yield Claim(*match.span(), version(match["tool"], match["number"], _CONFIDENCE))
    if _STATE_CUE.search(clause) and (match := _STATE.search(clause)):
        name = _name(match["name"], is_said=match["verb"] != " ")
        # Anything may be said to be offline. Only a service is up, red or running; time is up, too.
        if _SERVICE.search(name) or (name and match["clear"] and match["verb"] != " "):
            found = Found(name, "state", match["state"].lower(), "", _CONFIDENCE)
            yield Claim(match.end("name") - len(name), match.end(), found)
    if _EVENT_CUE.search(clause):
        for name, pattern in _EVENT_PATTERNS:
            if match := pattern.search(clause):
                yield Claim(*match.span(), Found(name, "event", match["value"].lower(), "", _CONFIDENCE))


def _test_counts(clause: str) -> Iterator[Claim]:
    for match in _TEST_COUNT.finditer(clause):
        if match["tests"] or match["tests_after"] or _BARE_COUNT.search(clause):
            for found in metric(f"tests {match['outcome'].lower()}ed", match["count"], _CONFIDENCE):
                yield Claim(*match.span(), found)


def _measures(clause: str) -> Iterator[Claim]:
    for pattern in (_MEASURE, _BUILD_TOOK, _MEASURE_AFTER):
        for match in pattern.finditer(clause):
            link = clause[match.end("name") : match.start("amount")].strip()
            name = _name(match["name"], is_said=link not in ("", "at"))
            start = match.end("name") - len(name) if pattern is _MEASURE else match.start()
            for found in metric(_USUAL_NAMES.get(name, name), match["amount"], _CONFIDENCE):
                is_timed = found.unit == "min" and _NEVER_A_TIME.search(name)  # Kubernetes' `cpu: 500m`
                if name and (found.unit or _COUNTED.search(name)) and not is_timed:
                    yield Claim(start, match.end(), found._replace(observation_type="metric"))


def _prices(clause: str) -> Iterator[Claim]:
    for pattern in _PRICES:
        for match in pattern.finditer(clause):
            if match["name"] not in words.NO_TICKERS and match["name"].lower() not in STOP_WORDS:
                for found in metric(match["name"], match["amount"], _CONFIDENCE):
                    if found.observation_type == "price":
                        yield Claim(*match.span(), found)
    for match in _PAIR.finditer(clause):
        for found in metric(match["name"], f"{match['amount']} {match['unit']}", _CONFIDENCE):
            yield Claim(*match.span(), found)


def _name(phrase: str, *, is_said: bool) -> str:
    """The words next to the value. With no "is" or colon an unknown word may be a verb: "throttle CPU at 50%"."""
    *before, last = phrase.lower().replace("_", " ").split() or [""]
    kept = [last] if last not in STOP_WORDS and last[:1].isalpha() else []
    while kept and before:
        word = before.pop()
        is_known = _PART_OF_A_NAME.fullmatch(word) or (word, kept[0]) in (("error", "rate"), ("error", "count"))
        if not is_known and (not is_said or word in STOP_WORDS or LEAD_IN.fullmatch(word) or not word[0].isalpha()):
            break
        kept.insert(0, word)
    return " ".join(kept)
