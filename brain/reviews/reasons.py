"""Find the versions that a decision's reasons rest on, as in "because we are on Node 18". Plain rules: no database."""

import re
from typing import NamedTuple

from timeline.extraction.found import usual_name
from wakeiq.language import sentences

_READ_CHARS = 20_000
_CODE_BLOCK = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_REASON_FOLLOWS = re.compile(
    r"\b(?:because|since|due to|owing to|given|as long as|while|as (?:we|our|the|it)\b|(?:reason|rationale|why):)",
    re.IGNORECASE,
)
_REASON_ENDS = re.compile(r",? so\b|\b(?:therefore|hence|which is why|which means)\b", re.IGNORECASE)
# After a reason that opens its sentence: "Since we are on Node 18, we stay on Vite 5."
_MAIN_CLAUSE = re.compile(r", (?!and |but |which )")
_NAMED_VERSION = re.compile(
    r"""(?<![\w@/.-]) (?!version\b|is\b|still\b|at\b) (?P<name>@?[A-Za-z][\w./-]{0,60}) `?
    (?: [ ](?:version[ ])?(?:is[ ])?(?:still[ ])?(?:at[ ])? | @ | [ ]?==[ ]? | [ ]?(?P<from_on>>=)[ ]? )
    (?P<v>v)? (?P<version>\d{1,9}(?:\.\d{1,9}){0,3}) (?:\.x)? (?![\w%-]|[.,]\d)
    (?P<or_later>\+|[ ](?:or|and)[ ](?:later|newer|higher|above|up))?""",
    re.VERBOSE | re.IGNORECASE,
)
# What follows a version, where a count is followed by what it counts: "the next 14 days".
_NOTHING_COUNTED = re.compile(
    r"$|[^ \w]| (?:is|has|does|lacks|can|cannot|only|and|but|which|in|on|for|with|until|there|here)(?:n't)?\b"
)
_A_MINIMUM = re.compile(r"\b(?:needs?|requires?|at least|since|added in|new in) `?$", re.IGNORECASE)
_NOT_RESTED_ON = re.compile(
    r"\b(?:from|off|drop\w*|unlike|than|not|not on|no longer \w+|if \w+ \w+ \w+) `?$", re.IGNORECASE
)
# A reason to leave a version: the decision is carried out, not put in doubt, when it changes.
_IS_PAST_ITS_LIFE = re.compile(
    r""" [ ] (?:is|has|was|will|reache[sd]|goes|went) (?:[ ](?!not\b)\w+){0,3}? [ ]
    (?: EOL | end[ -]of[ -](?:its[ ])?(?:life|support)
      | deprecated | unsupported | no[ ]longer[ ](?:supported|maintained) )\b""",
    re.VERBOSE | re.IGNORECASE,
)


class Mention(NamedTuple):
    name: str
    operator: str
    version: str


def versions_rested_on(content: str, rationale: str) -> list[Mention]:
    """A version that the decision itself moves away from is none of them."""
    decided, reasons = _split(content[:_READ_CHARS])
    reasons.append(" ".join(rationale[:_READ_CHARS].split()))
    found = [_mention(match) for reason in reasons for match in _NAMED_VERSION.finditer(reason) if _is_rested_on(match)]
    if not found:
        return []
    chosen = {_mention(match) for part in decided for match in _NAMED_VERSION.finditer(part)}
    return [one for one in dict.fromkeys(found) if not any(_moves_away(other, one) for other in chosen)]


def _split(text: str) -> tuple[list[str], list[str]]:
    """The parts that say what was decided, and those that say why."""
    decided, reasons = [], []
    whole = sentences.split(_CODE_BLOCK.sub("", text), is_wrapped=True)
    for written in (clause for one in whole for clause in re.split(r";\s", one)):
        sentence = " ".join(written.split())
        if sentence.endswith("?"):
            continue
        if opening := _REASON_FOLLOWS.search(sentence):
            ends = _MAIN_CLAUSE if opening.start() == 0 else _REASON_ENDS
            reason, *rest = ends.split(sentence[opening.start() :], maxsplit=1)
            decided += [sentence[: opening.start()], *rest]
            reasons.append(reason)
        elif ending := _REASON_ENDS.search(sentence):
            decided.append(sentence[ending.end() :])
            reasons.append(sentence[: ending.start()])
        else:
            decided.append(sentence)
    return decided, reasons


def _words_before(match: re.Match) -> str:
    return match.string[max(0, match.start() - 40) : match.start()]


def _is_rested_on(match: re.Match) -> bool:
    looks_like_a_version = match["v"] or "." in match["version"] or match["name"][0].isupper()
    is_version = looks_like_a_version or _NOTHING_COUNTED.match(match.string, match.end())
    is_being_left = _NOT_RESTED_ON.search(_words_before(match)) or _IS_PAST_ITS_LIFE.match(match.string, match.end())
    return bool(is_version) and not is_being_left


def _mention(match: re.Match) -> Mention:
    is_minimum = match["from_on"] or match["or_later"] or _A_MINIMUM.search(_words_before(match))
    return Mention(usual_name(match["name"].lower()), ">=" if is_minimum else "=", match["version"])


def _moves_away(chosen: Mention, reason: Mention) -> bool:
    parts = zip(chosen.version.split("."), reason.version.split("."), strict=False)
    return chosen.name == reason.name and any(one != other for one, other in parts)
