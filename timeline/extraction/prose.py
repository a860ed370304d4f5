"""Observations stated in sentences and status lines: which clauses assert something about the present."""

import re
from collections.abc import Iterator

from timeline.extraction import vocabulary as words
from timeline.extraction.claims import CUE, LEAD_IN, claims
from timeline.extraction.found import Found
from wakeiq.language import sentences

_LONGEST_SENTENCE = 300

_URL = re.compile(r"(?<!\S)\S*?(?:://|www\.)\S*")
_OWN_LINE = re.compile(
    r"^\s*- .{1,200}\((?:[+-][\d.]+% in \d+\w|stable for \d+\w|\d+\w ago|was .{1,90}, changed .{1,9})\)$"
)
_CODE = re.compile(
    r"""\w\( | [=!<>]= | => | ;$ | ` | \s--\w | \$\{
      | ^\s*(?://|\#|>|\$\ |E\ \ )  # a comment, a quotation, a prompt, or pytest's explanation
      | \b(?:assert|const|echo|return)\b | \w(?:Error|Exception):""",
    re.VERBOSE,
)
_QUESTION = re.compile(rf"(?i)[?？¿]|^{words.QUESTION_OPENERS}\b")
_CONDITION = re.compile(rf"(?i)\b{words.CONDITIONS}\b")
_NOT_NOW = re.compile(rf"(?i)\b(?:{words.NOT_A_STATEMENT}|{words.NOT_THE_PRESENT})\b")
_UNREAL = re.compile(rf"(?i)\b(?:{words.NOT_A_STATEMENT}|{words.BOUNDS_AND_HISTORY})\b")
_ASIDE = re.compile(r"[(\[]([^\d()\[\]]{1,40})[)\]]")  # such as "(target)", but not "(was 80%)"
_JSON_MARKS = re.compile(r'["{}]')
_DECORATION = re.compile(r"\*\*(?=\w)|\([^()]{0,80}\)|\[[^\[\]]{0,30}\]|(?<=\w)\*\*")
_FRESH_START = re.compile(r"(?i),? but |\s[—–]\s(?![$€£\d])")
_CLAUSE_BREAK = re.compile(r"(?i),\s|\s(?:and|so|with|-)\s|\s\|\s(?![$€£\d])")
_REPORT = re.compile(rf"(?i)(?:(?:i|we|just|i've|we've) )*{words.REPORTS}\b")


def introduces_the_unreal(line: str) -> bool:
    """Whether the list under this line holds targets, conditions or the past."""
    is_heading = len(line) <= _LONGEST_SENTENCE and (line.rstrip("* ").endswith(":") or line.startswith("#"))
    return is_heading and bool(_UNREAL.search(line) or _CONDITION.search(line))


def read(line: str) -> Iterator[Found]:
    if _OWN_LINE.match(line):
        return
    statements = [part for whole in sentences.split(line) for part in whole.split("; ")]
    for sentence in reversed(dict.fromkeys(reversed(statements))):
        if len(sentence) <= _LONGEST_SENTENCE and CUE.search(sentence):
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
        for claim in sorted(claims(clause, follows=number > 0), key=lambda claim: (claim.start, -claim.end)):
            if claim.start >= read_to:
                if not LEAD_IN.fullmatch(clause[read_to : claim.start]):
                    return
                read_to = claim.end
                yield claim.found
        if not read_to and not LEAD_IN.fullmatch(clause) and not _REPORT.match(clause):
            return
