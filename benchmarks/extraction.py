"""Precision and recall of extraction on the model-labelled lines, half of which are traps."""

import argparse
import math
from pathlib import Path
from typing import Any

from benchmarks import data, embedded
from timeline import quantities

LABELLED = Path(__file__).with_name("labelled")


def agrees(found: Any, label: data.Row) -> bool:
    if found.entity.lower() not in label["entity"] or found.observation_type != label["type"]:
        return False
    if label["type"] in ("price", "metric"):
        scale = quantities.factor(found.unit, label.get("unit", ""))
        return scale is not None and math.isclose(float(found.value) * scale, float(label["value"]))
    return label["type"] == "event" or found.value == label["value"]


def score(name: str) -> tuple[float, float, list[str]]:
    """Precision, recall, and each disagreement."""
    from timeline.extraction import extract, suites

    right = made = wanted = 0
    faults = []
    for row in data.json_lines(LABELLED / f"extraction_{name}.jsonl"):
        found, run = extract(row["text"])
        if run:
            found += suites.observations(None, run, has_command=False)
            # The labels name what a line states, and a clean run's "0 failed" is only implied.
            found = [one for one in found if one[:3] != (suites.FAILED, "metric", "0") or "0 fail" in row["text"]]
        wrong = [one for one in found if not any(agrees(one, label) for label in row["expect"])]
        right, made, wanted = right + len(found) - len(wrong), made + len(found), wanted + len(row["expect"])
        if wrong or len(found) < len(row["expect"]):
            faults.append(f"{'wrong' if wrong else 'missed'}: {row['text']} {[one[:4] for one in wrong or found]}")
    return right / made, right / wanted, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["tuning", "held_out"])
    parser.add_argument("--faults", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    embedded.start()
    for name in options.sets:
        precision, recall, faults = score(name)
        print(f"{name}: precision {precision:.3f}, recall {recall:.3f}", *(faults if options.faults else ()), sep="\n")


if __name__ == "__main__":
    main()
