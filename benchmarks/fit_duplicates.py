"""Fit the cosine from which two bullets are suggested as a pair, and score each source of pairs left out."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import data, embedded
from playbooks.duplicates import closeness
from wakeiq.language import sameness

_RULE_PAIRS = Path(__file__).parent / "labelled/bullet_pairs.jsonl"
_WANTED = 0.85

# By source, then by label.
Cosines = dict[str, dict[str, list[float]]]


def _noticed(cosines: list[float], bar: float) -> float:
    return float(np.mean([bool(closeness.close_ones({0: cosine}, bar)) for cosine in cosines]))


def fit(cosines: Cosines) -> float:
    """The highest bar at which enough paraphrases of every source are noticed."""
    paraphrases = [labelled["same"] for labelled in cosines.values() if "same" in labelled]
    bars = (hundredths / 100 for hundredths in range(99, 0, -1))
    return next(bar for bar in bars if all(_noticed(own, bar) >= _WANTED for own in paraphrases))


def _scores(labelled: dict[str, list[float]], bar: float) -> str:
    return ", ".join(f"{label} {_noticed(own, bar):.1%} of {len(own)}" for label, own in labelled.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    pairs = data.json_lines(parser.parse_args().data / "pairs.jsonl") + data.json_lines(_RULE_PAIRS)
    embedded.start()
    from wakeiq.index import embedding

    embedding.load()
    if not (model := embedding.current(wait=True)):
        raise SystemExit("The embedding model could not be loaded.")
    cosines: Cosines = defaultdict(lambda: defaultdict(list))
    guarded = defaultdict(list)
    for pair in pairs:
        one, other = model.embed([pair["a"], pair["b"]])
        cosines[pair["source"]][pair["label"]].append(float(one.vector @ other.vector))
        if pair["label"] == "opposite":
            guarded[pair["source"]].append(not sameness.cannot_be_opposites(pair["a"], pair["b"]))
    for source, labelled in cosines.items():
        bar = fit({name: own for name, own in cosines.items() if name != source})
        print(f"{source} left out, bar {bar}: suggested {_scores(labelled, bar)}")
    bar = fit(cosines)
    for source, labelled in cosines.items():
        print(f"{source} with all fitted, bar {bar}: suggested {_scores(labelled, bar)}")
    for source, own in guarded.items():
        print(f"{source}: {np.mean(own):.1%} of opposites are never put to an LLM")


if __name__ == "__main__":
    main()
