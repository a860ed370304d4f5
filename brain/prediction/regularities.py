"""Find what reliably goes with what in a labelled history. Plain rules: no database."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import chain, islice, pairwise, product

LEAST_CONFIDENCE = 0.7
_LEAST_SUPPORT = 5
# The chance that a history with no order in it shows any pattern of one type.
_FALSE_ALARM = 0.001
_LONGEST_PAUSE = timedelta(hours=6)
_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Moment:
    id: int
    at: datetime  # in the workspace's zone
    action: str
    tags: Sequence[str]
    tags_are_given: bool


@dataclass(frozen=True, slots=True)
class Regularity:
    type: str
    given: str
    expect: str
    confidence: float
    support: int
    examples: list[int]


# One chance for a pattern to hold: what was given, and each thing that came of it with a context that shows it.
Trial = tuple[Sequence[str], dict[str, int]]


def find(moments: Sequence[Moment]) -> list[Regularity]:
    """`moments` are in order of time. Tags taken from a text only count as topics: they go together trivially."""
    given_tags = [[f"tag:{tag}" for tag in moment.tags] if moment.tags_are_given else [] for moment in moments]
    labels = [[f"action:{moment.action}", *tags] for moment, tags in zip(moments, given_tags, strict=True)]
    steps = [
        (labels[earlier], dict.fromkeys(labels[later], moments[later].id))
        for earlier, later in pairwise(range(len(moments)))
        if moments[later].at - moments[earlier].at <= _LONGEST_PAUSE
    ]
    together = [
        (tags, dict.fromkeys(tags, moment.id)) for moment, tags in zip(moments, given_tags, strict=True) if tags
    ]
    # By day, so that one busy Monday is one trial.
    topics: dict[date, dict[str, int]] = {}
    for moment in moments:
        topics.setdefault(moment.at.date(), {}).update((f"tag:{tag}", moment.id) for tag in moment.tags)
    days = [([f"weekday:{day.weekday()}"], seen) for day, seen in topics.items()]
    found = chain(reliable("sequential", steps), reliable("conditional", together), reliable("periodic", days))
    return sorted(found, key=lambda one: (-one.confidence, -one.support, one.given, one.expect))


def reliable(kind: str, trials: Sequence[Trial]) -> Iterator[Regularity]:
    givens = Counter(chain.from_iterable(given for given, _ in trials))
    outcomes = Counter(chain.from_iterable(outcome for _, outcome in trials))
    common_givens = {label for label, count in givens.items() if count >= _LEAST_SUPPORT}
    common_outcomes = {label for label, count in outcomes.items() if count >= _LEAST_SUPPORT}
    pairs = Counter(
        chain.from_iterable(
            product(common_givens.intersection(given), common_outcomes.intersection(outcome))
            for given, outcome in trials
        )
    )
    bar = _FALSE_ALARM / max(1, len(common_givens) * len(common_outcomes))
    for (given, expect), support in pairs.items():
        confidence = support / givens[given]
        if given == expect or support < _LEAST_SUPPORT or confidence < LEAST_CONFIDENCE:
            continue
        if _chance_of_at_least(support, givens[given], outcomes[expect], len(trials)) < bar:
            shown = (outcome[expect] for had, outcome in reversed(trials) if given in had and expect in outcome)
            yield Regularity(kind, given, expect, round(confidence, 3), support, list(islice(shown, _EXAMPLES)))


def _chance_of_at_least(both: int, first: int, second: int, total: int) -> float:
    """Fisher's exact test, one-sided. Importing it from SciPy would take longer than the whole search."""

    def log_choose(of: int, taken: int) -> float:
        return math.lgamma(of + 1) - math.lgamma(taken + 1) - math.lgamma(of - taken + 1)

    return sum(
        math.exp(log_choose(second, count) + log_choose(total - second, first - count) - log_choose(total, first))
        for count in range(both, min(first, second) + 1)
    )
