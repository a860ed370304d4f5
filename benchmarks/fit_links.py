"""Refit how inferred links are ranked, on records whose authors stated links. Each third is scored by the others."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import data, embedded, regression, weight_files

Example = tuple[dict[str, np.ndarray], np.ndarray]  # the signals, and each candidate's share of the stated links


def collect(caller: Any, folder: Path) -> list[Example]:
    from benchmarks import questions
    from contexts import search
    from contexts.graph import inference
    from contexts.models import Context

    examples = []
    for path in sorted((folder / "decisions").glob("*.jsonl")):
        records = data.json_lines(path)
        contexts = [{"content": f"{one['title']}\n\n{one['text']}", "timestamp": one["created"]} for one in records]
        ids, earlier = questions.stored(caller, path.stem, contexts), dict[str, int]()
        embedded.finish_indexing()
        for record, own_id in zip(records, ids, strict=True):
            named = {*record["requires"], *record["supersedes"], *record["cites"]} & earlier.keys()
            if named and own_id:
                context = Context.objects.get(id=own_id)
                with search.around(context.project, context) as surroundings:
                    listed, signals = inference.measure(context, surroundings, search.Filters(), {})
                examples.append((signals, np.isin(listed, [earlier[one] for one in named]) / len(named)))
            earlier[record["id"]] = own_id
    return examples


def fit(examples: list[Example], names: list[str]) -> np.ndarray:
    features = [np.array([signals[name] for name in names]).T for signals, _ in examples]
    least = [-np.inf if name == "distance" else 0 for name in names]
    return regression.choice(features, [shares for _, shares in examples], np.ones((len(examples), 1)), least)[0]


def left_out(examples: list[Example], names: list[str]) -> float:
    recalls = []
    for third in np.array_split(np.arange(len(examples)), 3):
        weights = fit(examples[: third[0]] + examples[third[-1] + 1 :], names)
        for signals, shares in examples[third[0] : third[-1] + 1]:
            recalls.append(shares[np.argsort(-weights @ np.array([signals[name] for name in names]))[:5]].sum())
    return float(np.mean(recalls))


def main() -> None:
    options = weight_files.fitter_options(__doc__).parse_args()
    examples = collect(embedded.start(), options.data)
    from contexts.graph import weights

    names = list(weights.LINKS)
    fitted = {"weights": dict(zip(names, fit(examples, names).round(2).tolist(), strict=True))}
    figures = {"recall@5, each third of the records": round(left_out(examples, names), 3)}
    weight_files.report(weights.LINKS_FILE, fitted, figures, write=options.write)


if __name__ == "__main__":
    main()
