"""Refit priming's default weights on commit histories, and score each history with weights from the others."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import data, embedded, weight_files

# Commit histories say nothing about these, which keep the values that ship.
_BY_JUDGEMENT = (
    "fresh",
    "used_often_without_task",
    "built_on",
    "same_files",
    "linked_to_current",
    "pattern",
    "unhelpful",
)


def collect(folder: Path) -> dict[str, Any]:
    caller = embedded.start()
    from brain.notes.operations.saves import save_context
    from brain.prediction import learning
    from brain.prediction.operations.foresight import record_use
    from brain.recall.operations.briefing import prime_context
    from wakeiq import projects

    examples = {}
    for name, commits in data.traces(folder):
        embedded.finish_indexing()
        saved: dict[str, str] = {}
        for number, commit in enumerate(commits):
            task = {"project": name, "task": commit["message"], "session": str(number)}
            prime_context.answer(caller, task)
            for path in commit["files"]:
                saved[path] = saved.get(path) or save_context(caller, project=name, content=path).id
            record_use(caller, **task, snapshot_ids=[saved[path] for path in commit["files"][:100]])
            embedded.finish_indexing()
        examples[name] = learning.replay(projects.find(caller, name), most=len(commits))
    return examples


def main() -> None:
    options = weight_files.fitter_options(__doc__).parse_args()
    examples = collect(options.data)
    from brain.prediction import learning, predictor
    from brain.prediction.signals import REASONS

    nothing = np.zeros(len(REASONS))
    figures = {}
    for name, own in examples.items():
        weights = learning.fit([one for other in examples if other != name for one in examples[other]], nothing)
        recall = np.mean([one.shares[np.argsort(-one.signals @ weights)[:10]].sum() for one in own])
        figures[f"recall@10 on commits with a known file, {name}"] = round(float(recall), 3)
    fitted = learning.fit([one for own in examples.values() for one in own], nothing).round(2).tolist()
    kept = {name: predictor.DEFAULT_WEIGHTS[name] for name in _BY_JUDGEMENT}
    weights_by_name = dict(zip(REASONS, fitted, strict=True)) | kept
    weight_files.report(predictor.DEFAULTS_FILE, {"weights": weights_by_name}, figures, write=options.write)


if __name__ == "__main__":
    main()
