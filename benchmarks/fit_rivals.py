"""Fit which newer notes go along with a match. Each project is scored by the fit on the others."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from django.utils import timezone
from sklearn.linear_model import LogisticRegression

from benchmarks import embedded, weight_files

_NEEDLESS = 0.8  # rivals on another subject that the best note may get, on average
_NEEDLESS_FOR_OTHERS = 0.15


class Example(NamedTuple):
    """The best match for one question, and its rivals."""

    project: str
    features: np.ndarray
    follows: np.ndarray  # which rival was written to follow the note
    is_outdated: bool


def collect(caller: Any, folder: Path) -> tuple[list[Example], list[str]]:
    from benchmarks import questions
    from contexts import search
    from wakeiq import projects

    examples, reach = [], search.Filters(caller.member_id)
    for name, pairs in questions.updates(caller, folder):
        embedded.finish_indexing()
        project = projects.find(caller, name)
        for pair in pairs:
            question = search.Question.read(pair["question"], timezone.now())
            best = search.find([project], question, reach, 1)[0].id
            ids, features = search.rivals.measure(project, question, reach, [best], [])[best]
            is_outdated = pair["outdates"] and best == pair["old_id"]
            rows = np.column_stack(list(features.values()))
            examples.append(Example(name, rows, ids == pair.get("new_id"), is_outdated))
    return examples, list(features)


def fit(examples: list[Example]) -> np.ndarray:
    rows = np.concatenate([one.features for one in examples])
    outdates = np.concatenate([one.follows & one.is_outdated for one in examples])
    return LogisticRegression(C=100, fit_intercept=False, max_iter=1000).fit(rows, outdates).coef_[0]


def given(example: Example, weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The log odds of its likeliest rivals, and whether each follows the note."""
    log_odds = example.features @ weights
    best = np.argsort(-log_odds)[:most]
    return log_odds[best], example.follows[best]


def bar(examples: list[Example], weights: np.ndarray, most: int, needless: float) -> float:
    strays = np.concatenate([odds[~follows] for odds, follows in (given(one, weights, most) for one in examples)])
    return round(float(np.sort(strays)[::-1][: round(needless * len(examples))][-1]), 2)


def fitted_and_figures(examples: list[Example], names: list[str], most: int) -> tuple[dict, dict]:
    found, needless = [], []
    for project in sorted({one.project for one in examples}):
        others = [one for one in examples if one.project != project]
        weights = fit(others)
        enough = bar(others, weights, most, _NEEDLESS)
        for one in (one for one in examples if one.project == project):
            odds, follows = given(one, weights, most)
            needless.append((~follows[odds >= enough]).sum())
            found += [follows[odds >= enough].any()] * one.is_outdated
    weights = fit(examples)
    fitted = {
        "weights": dict(zip(names, weights.round(2).tolist(), strict=True)),
        "enough_for_the_best": bar(examples, weights, most, _NEEDLESS),
        "enough_for_others": bar(examples, weights, most, _NEEDLESS_FOR_OTHERS),
    }
    figures = {"the outdating note is found, each project": found, "needless rivals, each project": needless}
    return fitted, {name: round(float(np.mean(values)), 2) for name, values in figures.items()}


def main() -> None:
    options = weight_files.fitter_options(__doc__).parse_args()
    examples, names = collect(embedded.start(), options.data)
    from contexts.search import rivals

    weight_files.report(rivals.WEIGHTS_FILE, *fitted_and_figures(examples, names, rivals.MOST), write=options.write)


if __name__ == "__main__":
    main()
