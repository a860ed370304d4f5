"""Refit priming's default weights on commit histories, and score each history with weights from the others."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import data, embedded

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
    from brain import indexing
    from brain.notes.operations.saves import save_context
    from brain.prediction import learning
    from brain.prediction.operations.foresight import record_use
    from brain.recall.operations.briefing import prime_context
    from wakeiq import projects

    examples = {}
    for name, commits in data.traces(folder):
        indexing.work_through_pending()
        saved: dict[str, str] = {}
        for number, commit in enumerate(commits):
            task = {"project": name, "task": commit["message"], "session": str(number)}
            prime_context.answer(caller, task)
            for path in commit["files"]:
                saved[path] = saved.get(path) or save_context(caller, project=name, content=path).id
            record_use(caller, **task, snapshot_ids=[saved[path] for path in commit["files"][:100]])
            indexing.work_through_pending()
        examples[name] = learning.replay(projects.find(caller, name), most=len(commits))
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the weights that ship")
    options = parser.parse_args()
    examples = collect(options.data)
    from brain.prediction import learning, predictor
    from brain.prediction.signals import REASONS

    nothing = np.zeros(len(REASONS))
    for name, own in examples.items():
        weights = learning.fit([one for other in examples if other != name for one in examples[other]], nothing)
        recall = np.mean([one.shares[np.argsort(-one.signals @ weights)[:10]].sum() for one in own])
        print(f"{name}: recall@10 {recall:.3f} on commits with a known file, by weights from the other histories")
    fitted = learning.fit([one for own in examples.values() for one in own], nothing).round(2).tolist()
    kept = {name: predictor.DEFAULT_WEIGHTS[name] for name in _BY_JUDGEMENT}
    text = json.dumps(dict(zip(REASONS, fitted, strict=True)) | kept, indent=2)
    print(text)
    if options.write:
        predictor.DEFAULTS_FILE.write_text(f"{text}\n")


if __name__ == "__main__":
    main()
