"""Tell words that name a subject from those of the routine of the work."""

import re
from collections.abc import Iterable

from wakeiq.language.terms import term_ids

_ROUTINE = frozenset(
    term_ids(
        """yes yeah yep ok okay sure please pls thanks thank good great nice cool fine perfect right correct agree
        sounds looks lgtm go ahead continue proceed resume keep going carry next let lets done ready try retry now first
        commit push pull merge rebase stage amend branch main pr open create make run rerun test lint linter format fmt
        build check review fix update change add remove revert undo clean cleanup wip work working stuff things minor
        small misc tweak typo initial implement plan step option one two three everything anything else way file code
        stop wait want need think like get see look take use new back still also comment issue"""
    )
)
_SENTENCE = re.compile(r"\S(?:[^.!?\n]|[.!?](?=\S))*+[.!?]?")
_ON_THE_WAY = re.compile(r"\b(?:let me|let's|i'll|i need to|(?:can|could) (?:you|we))\b", re.IGNORECASE)
_ORDERS = re.compile(
    r"(?:now|please|add|fix|make|create|update|implement|write|run|check|show|look|merge)\b", re.IGNORECASE
)
_ANNOUNCES = re.compile(r"(?:(?:now|so|first),? )?let me ", re.IGNORECASE)
_EXPLAINS = re.compile(r"\b(?:because|since|instead|so that)\b|: | [-–—] ")
_FEWEST_TELLING = 3
_CHARS_READ = 600


def telling_terms(terms: Iterable[int]) -> int:
    return sum(term not in _ROUTINE for term in terms)


def states_something(text: str) -> bool:
    """As opposed to asking, ordering, or saying what comes next."""
    sentences = _SENTENCE.findall(text[:_CHARS_READ])
    stated = " ".join(
        one for one in sentences if not (one.endswith("?") or _ON_THE_WAY.search(one) or _ORDERS.match(one))
    )
    return telling_terms(term_ids(stated)) >= _FEWEST_TELLING


def ends_on_a_next_step(text: str) -> bool:
    """As an agent's message does in the middle of its work, unlike its report."""
    last = _last_sentence(text[-_CHARS_READ:]).rstrip()
    return last.endswith(":") or (bool(_ANNOUNCES.match(last)) and "know" not in last)


def without_announcement(line: str) -> str:
    """Without a last sentence such as "Let me check the other packages", unless that gives a reason or a choice."""
    if "et me " not in line:
        return line
    last = _last_sentence(line)
    return line.removesuffix(last).rstrip() if _ANNOUNCES.match(last) and not _EXPLAINS.search(last) else line


def _last_sentence(text: str) -> str:
    sentences = _SENTENCE.findall(text)
    return sentences[-1] if sentences else ""
