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
from contexts.search.weights import Kind
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

_FOLDS = 5
_TOP = 10
_LEADERS = 3
_QUOTED = 6
# How hard two kinds' weights are pulled together. Most kinds have one data set, whose quirks they must not learn.
_TIES = {
    (Kind.CHAT, Kind.CAPTURED_TURN): 0.002,
    (Kind.NOTE, Kind.CHAT): 0.001,
    (Kind.NOTE, Kind.CAPTURED_TURN): 0.001,
    (Kind.NOTE, Kind.LONG_TURN): 0.002,
}
# Kinds in one group share their weights.
Groups = list[list[Kind]]
EACH_KIND: Groups = [[kind] for kind in Kind]
FEWER_KINDS: dict[str, Groups] = {
    "one kind": [list(Kind)],
    "notes; all turns": [[Kind.NOTE], [Kind.LONG_TURN, Kind.CHAT, Kind.CAPTURED_TURN]],
    "long turns; the rest": [[Kind.LONG_TURN], [Kind.NOTE, Kind.CHAT, Kind.CAPTURED_TURN]],
    "notes; long turns; the rest": [[Kind.NOTE], [Kind.LONG_TURN], [Kind.CHAT, Kind.CAPTURED_TURN]],
}
# A better match must never rank lower. These questions paraphrase, while people also name identifiers and dates.
_EITHER_WAY = ("typical", "repeated", "opens", "asks", "length", "terms")
_LEAST = {"words": 1.0, "date": 2.0, "source": 1.2} | dict.fromkeys(_EITHER_WAY, -np.inf)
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


def fit_ranking(examples: list[Example], names: list[str], groups: Groups = EACH_KIND) -> np.ndarray:
    """A family of data sets counts by the root of its size."""
    useful = [one for one in examples if one.is_evidence.any()]
    sizes = Counter(one.family for one in useful)
    targets = [
        one.is_evidence
        / (one.is_evidence.sum() if one.asked.any_will_do else len(one.asked.evidence))
        / sizes[one.family] ** 0.5
        for one in useful
    ]
    membership = np.array([[kind in group for group in groups] for kind in Kind], float)
    shares = np.array([ranking.kind_shares(one.found) for one in useful]) @ membership
    least = [_LEAST.get(name, 0) for name in names]
    ties = np.array([[_TIES.get((one, other), 0) for other in Kind] for one in Kind])
    ties = membership.T @ (ties + ties.T) @ membership
    return membership @ regression.choice([one.features(names) for one in useful], targets, shares, least, ties)


def rank_all(examples: list[Example], names: list[str], weights: np.ndarray) -> None:
    for one in examples:
        one.scores = one.features(names) @ (ranking.kind_shares(one.found) @ weights)


def recall_as_fitted(examples: list[Example], names: list[str]) -> dict[str, float]:
    return _recall(names, iter([(examples, examples)]))


def recall_by_groups(examples: list[Example], names: list[str]) -> dict[str, float]:
    return _recall(names, _folds(examples))


def recall_by_sets(examples: list[Example], names: list[str], groups: Groups = EACH_KIND) -> dict[str, float]:
    return _recall(names, _splits(examples, lambda one: one.family), groups)


def fit_quotes(examples: list[Example], names: list[str]) -> tuple[dict[str, float], float]:
    """Which run of sentences, among those of the best contexts, holds the answer.

    Also how often that run is among the first few, with the question's session left out.
    """
    measured: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    for one in (one for one in examples if one.asked.answers):
        hits = {
            int(one.found.ids[place]): Hit(0, one.scores[place], tuple(dict.fromkeys(one.found.passages[place])), {}, 0)
            for place in np.argsort(-one.scores)[:_TOP]
        }
        texts = {context_id: search.text_of(row) for context_id, row in queries.texts(hits).items()}
        runs, features = excerpts.measure(one.project, texts, hits, one.question)
        holds = np.array([any(answer in questions.plain(run.text) for answer in one.asked.answers) for run in runs])
        if holds.any():
            measured[id(one)] = np.array([features[name] for name in names]).T, holds / holds.sum()

    def fit(some: list[Example]) -> np.ndarray:
        rows, targets = map(list, zip(*(measured[id(one)] for one in some), strict=True))
        return regression.choice(rows, targets, np.ones((len(some), 1)), [-np.inf] * len(names))[0]

    useful, quoted = [one for one in examples if id(one) in measured], []
    for fitted_on, scored in _folds(useful):
        weights = fit(fitted_on)
        for rows, target in (measured[id(one)] for one in scored):
            quoted.append(target[np.argsort(-rows @ weights)[:_QUOTED]].any())
    return dict(zip(names, fit(useful).round(2).tolist(), strict=True)), round(float(np.mean(quoted)), 3)


def fit_clarity(examples: list[Example], names: list[str]) -> tuple[dict[str, list[float]], dict[str, float]]:
    """Whether a leading candidate is the answer, or the best of a project that has none.

    Also the share of each data set's questions that get a clear match when they are left out.
    """
    columns, clear = [], defaultdict(list)
    for kind, families in (("notes", ("notes", "prompts")), ("turns", ("sessions",))):
        # A task may need what was said, but nothing that was said answers it.
        own = [one for one in examples if one.family in families and "task" not in one.asked.data_set]
        for fitted_on, scored in _folds(own):
            weights = _clarity_weights(fitted_on, names, _SILENT[kind])
            for one in scored:
                clear[one.asked.data_set].append(_leading(one, ["bias", *names]).dot(weights).max() >= 0)
        columns.append(_clarity_weights(own, names, _SILENT[kind]).round(2).tolist())
    return {name: list(pair) for name, *pair in zip(["bias", *names], *columns, strict=True)}, _means(clear)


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


def _recall(names: list[str], splits: Splits, groups: Groups = EACH_KIND) -> dict[str, float]:
    recalls = defaultdict(list)
    for fitted_on, scored in splits:
        rank_all(scored, names, fit_ranking(fitted_on, names, groups))
        for one in scored:
            if one.asked.evidence:
                recalls[one.asked.data_set].append(one.recall())
    return _means(recalls)


def _means(values: dict[str, list]) -> dict[str, float]:
    return {name: round(float(np.mean(own)), 3) for name, own in sorted(values.items())}
