"""Fit which sentence is the last word on a subject: `python -m benchmarks.fit_last_word DATA [--write]`.

`teams/endings.jsonl` has prompts about things that were later undone, each with phrases that tell how it ended. Those
alone would teach that every subject has an ending. So the questions about a team's sessions add sentences that are
beside the point: those from sessions that do not hold the answer.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import data, embedded, teams, weight_files

if TYPE_CHECKING:
    from contexts.search.last_word import Features, Sentences
    from wakeiq.accounts.access import Caller

_WORTH_OF_AN_ENDING = 3  # shared among the sentences that tell it, so that one told often counts no more
_WORTH_BESIDE_THE_POINT = 0.03
# A lower bar tells more endings, and leaves less room for the answer. This share of an ordinary question's lines goes.
_SHARE_UNSAID = 0.25


@dataclass(frozen=True)
class Case:
    fold: str
    passages: "Features"
    sentences: "Sentences"
    # For each sentence. In a question's case none is known to tell an ending, and in an ending's, none to stray.
    tells: np.ndarray
    strays: np.ndarray
    has_ended: bool


def collect(caller: "Caller", folder: Path) -> list[Case]:
    folds = list(teams.archives(folder))
    cases = [
        _case(caller, row["team"], row["team"], row["prompt"], row["current"], has_ended=True)
        for row in data.json_lines(folder / "teams" / "endings.jsonl")
    ]
    for path in folder.glob("sessions/*_questions.jsonl"):
        team = path.name.removesuffix("_questions.jsonl")
        for number, row in enumerate(one for one in data.json_lines(path) if one["answers"]):
            fold = folds[number % len(folds)]
            cases += [
                _case(caller, team, fold, row[form], row["answers"], has_ended=False) for form in ("question", "task")
            ]
    return [case for case in cases if case]


def _case(caller: "Caller", team: str, fold: str, prompt: str, phrases: list[str], *, has_ended: bool) -> Case | None:
    from django.utils import timezone

    from benchmarks.questions import plain
    from contexts import search
    from contexts.search import last_word, late_passages
    from wakeiq import projects

    project, filters = projects.find(caller, team), search.Filters(caller.member_id, with_turns=True)
    question = search.Question.read(prompt, timezone.now())
    hits = search.find([project], question, filters, 10)
    passages = late_passages.find(project, question, filters, hits) if hits else None
    if not passages or not (found := last_word.read(project, question, passages, [*range(len(passages.positions))])):
        return None

    def says(text: str) -> bool:
        return any(plain(phrase) in plain(text) for phrase in phrases)

    none = np.zeros(len(found.runs), bool)
    if has_ended:
        return Case(fold, passages.features, found, np.array([says(run.text) for run in found.runs]), none, True)
    turns = project.contexts.filter(id__in={run.context_id for run in found.runs} | {hit.id for hit in hits})
    rows = {one: (session, text) for one, session, text in turns.values_list("id", "session", "content")}
    if not (answering := {session for session, text in rows.values() if says(text)}):
        return None
    strays = np.array([rows[run.context_id][0] not in answering for run in found.runs])
    return Case(fold, passages.features, found, none, strays, False)


def fit(cases: list[Case]) -> dict[str, Any]:
    ended = [case for case in cases if case.has_ended]
    told_in = [np.isin(range(len(case.passages["fit"])), np.array(case.sentences.places)[case.tells]) for case in ended]
    worth = [_worth(case.tells) if case.has_ended else case.strays * _WORTH_BESIDE_THE_POINT for case in cases]
    weights: dict[str, Any] = {
        "passages": _logistic([case.passages for case in ended], told_in, list(map(_worth, told_in))),
        "sentences": _logistic([case.sentences.features for case in cases], [case.tells for case in cases], worth),
    }
    ordinary = np.concatenate([given(case, weights)[1] for case in cases if not case.has_ended])
    return weights | {"least": round(float(np.quantile(ordinary, _SHARE_UNSAID)), 3)}


def with_each_team_left_out(cases: list[Case]) -> dict[str, float]:
    told = []
    for fold in {case.fold for case in cases}:
        weights = fit([case for case in cases if case.fold != fold])
        for case in (case for case in cases if case.fold == fold and case.has_ended):
            first, odds = given(case, weights)
            told.append(case.tells[first[odds >= weights["least"]]].any())
    return {"a line has one of the labelled phrases": round(float(np.mean(told)), 2)}


def _worth(tells: np.ndarray) -> np.ndarray:
    return np.where(tells, _WORTH_OF_AN_ENDING / max(tells.sum(), 1), 1)


def _logistic(features: list["Features"], is_yes: list[np.ndarray], worth: list[np.ndarray]) -> dict[str, float]:
    rows = np.vstack([np.array(list(own.values())).T for own in features])
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    model = LogisticRegression(C=0.05, max_iter=300)
    model.fit((rows - mean) / spread, np.concatenate(is_yes), sample_weight=np.concatenate(worth))
    weights = np.append(model.coef_[0] / spread, model.intercept_[0] - model.coef_[0] @ (mean / spread))
    return dict(zip([*features[0], "bias"], weights.round(3).tolist(), strict=True))


def given(case: Case, weights: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The sentences that a search would put first, and their log odds."""
    from contexts.search import last_word

    read = np.argsort(-last_word.log_odds(case.passages, weights["passages"]))[: last_word.PASSAGES_READ]
    odds = last_word.log_odds(case.sentences.features, weights["sentences"])
    first = np.argsort(-np.where(np.isin(case.sentences.places, read), odds, -np.inf))[: last_word.MOST_ENDINGS]
    return first, odds[first]


def main() -> None:
    parser = weight_files.fitter_options(__doc__)
    parser.add_argument("--keep", type=Path, help="a data folder in which the teams stay imported for the next run")
    options = parser.parse_args()
    caller = embedded.start(options.keep)
    from contexts.search import last_word
    from wakeiq import projects

    for team, archive in teams.archives(options.data).items():
        if not projects.lookup(caller, team):
            embedded.import_transcripts(caller, archive, team)
    embedded.finish_indexing()
    cases = collect(caller, options.data)
    weight_files.report(last_word.WEIGHTS_FILE, fit(cases), with_each_team_left_out(cases), write=options.write)


if __name__ == "__main__":
    main()
