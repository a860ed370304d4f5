"""Refit the search weights on conversations, and report recall@10 cross-validated by conversation."""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks import data, embedded

# These may only count against a context, and every other signal only for it.
_ONLY_DOWN = ("length", "asks")
# How hard weights are pulled toward zero, and each signal's two weights toward each other.
_SHRINKAGE, _SHARING = 0.001, 0.01


@dataclass
class Example:
    data_set: str
    project: str
    signals: np.ndarray  # a row for each candidate: its signals as prose, then as chat
    shares: np.ndarray  # each candidate's share of the question's evidence


def collect(folder: Path) -> tuple[list[str], list[Example]]:
    caller = embedded.start()
    from django.utils import timezone

    from brain.operations.saves import save_contexts
    from contexts import backlog, lookup, search
    from contexts.search import Question, ranking
    from wakeiq import projects

    ranked = []

    def record(found: Any, limit: int) -> list[search.Hit]:
        ranked.append(found)
        return []

    names, examples = [], []
    for data_set, project, contexts, questions in data.conversations(folder):
        saved = save_contexts(caller, project=project, contexts=list(contexts.values())).contexts
        ids = {turn: lookup.id_of(caller, context.id) for turn, context in zip(contexts, saved, strict=True)}
        backlog.work_through_pending()
        for asked in questions:
            question = Question.read(asked["question"], timezone.now())
            wanted = list({ids[turn] for turn in asked["evidence"]})
            ranked.clear()
            search.find([projects.find(caller, project)], question, search.Filters(), 10, search.Stages(rank=record))
            if found := next(iter(ranked), None):
                names = list(found.features)
                signals = np.array(list(ranking.scaled(found).values())).T
                signals = np.hstack((signals * (1 - found.is_chat.mean()), signals * found.is_chat.mean()))
                examples.append(Example(data_set, project, signals, np.isin(found.ids, wanted) / len(wanted)))
            else:
                examples.append(Example(data_set, project, np.zeros((1, 2 * len(names))), np.zeros(1)))
    return names, examples


def fit(names: list[str], examples: list[Example]) -> np.ndarray:
    """Softmax regression over each question's candidates. A small data set counts by the root of its size."""
    longest = max(len(example.shares) for example in examples)
    sizes = Counter(example.data_set for example in examples)
    signals = np.array([np.pad(one.signals, ((0, longest - len(one.shares)), (0, 0))) for one in examples])
    targets = np.array(
        [np.pad(one.shares, (0, longest - len(one.shares))) / sizes[one.data_set] ** 0.5 for one in examples]
    )
    padding = np.array([np.arange(longest) >= len(one.shares) for one in examples])
    targets /= targets.sum()
    spread = np.tile(np.add(*np.hsplit(signals[~padding], 2)).std(axis=0) + 1e-6, 2)
    signals /= spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = log_softmax(signals @ weights - 1e3 * padding, axis=1)
        errors = np.exp(log_chances) * targets.sum(axis=1, keepdims=True) - targets
        pull = _SHRINKAGE * weights + _SHARING * (weights - np.roll(weights, len(names)))
        return -(targets * log_chances).sum() + pull @ weights, np.einsum("qc,qcs->s", errors, signals) + 2 * pull

    bounds = [(None, 0) if name in _ONLY_DOWN else (0, None) for name in names] * 2
    return minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x / spread


def cross_validate(names: list[str], examples: list[Example]) -> dict[str, float]:
    recalls: dict[str, list[float]] = {}
    for project in dict.fromkeys(example.project for example in examples):
        weights = fit(names, [example for example in examples if example.project != project])
        for one in examples:
            if one.project == project:
                recalls.setdefault(one.data_set, []).append(one.shares[np.argsort(-one.signals @ weights)[:10]].sum())
    return {data_set: round(float(np.mean(found)), 3) for data_set, found in recalls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the weights that ship")
    options = parser.parse_args()
    names, examples = collect(options.data)
    print("recall@10, each conversation scored by weights fitted on the others:", cross_validate(names, examples))
    pairs = fit(names, examples).round(2).reshape(2, -1).T.tolist()
    weights = "{\n" + ",\n".join(f'  "{name}": {pair}' for name, pair in zip(names, pairs, strict=True)) + "\n}"
    print(weights)
    if options.write:
        from contexts.search.ranking import WEIGHTS_FILE

        WEIGHTS_FILE.write_text(f"{weights}\n")


if __name__ == "__main__":
    main()
