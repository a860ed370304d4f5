"""Signs that two texts which look alike do not agree. They read words only, and take time in step with the text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

from wakeiq.language import contrast_words as english
from wakeiq.text.terms import STOP_WORDS, term_ids

Stem = tuple[int, ...]

_PIECE = re.compile(
    r"""(?P<flag>(?<![\w-])--?\w[\w-]*)
    | (?P<word>\w+(?:[.'-]\w+)*)
    | (?P<pause>[,;:.!?](?=\s|$)|[\n()—，。；]|\s[-–]\s)
    | (?P<sign>[^\w\s`"'.,;:()]+)""",
    re.VERBOSE,
)
_PHRASE = re.compile(rf"\b(?:{'|'.join(english.PHRASES)})\b", re.IGNORECASE)
_CONTRACTED_NOT = re.compile(r"\b[a-z]{2,6}n't\b", re.IGNORECASE)
_PREFERENCE = re.compile(r"\b((?:prefer|favou?r) [^,.;\n]{1,80}?) (?:over|to) ", re.IGNORECASE)
_EMPHASIS = re.compile(r"\*\*|^[-*•] ", re.MULTILINE)
_NEGATIONS = frozenset(english.NEGATIONS)
_EMPTY_WORDS = STOP_WORDS | _NEGATIONS | {*english.FILLERS, *english.DIRECTIONS}
_DIGITS = {word: str(number) for number, word in enumerate(english.NUMBERS)}


def stem(word: str) -> Stem:
    return tuple(term_ids(word) or map(ord, word))


def _stems(words: Iterable[str]) -> set[Stem]:
    return set(map(stem, words))


def _topics(words: Iterable[str]) -> set[Stem]:
    return _stems(word for word in words if word not in _EMPTY_WORDS)


_OPPOSITES = [[_stems(side.split()) for side in pair.split("/")] for pair in english.OPPOSITES.split("|")]
_SYNONYMS = [_stems(group.split()) for group in english.SYNONYMS.split("|")]
_SYNONYMS += [side for pair in _OPPOSITES for side in pair]


@dataclass(frozen=True, slots=True)
class Wording:
    words: list[str]
    clauses: list[list[str]]
    signs: Counter[str]  # operators and flags, as written
    names: set[str]  # words with a capital or an underscore that no sentence start explains
    stems: set[Stem]
    affirmed: set[Stem]
    denials: list[set[Stem]]  # what each negation denies

    @classmethod
    def of(cls, text: str) -> Self:
        text = _EMPHASIS.sub("", unicodedata.normalize("NFC", text).replace("’", "'"))
        text = _PHRASE.sub(lambda found: english.PHRASES.get(found[0].lower(), found[0]), text)
        text = _CONTRACTED_NOT.sub("not", _PREFERENCE.sub(r"\1 instead of ", text))
        clauses: list[list[str]] = [[]]
        signs, names = Counter[str](), set()
        for piece in _PIECE.finditer(text):
            written, word = piece[0], piece[0].lower()
            if piece["pause"] or word in english.CLAUSE_STARTS:
                clauses.append([])
                continue
            if not piece["word"]:
                signs[written] += 1
            elif word not in _EMPTY_WORDS and _is_name(written, starts_clause=not clauses[-1]):
                names.add(word)
            clauses[-1].append(_DIGITS.get(word, word))
        words = [word for clause in clauses for word in clause]
        parts = [_split_at_negation(clause) for clause in clauses]
        affirmed = _topics(word for stated, _ in parts for word in stated)
        denials = [_topics(denied) for _, denied in parts if denied]
        return cls(words, clauses, signs, names, _stems(words), affirmed, denials)


def _is_name(written: str, *, starts_clause: bool) -> bool:
    telling = written[1:] if starts_clause else written
    return "_" in written or telling != telling.lower()


def _split_at_negation(clause: list[str]) -> tuple[list[str], list[str]]:
    """What it states, and what it denies. Two negations cancel, as in "never push without tests"."""
    places = [place for place, word in enumerate(clause) if word in _NEGATIONS and word != "nor"]
    if len(places) % 2 == 0:
        return clause, []
    if not _topics(clause[places[0] :]):  # "caching is disabled"
        return [], clause
    return clause[: places[0]], clause[places[0] :]


def _denies(one: Wording, other: Wording) -> bool:
    """Whether at least half of something that `one` denies is affirmed by `other` alone."""
    contested = other.affirmed - one.affirmed
    shared = [denial & other.stems for denial in one.denials]
    return any(denial & contested and 2 * len(denial & contested) >= len(denial) for denial in shared)


def _one_is_negated(one: Wording, other: Wording) -> bool:
    if _topics(one.words) == _topics(other.words) and len(one.denials) != len(other.denials):
        return True
    return _denies(one, other) or _denies(other, one)


def _sides(wording: Wording, direction: str) -> tuple[set[Stem], set[Stem]]:
    clause = next((clause for clause in wording.clauses if direction in clause), [direction])
    place = clause.index(direction)
    before, after = _topics(clause[:place]), _topics(clause[place:])
    return before - after, after - before


def _order_differs(one: Wording, other: Wording) -> bool:
    for direction in english.DIRECTIONS:
        (before, after), (other_before, other_after) = _sides(one, direction), _sides(other, direction)
        if before & other_after and after & other_before:
            return True
    first, second = ([word for word in text.words if word not in ("a", "an", "the")] for text in (one, other))
    return Counter(first) == Counter(second) and first != second and not _moves_a_clause(one, other)


def _moves_a_clause(one: Wording, other: Wording) -> bool:
    """As "Before a deploy, run migrations" does to "Run migrations before a deploy"."""
    for fronted, plain in ((one, other), (other, one)):
        opening = fronted.clauses[0]
        if len(fronted.clauses) > len(plain.clauses) and fronted.words[len(opening) :] + opening == plain.words:
            return True
    return False


def _numbers_differ(one: Wording, other: Wording) -> bool:
    first, second = ({word for word in text.words if any(map(str.isdigit, word))} for text in (one, other))
    return bool(first - second and second - first)


def _signs_differ(one: Wording, other: Wording) -> bool:
    own, others = one.signs - other.signs, other.signs - one.signs
    first, second = ([word for word in text.words if word[-1].isalnum()] for text in (one, other))
    return bool(own and others) or (bool(own or others) and first == second)


def _have_opposite_words(one: Wording, other: Wording) -> bool:
    for first, second in ((one, other), (other, one)):
        own, others = first.stems - second.stems, second.stems - first.stems
        if any(side & own and opposite & others for side, opposite in _OPPOSITES):
            return True
        plain = {word for word in set(first.words) - set(second.words) if len(word) > 3}
        if {prefix + word for word in plain for prefix in english.NEGATING_PREFIXES} & set(second.words):
            return True
    return False


def _names_differ(one: Wording, other: Wording) -> bool:
    return bool(_stems(one.names) - other.stems and _stems(other.names) - one.stems)


def unmatched_words(one: Wording, other: Wording) -> tuple[int, int]:
    """How many words of each the other lacks, even as a synonym."""
    own, others = _topics(one.words) - other.stems, _topics(other.words) - one.stems
    for group in _SYNONYMS:
        if group & own and group & others:
            own, others = own - group, others - group
    return len(own), len(others)


def mean_the_same(one: set[Stem], other: set[Stem]) -> bool:
    """Also if one is the other and more, as "Node" and "Node 20" are."""
    own, others = one - other, other - one
    return not own or not others or any(group >= own | others for group in _SYNONYMS)


CHECKS: dict[str, Callable[[Wording, Wording], bool]] = {
    "the same words in another order": _order_differs,
    "one is negated": _one_is_negated,
    "the numbers differ": _numbers_differ,
    "opposite words": _have_opposite_words,
    "a sign or flag differs": _signs_differ,
    "the names differ": _names_differ,
    "one word differs": lambda one, other: unmatched_words(one, other) == (1, 1),  # no list of opposites is complete
}


def are_opposed(one_text: str, other_text: str) -> bool:
    """For two rules on one subject, which may be worded quite differently, as what people type is."""
    one, other = Wording.of(one_text), Wording.of(other_text)
    if _order_differs(one, other):
        return True
    if not one.denials and not other.denials:
        return _have_opposite_words(one, other) or unmatched_words(one, other) == (1, 1)
    # "Never use npm" agrees with "use pnpm, not npm".
    deny_the_same = any(own & others for own in one.denials for others in other.denials)
    return not deny_the_same and _one_is_negated(one, other)
