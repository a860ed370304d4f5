"""Observations stated in sentences and status lines. Patterns run on short clauses, so time is linear."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from timeline import quantities
from timeline.extraction import vocabulary as words
from timeline.extraction.found import Found, metric, version
from wakeiq.text.terms import STOP_WORDS

_LONGEST_SENTENCE = 300
_CONFIDENCE = 0.8


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|;\s|(?<=[。？！])")
_URL = re.compile(r"\S*(?:://|www\.)\S*")
_OWN_LINE = re.compile(
    r"^\s*- .{1,200}\((?:[+-][\d.]+% in \d+\w|stable for \d+\w|\d+\w ago|was .{1,90}, changed .{1,9})\)$"
)
_CODE = re.compile(
    r"\w\(|[=!<>]=|=>|;$|`|\s--\w|\$\{|^\s*(?://|#|>|\$ |E  )|\b(?:assert|const|echo|return)\b|\w(?:Error|Exception):"
)
_QUESTION = _pattern(
    r"[?？¿]|^(?:is|are|was|were|do|does|did|has|have|had|can|what|why|how|which|who|where|any idea|say|tell me|check|write)\b"
)
_CONDITION = _pattern(rf"\b{words.CONDITIONS}\b")
_NOT_NOW = _pattern(rf"\b(?:{words.NOT_A_STATEMENT}|{words.NOT_THE_PRESENT})\b")
_UNREAL = _pattern(rf"\b(?:{words.NOT_A_STATEMENT}|{words.BOUNDS_AND_HISTORY})\b")
_ASIDE = re.compile(r"[(\[]([^\d()\[\]]{1,40})[)\]]")  # such as "(target)", but not "(was 80%)"
_JSON_MARKS = re.compile(r'["{}]')
_DECORATION = re.compile(r"\*\*(?=\w)|\([^()]{0,80}\)|\[[^\[\]]{0,30}\]|(?<=\w)\*\*")
_FRESH_START = _pattern(r",? but |\s[—–]\s(?![$€£\d])")
_CLAUSE_BREAK = _pattern(r",\s|\s(?:and|so|with|-)\s|\s\|\s(?![$€£\d])")
# What may stand before a statement: small words, a log line's prefix, other fields, symbols.
_LEAD_IN = _pattern(rf"(?:[^\w\"“'`]|(?:{words.LEAD_INS}|\d[\d:.TZ+-]{{3,30}}|\w+=[\w.:/-]*+)(?![\w']))*+")
_REPORT = _pattern(rf"(?:(?:i|we|just|i've|we've) )*{words.REPORTS}\b")

_UNIT = "|".join(sorted(map(re.escape, quantities.SPELLINGS), key=len, reverse=True))
_SYMBOL = rf"[{''.join(quantities.CURRENCIES)}]|(?:USD|EUR|GBP|JPY) ?"
_AMOUNT = (
    rf"(?:{quantities.DURATION}|(?:{_SYMBOL}){quantities.NUMBER} (?:[kmb]|mil|mn|bn)"
    rf"|[−-]?(?:{_SYMBOL})?-?{quantities.NUMBER}(?-i:{quantities.SCALE})?(?: ?(?:{_UNIT}|m))?)(?![\w/%°]|[.,:-]\d)"
)
_HOLDS = (
    r"(?:'s|’s|is|are|now|currently|still|already|just|at|sitting|sits|stands|standing|hovering|holding|steady|trading"
    r"|trades|going for|priced|quoted?|around|about|roughly|only|reads|reading|shows|hit|hits|reached|took|takes|closed"
    r"|has|costs|worth|weighs|back|used|running|steht bei|liegt bei|está en|est à)"
)
_MOVED = (
    r"(?:dropped|fell|fallen|rose|risen|jumped|climbed|spiked|went|gone|grew|grown|dipped|slipped|recovered|surged|settled"
    r"|increased|decreased|improved|shrank|crept|rallied|slid|up|down|back)"
)
_LINK = rf"(?:\s?{_HOLDS}(?!\w)){{0,4}}(?:(?: {_MOVED}){{1,2}}(?: from \S+(?: \w{{1,3}})?| [\d.]+%)? to| settled at)?\s?[:=|~→—]?\s?~?"
# What follows a number can turn it into a difference, a share of something else, or a bound.
_SPOILED = r"(?! ?(?:off|more|less|higher|lower|faster|slower|smaller|larger|bigger|better|worse|above|below|over|under|or|to|up|down|sure|away|worth|[x×+])(?!\w))"
_VALUE = rf"{_LINK}(?<![\w.+-])(?P<amount>{_AMOUNT}){_SPOILED}"
_MODIFIERS = r"(?<![\w./@=-])(?:[\w-]{1,30} ){0,2}"

_MEASURE = _pattern(rf"(?P<name>{_MODIFIERS}(?:\w{{1,20}}_)?{words.MEASURES}(?: used)?)(?!\w){_VALUE}")
_MEASURE_AFTER = _pattern(
    rf"(?:^|\b(?:(?:i'm|we're|we are|we|i) )?(?:at|seeing|have|got) )(?P<amount>{_AMOUNT}) (?P<name>(?:test |line |active |packet )?"
    r"(?:cpu|gpu|coverage|users|loss|humidity|uptime|latency))\b(?! (?:is|on an|by|for|means))"
)
_BUILD_TOOK = _pattern(rf"\b(?P<name>build|test suite) (?:took|finished in|completed in) (?P<amount>{_AMOUNT})")
_USUAL_NAMES = {"bundle": "bundle size", "build": "build time", "test suite": "test time", "test coverage": "coverage"}
_PRICES = [
    _pattern(
        rf"(?<![\w./-])(?P<name>{words.ASSETS}|(?-i:[A-Z]{{2,5}}))(?: (?:spot|stock|shares))?(?: price)?(?![\w/]){_VALUE}"
    ),
    _pattern(rf"\bprice of (?P<name>\w{{2,30}})(?!\w){_VALUE}"),
    _pattern(rf"\b(?P<name>\w{{2,30}})(?: shares| stock)?(?= (?:is |are )?trad(?:ing|es) at){_VALUE}"),
]
_PAIR = re.compile(
    rf"\b(?P<name>[A-Z]{{2,5}})[/-](?P<unit>USD|EUR|GBP|JPY)\b:? (?P<amount>{quantities.NUMBER})(?![\w%])"
)
_TEST_COUNT = _pattern(
    r"(?:\b(?:all|(?:i |we )?ran the (?:suite|tests):) )?(?<![\w.])(?P<count>\d[\d,]{0,8}) (?P<tests>tests? )?(?:are |is |now |still )*"
    r"(?P<outcome>pass|fail|skipp)(?:ed|ing|es|s)?\b(?:(?P<tests_after> tests?\b)|(?! \w+s\b))"
)
_BARE_COUNT = re.compile(r"\d (?:passed|failed|skipped|passing|failing)\W*$")
_STATE = _pattern(
    rf"(?P<name>{_MODIFIERS}(?!(?:is|are|went|just|now|still|back|gone|status)\b)[\w-]{{2,30}}?)(?: status)?"
    r"(?P<verb>(?:'s|’s| is| are| went| just| has gone| looks| remains| came| now| still| back| currently){1,3} | ?[:=] ?| )"
    rf"(?P<state>(?P<clear>{words.CLEAR_STATES})|{words.OTHER_STATES})"
    r"(?: (?:again|now|right now|today|at the moment|(?:on|in|since) [\w:-]{1,30}))?\W*$"
)
_VERSION_NUMBER = r"v?(?P<number>\d{1,4}(?:\.\d{1,4}){1,3})(?![\w%]|\.\w| ?(?:\+|or |through))"
_VERSION = _pattern(
    r"(?P<verb>\b(?:(?:we|i|this \w+|the \w+|prod\w*|staging|ci)(?:'re|'m|'ve| are| am| is| have)? )?(?:now |currently |just )?"
    rf"(?:on|runs|running|using|uses|upgraded(?: to)?|bumped|updated|installed) )?\b(?P<tool>{words.TOOLS})(?: version)?"
    rf"(?P<link>:| is| is now| is at| is on|(?(verb)(?: from v?[\d.]+)? to|(?!)))? {_VERSION_NUMBER}"
    r"(?: (?:now|here|today|installed|locally|(?:in|on) [\w ]{1,30}))?\W*$"
)
_DONE_BY = (
    r"(?:^|\b(?:i|we|i've|we've|(?:the )?(?:[\w.-]+ ){1,2}(?:has|have) been) |(?<=just )|(?<=successfully ))(?:just )?"
)
_OUTCOME = r"(?: (?:has|have|is|just|successfully))* (?P<value>completed?|finished|succeeded|failed|applied|done|went out|is live|shipped|published)\b"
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
    "migration": [rf"{_KIND}\bmigrations?(?: \S*\d\S*)?{_OUTCOME}"],
    "release": [rf"\brelease(?: v?[\d.]+)?{_OUTCOME}", rf"{_DONE_BY}(?P<value>released) v?\d"],
}
_EVENT_PATTERNS = [(name, _pattern(source)) for name, sources in _EVENTS.items() for source in sources]
_EVENT_CUE = _pattern("deploy|alert|roll|restart|reboot|backup|migration|release")
_STATE_CUE = _pattern(rf"\b(?:{words.CLEAR_STATES}|{words.OTHER_STATES})\b")
_COUNTED, _SERVICE = _pattern(rf"{words.COUNTED}$"), _pattern(rf"(?:^|[ -]){words.SERVICES}s?$|[a-z]-\w")
_NEVER_A_TIME = _pattern(r"(?:cpu|gpu|ram|memory|mem|users|revenue|mrr|arr)$")
_HAS_DIGIT = re.compile(r"\d")
_CUE = _pattern("|".join(cue.pattern for cue in (_HAS_DIGIT, _STATE_CUE, _EVENT_CUE)))
_PART_OF_A_NAME = _pattern(rf"{words.MEASURES}|{words.SERVICES}|{words.QUALIFIERS}|[a-z]+-[\w-]+")


class _Claim(NamedTuple):
    start: int
    end: int
    found: Found


def introduces_the_unreal(line: str) -> bool:
    """Whether the list under this line holds targets, conditions or the past."""
    is_heading = len(line) <= _LONGEST_SENTENCE and (line.rstrip("* ").endswith(":") or line.startswith("#"))
    return is_heading and bool(_UNREAL.search(line) or _CONDITION.search(line))


def read(line: str) -> Iterator[Found]:
    if _OWN_LINE.match(line):
        return
    for sentence in reversed(dict.fromkeys(reversed(_SENTENCE_BREAK.split(line)))):
        if len(sentence) <= _LONGEST_SENTENCE and _CUE.search(sentence):
            sentence = _URL.sub(" ", sentence).strip()
            is_qualified = any(map(_UNREAL.search, _ASIDE.findall(sentence)))
            if not _CODE.search(sentence) and not _QUESTION.search(sentence) and not is_qualified:
                sentence = _JSON_MARKS.sub("", sentence) if sentence.startswith("{") else sentence
                sentence = " ".join(_DECORATION.sub(" ", sentence).replace("’", "'").split())
                for part in _FRESH_START.split(sentence):
                    yield from _read_part(part)


def _read_part(part: str) -> Iterator[Found]:
    """No list of words could name every way to say "suppose". So reading stops at the first thing not understood."""
    if _CONDITION.search(part):
        return
    for number, clause in enumerate(_CLAUSE_BREAK.split(part)):
        if _NOT_NOW.search(clause.replace("_", " ")):
            return
        read_to = 0
        for claim in sorted(_claims(clause, follows=number > 0), key=lambda claim: (claim.start, -claim.end)):
            if claim.start >= read_to:
                if not _LEAD_IN.fullmatch(clause[read_to : claim.start]):
                    return
                read_to = claim.end
                yield claim.found
        if not read_to and not _LEAD_IN.fullmatch(clause) and not _REPORT.match(clause):
            return


def _claims(clause: str, *, follows: bool) -> Iterator[_Claim]:
    if _HAS_DIGIT.search(clause):
        yield from _measures(clause)
        yield from _prices(clause)
        yield from _test_counts(clause)
        if (match := _VERSION.search(clause)) and (match["verb"] or match["link"] or follows):
            yield _Claim(*match.span(), version(match["tool"], match["number"], _CONFIDENCE))
    if _STATE_CUE.search(clause) and (match := _STATE.search(clause)):
        name = _name(match["name"], is_said=match["verb"] != " ")
        # Anything may be said to be offline. Only a service is up, red or running; time is up, too.
        if _SERVICE.search(name) or (name and match["clear"] and match["verb"] != " "):
            found = Found(name, "state", match["state"].lower(), "", _CONFIDENCE)
            yield _Claim(match.end("name") - len(name), match.end(), found)
    if _EVENT_CUE.search(clause):
        for name, pattern in _EVENT_PATTERNS:
            if match := pattern.search(clause):
                yield _Claim(*match.span(), Found(name, "event", match["value"].lower(), "", _CONFIDENCE))


def _test_counts(clause: str) -> Iterator[_Claim]:
    for match in _TEST_COUNT.finditer(clause):
        if match["tests"] or match["tests_after"] or _BARE_COUNT.search(clause):
            for found in metric(f"tests {match['outcome'].lower()}ed", match["count"], _CONFIDENCE):
                yield _Claim(*match.span(), found)


def _measures(clause: str) -> Iterator[_Claim]:
    for pattern in (_MEASURE, _BUILD_TOOK, _MEASURE_AFTER):
        for match in pattern.finditer(clause):
            link = clause[match.end("name") : match.start("amount")].strip()
            name = _name(match["name"], is_said=link not in ("", "at"))
            start = match.end("name") - len(name) if pattern is _MEASURE else match.start()
            for found in metric(_USUAL_NAMES.get(name, name), match["amount"], _CONFIDENCE):
                is_timed = found.unit == "min" and _NEVER_A_TIME.search(name)  # Kubernetes' `cpu: 500m`
                if name and (found.unit or _COUNTED.search(name)) and not is_timed:
                    yield _Claim(start, match.end(), found._replace(observation_type="metric"))


def _prices(clause: str) -> Iterator[_Claim]:
    for pattern in _PRICES:
        for match in pattern.finditer(clause):
            if match["name"] not in words.NO_TICKERS and match["name"].lower() not in STOP_WORDS:
                for found in metric(match["name"], match["amount"], _CONFIDENCE):
                    if found.observation_type == "price":
                        yield _Claim(*match.span(), found)
    for match in _PAIR.finditer(clause):
        for found in metric(match["name"], f"{match['amount']} {match['unit']}", _CONFIDENCE):
            yield _Claim(*match.span(), found)


def _name(phrase: str, *, is_said: bool) -> str:
    """The words next to the value. With no "is" or colon an unknown word may be a verb: "throttle CPU at 50%"."""
    *before, last = phrase.lower().replace("_", " ").split() or [""]
    kept = [last] if last not in STOP_WORDS and last[:1].isalpha() else []
    while kept and before:
        word = before.pop()
        is_known = _PART_OF_A_NAME.fullmatch(word) or (word, kept[0]) in (("error", "rate"), ("error", "count"))
        if not is_known and (not is_said or word in STOP_WORDS or _LEAD_IN.fullmatch(word) or not word[0].isalpha()):
            break
        kept.insert(0, word)
    return " ".join(kept)
