"""The three fits behind contexts/search/weights.json. Import this after `embedded.start`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from django.utils import timezone

from benchmarks import questions, regression
from benchmarks.questions import Asked
from contexts import queries, search
from contexts.search import Hit, Question, excerpts, ranking
from contexts.search.features import Candidates
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

_FOLDS, _TOP, _LEADERS = 5, 10, 3
# A better match must never rank lower. These questions paraphrase, while people also name identifiers and dates.
_LEAST = {"words": 1.0, "date": 2.0, "source": 1.2} | dict.fromkeys(("typical", "asks", "length", "terms"), -np.inf)
# Of the questions that have no answer, the share that must stay below the bar for a clear match.
_SILENT = {"notes": 0.94, "turns": 0.97}


@dataclass
class Example:
    asked: Asked
    project: Project
    question: Question
    found: Candidates
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @property
    def is_evidence(self) -> np.ndarray:
        return np.isin(self.found.ids, list(self.asked.evidence))

    @property
    def family(self) -> str:
        return self.asked.data_set.partition("-")[0]

    def features(self, names: list[str]) -> np.ndarray:
        scaled = ranking.scaled(self.found)
        return np.array([scaled[name] for name in names]).T

    def recall(self) -> float:
        found = self.is_evidence[np.argsort(-self.scores)[:_TOP]].sum()
        return min(found, 1) if self.asked.any_will_do else found / len(self.asked.evidence)


def collect(caller: Caller, asked: list[Asked]) -> list[Example]:
    """A question for which nothing at all is shortlisted is left out."""
    examples = []

    def record(found: Candidates, question: Question, limit: int) -> list[Hit]:
        examples.append(Example(one, project, question, found))
        return []

    for one in asked:
        project, filters = projects.find(caller, one.project), search.Filters(caller.member_id, with_turns=True)
        search.find([project], Question.read(one.text, timezone.now()), filters, _TOP, search.Stages(rank=record))
    return examples


def fit_ranking(examples: list[Example], names: list[str]) -> np.ndarray:
    """A family of data sets counts by the root of its size."""
    useful = [one for one in examples if one.is_evidence.any()]
    sizes = Counter(one.family for one in useful)
    targets = [
        one.is_evidence
        / (one.is_evidence.sum() if one.asked.any_will_do else len(one.asked.evidence))
        / sizes[one.family] ** 0.5
        for one in useful
    ]
    kinds = np.array([ranking.kind_shares(one.found) for one in useful])
    return regression.choice(
        [one.features(names) for one in useful], targets, kinds, [_LEAST.get(name, 0) for name in names]
    )


def rank_all(examples: list[Example], names: list[str], weights: np.ndarray) -> None:
    for one in examples:
        one.scores = one.features(names) @ (ranking.kind_shares(one.found) @ weights)


def recall_by_groups(examples: list[Example], names: list[str]) -> dict[str, float]:
    return _recall(names, _folds(examples))


def recall_by_sets(examples: list[Example], names: list[str]) -> dict[str, float]:
    return _recall(names, _splits(examples, lambda one: one.family))


def fit_quotes(examples: list[Example], names: list[str]) -> dict[str, float]:
    """Which run of sentences, among those of the best contexts, holds the answer."""
    features, targets = [], []
    for one in (one for one in examples if one.asked.answers):
        hits = {
            int(one.found.ids[place]): Hit(0, one.scores[place], tuple(dict.fromkeys(one.found.passages[place])), {}, 0)
            for place in np.argsort(-one.scores)[:_TOP]
        }
        texts = {context_id: search.text_of(row) for context_id, row in queries.texts(hits).items()}
        runs, measured = excerpts.measure(one.project, texts, hits, one.question)
        holds = np.array([any(answer in questions.plain(run.text) for answer in one.asked.answers) for run in runs])
        if holds.any():
            features.append(np.array([measured[name] for name in names]).T)
            targets.append(holds / holds.sum())
    weights = regression.choice(features, targets, np.ones((len(targets), 1)), [-np.inf] * len(names))[0]
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def fit_clarity(examples: list[Example], names: list[str]) -> dict[str, list[float]]:
    """Whether a leading candidate is the answer, or the best of a project that has none."""
    columns = []
    for kind, families in (("notes", ("notes", "prompts")), ("turns", ("sessions",))):
        own = [one for one in examples if one.family in families]
        clear = defaultdict(list)
        for fitted_on, scored in _folds(own):
            weights = _clarity_weights(fitted_on, names, _SILENT[kind])
            for one in scored:
                clear[one.asked.data_set].append(_leading(one, ["bias", *names]).dot(weights).max() >= 0)
        print(f"a clear match among {kind}, questions left out:", _means(clear))
        columns.append(_clarity_weights(own, names, _SILENT[kind]).round(2).tolist())
    return {name: list(pair) for name, *pair in zip(["bias", *names], *columns, strict=True)}


def _clarity_weights(examples: list[Example], names: list[str], silent: float) -> np.ndarray:
    unanswerable = [one for one in examples if not one.asked.evidence and not one.asked.answers]
    absent = [_leading(one, names) for one in unanswerable]
    right = [_leading(one, names)[one.is_evidence[np.argsort(-one.scores)[:_LEADERS]]] for one in examples]
    no, yes = np.concatenate(absent), np.concatenate(right)
    weights = regression.yes_or_no(np.concatenate([no, yes]), np.arange(len(no) + len(yes)) >= len(no))
    best = defaultdict(list)
    for one, rows in zip(unanswerable, absent, strict=True):
        best[one.asked.data_set].append((rows @ weights).max())
    return np.append(-max(np.quantile(values, silent) for values in best.values()), weights)


def _leading(example: Example, names: list[str]) -> np.ndarray:
    evidence = example.found.features | {"bias": np.ones(len(example.scores))}
    return np.array([evidence[name] for name in names]).T[np.argsort(-example.scores)[:_LEADERS]]


Splits = Iterator[tuple[list[Example], list[Example]]]


def _folds(examples: list[Example]) -> Splits:
    fold_of = {
        group: number % _FOLDS for number, group in enumerate(dict.fromkeys(one.asked.group for one in examples))
    }
    return _splits(examples, lambda one: fold_of[one.asked.group])


def _splits(examples: list[Example], part_of: Callable[[Example], object]) -> Splits:
    for part in dict.fromkeys(map(part_of, examples)):
        yield [one for one in examples if part_of(one) != part], [one for one in examples if part_of(one) == part]


def _recall(names: list[str], splits: Splits) -> dict[str, float]:
    recalls = defaultdict(list)
    for fitted_on, scored in splits:
        rank_all(scored, names, fit_ranking(fitted_on, names))
        for one in scored:
            if one.asked.evidence:
                recalls[one.asked.data_set].append(one.recall())
    return _means(recalls)


def _means(values: dict[str, list]) -> dict[str, float]:
    return {name: round(float(np.mean(own)), 3) for name, own in sorted(values.items())}
