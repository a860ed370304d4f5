"""Fit the cosines from which two bullets are suggested as a pair, and score them on pairs that were left out."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import data, embedded, weight_files
from playbooks.duplicates import closeness
from wakeiq.language import sameness

_RULE_PAIRS = Path(__file__).parent / "labelled/bullet_pairs.jsonl"
_NEEDLESS = 0.03  # the share of unrelated pairs that may be close
_SAME_SUBJECT = 0.15  # the share of pairs that only have a subject in common that may be plainly close
_FOLDS = 5

Cosines = dict[tuple[str, str], np.ndarray]  # by source and label


def fit(cosines: Cosines) -> dict[str, float]:
    """It goes by the sentence pairs alone, so the coding rules are left out as a whole."""
    return {
        "close": round(float(np.quantile(cosines["stsb", "unrelated"], 1 - _NEEDLESS)), 2),
        "plainly_close": round(float(np.quantile(cosines["stsb", "different"], 1 - _SAME_SUBJECT)), 2),
    }


def left_out(cosines: Cosines) -> dict[str, float]:
    """The share of each kind of pair that is suggested. Each pair is scored alone, with no other bullet near it."""
    suggested = defaultdict[str, list[bool]](list)
    for fold in range(_FOLDS):
        bar = fit({kind: np.delete(own, slice(fold, None, _FOLDS)) for kind, own in cosines.items()})["close"]
        for (source, label), own in cosines.items():
            suggested[f"suggested, {source}: {label}"].extend(own[fold::_FOLDS] >= bar)
    return {kind: round(float(np.mean(own)), 3) for kind, own in suggested.items()}


def main() -> None:
    options = weight_files.fitter_options(__doc__).parse_args()
    embedded.start()
    model = embedded.model()
    measured, guarded = defaultdict(list), defaultdict(list)
    for pair in data.json_lines(options.data / "pairs.jsonl") + data.json_lines(_RULE_PAIRS):
        one, other = model.embed([pair["a"], pair["b"]])
        measured[pair["source"], pair["label"]].append(one.vector @ other.vector)
        if pair["label"] == "opposite":
            guarded[pair["source"]].append(not sameness.cannot_be_opposites(pair["a"], pair["b"]))
    for source, own in guarded.items():
        print(f"{source}: {np.mean(own):.1%} of opposites are never put to an LLM")
    cosines = {kind: np.array(own) for kind, own in measured.items()}
    weight_files.report(closeness.FILE, fit(cosines), left_out(cosines), write=options.write)


if __name__ == "__main__":
    main()
