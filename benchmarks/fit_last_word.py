"""Fit which sentence is the last word on a subject: `python -m benchmarks.fit_last_word DATA [KEPT_FOLDER]`.

DATA has teams' transcripts, and `teams/endings.jsonl`: prompts about things that were later undone, each with phrases
that tell how it ended. KEPT_FOLDER is a data folder of WakeIQ in which they stay imported for the next run.
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks import data, embedded, teams

_WORTH_OF_AN_ENDING = 3  # shared among the sentences that tell it, so that one told often counts no more
_PLACES = 3


def main(folder: Path, kept: Path | None) -> None:
    caller = embedded.start(kept)
    from django.utils import timezone

    from benchmarks.questions import plain
    from contexts import search
    from contexts.search import last_word
    from wakeiq import projects

    for team, archive in teams.archives(folder).items():
        if not projects.lookup(caller, team):
            embedded.import_transcripts(caller, archive, team)
    embedded.finish_indexing()
    filters, cases, names = search.Filters(caller.member_id, with_turns=True), [], []
    for ending in data.json_lines(folder / "teams" / "endings.jsonl"):
        project, question = (
            projects.find(caller, ending["team"]),
            search.Question.read(ending["prompt"], timezone.now()),
        )
        found = last_word.read(project, question, filters, search.find([project], question, filters, 10))
        assert found
        names = [name for name in found.features if name != "bias"]
        tells = [any(plain(phrase) in plain(run.text) for phrase in ending["current"]) for run in found.runs]
        cases.append((ending["team"], np.array([found.features[name] for name in names]).T, np.array(tells)))

    told = []
    for left_out in {team for team, _, _ in cases}:
        weights = _fit([case for case in cases if case[0] != left_out])
        own = [(rows, tells) for team, rows, tells in cases if team == left_out]
        told += [tells[np.argsort(-rows @ weights[:-1])[:_PLACES]].any() for rows, tells in own]
    fitted = {
        f"told among the first {_PLACES}, with each team left out": round(float(np.mean(told)), 2),
        "weights": dict(zip([*names, "bias"], _fit(cases).round(3).tolist(), strict=True)),
    }
    last_word.WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")
    print(fitted)


def _fit(cases: list[tuple[str, np.ndarray, np.ndarray]]) -> np.ndarray:
    """A weight for each feature, and then the bias."""
    rows, tells = np.vstack([case[1] for case in cases]), np.concatenate([case[2] for case in cases])
    worth = np.concatenate([np.where(own, _WORTH_OF_AN_ENDING / max(own.sum(), 1), 1) for _, _, own in cases])
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    model = LogisticRegression(C=0.05, max_iter=300).fit((rows - mean) / spread, tells, sample_weight=worth)
    weights = model.coef_[0] / spread
    return np.append(weights, model.intercept_[0] - weights @ mean)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else None)
