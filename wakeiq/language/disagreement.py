"""Find a sentence of one text and a sentence of another that cannot both hold.

Two texts on one subject differ in many words, numbers and negations without disagreeing. So only sentences that are
otherwise the same count, and a contradiction that is put in quite other words is missed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from wakeiq.language import claims, contrasts
from wakeiq.language.claims import Claim, Word

_LONGEST_VALUE = 2  # words, as in "30 seconds" or "GitHub Actions"
_NAMES_A_THING = 2  # words


class How(Enum):
    DENIED = auto()  # "Squash commits" and "Never squash commits"
    NUMBER = auto()  # "The timeout is 30 seconds" and "We raised the timeout to 60 seconds"
    WORD = auto()  # "Install with pnpm" and "Install with yarn"


@dataclass(frozen=True, slots=True)
class Disagreement:
    how: How
    claims: tuple[Claim, Claim]
    values: tuple[Sequence[Word], Sequence[Word]] = ((), ())

    @property
    def words_shared(self) -> int:
        return len(self.claims[0].words) - len(self.values[0])

    @property
    def is_otherwise_the_same(self) -> bool:
        return self.words_shared == len(self.claims[1].words) - len(self.values[1])

    @property
    def reason(self) -> str:
        if self.how == How.DENIED:
            return "one denies what the other says"
        earlier, later = (" ".join(word.written for word in value)[:30] for value in self.values)
        return f"the earlier says “{earlier}”, and the later “{later}”"


def between(earlier: str, later: str) -> Iterator[Disagreement]:
    """A claim that both texts make is left out, since a list of alike items does not contradict its own copy."""
    first, second = claims.of(earlier), claims.of(later)
    in_both = set(first) & set(second)
    others = [claim for claim in second if claim not in in_both]
    for one in first:
        if one in in_both or one.tells_of_an_event:  # what has happened stays true
            continue
        for other in others:
            if found := _one_value_apart(one, other) or _another_number(one, other):
                yield found


def nearest_claims(earlier: str, later: str) -> tuple[Claim, Claim] | None:
    """The two that have the most words in common, without being the same."""
    pairs = [(one, other) for one in claims.of(earlier) for other in claims.of(later) if one != other]
    nearest = max(pairs, key=lambda pair: len(set(pair[0].words) & set(pair[1].words)), default=None)
    return nearest if nearest and len(set(nearest[0].words) & set(nearest[1].words)) >= _NAMES_A_THING else None


def takes_up(earlier: str, later: str) -> bool:
    """Whether the later text names the whole subject of one of the earlier's claims, and half of what it says."""
    said = {word for claim in claims.of(later) for word in claim.words}
    return any(
        said.issuperset(claim.words[: claim.subject])
        and len(said.intersection(claim.words)) >= max(_NAMES_A_THING, len(claim.words) / 2)
        for claim in claims.of(earlier)
    )


def one_forbids(earlier: str, later: str) -> bool:
    """Whether one opens a sentence by forbidding something, as "Never squash" does, that the other does not deny."""
    for one, other in ((earlier, later), (later, earlier)):
        for ban in (claim for claim in claims.of(one) if claim.words[0].is_denied):
            banned = set([word for word in ban.words if word.written.lower() != "use"][:_NAMES_A_THING])
            naming = [claim for claim in claims.of(other) if banned and banned.issubset(claim.words)]
            if naming and not any(claim.is_denied for claim in naming):
                return True
    return False


def _one_value_apart(one: Claim, other: Claim) -> Disagreement | None:
    if one.words == other.words:
        return Disagreement(How.DENIED, (one, other))
    before = _in_common(one.words, other.words)
    if before < min(one.subject, other.subject) or one.is_denied != other.is_denied:  # it is about another thing
        return None
    after = _in_common(one.words[before:][::-1], other.words[before:][::-1])
    mine, theirs = (claim.words[before : len(claim.words) - after] for claim in (one, other))
    if not before + after or not all(0 < len(value) <= _LONGEST_VALUE for value in (mine, theirs)):
        return None
    if mine[0].is_denied or theirs[0].is_denied:  # "Never use npm" and "Never use yarn" can both be followed
        return None
    if contrasts.mean_the_same({word.stem for word in mine}, {word.stem for word in theirs}):
        return None
    if mine[0].is_number and theirs[0].is_number:
        return Disagreement(How.NUMBER, (one, other), (mine, theirs))
    # "For the API" and "for the website" say where each holds. Two things that differ tell of two cases.
    if mine[0].follows == "for" or mine[-1].is_number or theirs[-1].is_number:
        return None
    return Disagreement(How.WORD, (one, other), (mine, theirs))


def _another_number(one: Claim, other: Claim) -> Disagreement | None:
    """The later may say more, but it must have every other word of the earlier."""
    mine = [word for word in one.words if word not in other.words]
    if not mine or not all(word.is_number and not word.is_denied for word in mine) or one.is_denied != other.is_denied:
        return None
    theirs = [word for word in other.words if word.is_number and word not in one.words]
    if not theirs or mine[0] in one.words[: one.subject] or len(one.words) - len(mine) < 2:
        return None
    return Disagreement(How.NUMBER, (one, other), (mine, theirs[: len(mine)]))


def _in_common(first: Sequence[Word], second: Sequence[Word]) -> int:
    differing = (place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))
