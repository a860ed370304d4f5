"""Choose how later notes are paired, on notes that outdate others. Each project is scored by the others' choice."""

from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks import embedded, weight_files

_STRAYS = 0.13  # the share of notes that may get a later note on another subject
_LIKENESS_OF_COPIES = 2


class Notes(NamedTuple):
    parts: np.ndarray  # for each earlier and each later note, the parts of their likeness
    pairs: list[tuple[int, int | None, bool]]  # the places of a note and of its sequel, and whether that outdates it


class Choice(NamedTuple):
    weights: tuple[float, ...]
    gap_cost: float


def measured(caller: Any, folder: Path) -> list[Notes]:
    from benchmarks import questions
    from contexts import search
    from contexts.models import Context
    from wakeiq import projects

    found = []
    for name, pairs in questions.updates(caller, folder):
        embedded.finish_indexing()
        project = projects.find(caller, name)
        contexts = list(Context.objects.filter(project=project).order_by("timestamp"))
        ids = [context.id for context in contexts]
        parts = np.full((len(ids), len(ids), 3), -9.0)
        for place, context in enumerate(contexts[1:], 1):
            with search.around(project, context) as surroundings:
                parts[:place, place] = surroundings.likeness_parts(ids[:place])
        places = {context_id: place for place, context_id in enumerate(ids)}
        own = [(places[pair["old_id"]], places.get(pair.get("new_id", 0)), pair["outdates"]) for pair in pairs]
        found.append(Notes(parts, own))
    return found


def scores(projects: list[Notes], choice: Choice) -> tuple[np.ndarray, np.ndarray]:
    """What each outdating note scores, and each note's best stray."""
    right, strays = [], []
    for notes in projects:
        likeness = notes.parts @ choice.weights
        likeness -= choice.gap_cost * (likeness.max(axis=0) - likeness)
        likeness -= choice.gap_cost * (likeness.max(axis=1, keepdims=True) - likeness)
        for old, new, outdates in notes.pairs:
            strays.append(np.delete(likeness[old], [] if new is None else [new]).max())
            if outdates:
                right.append(likeness[old, new])
    return np.array(right), np.array(strays)


def best(projects: list[Notes]) -> tuple[Choice, float]:
    """With the likeness that is enough."""
    tried = {}
    for terms, words, gap_cost in product((0.3, 0.6, 1.2), (0, 0.45, 0.9), (1, 1.5, 2, 3)):
        shares = np.array([1, terms, words]) / (1 + terms + words)
        choice = Choice(tuple((_LIKENESS_OF_COPIES * shares).round(2).tolist()), gap_cost)
        right, strays = scores(projects, choice)
        enough = float(np.quantile(strays, 1 - _STRAYS))
        # At one bar alone, several choices tie or differ by a single pair.
        nearby = np.quantile(strays, 1 - _STRAYS + np.linspace(-0.02, 0.02, 5))
        tried[choice, enough] = np.mean(right[:, None] >= nearby)
    return max(tried, key=tried.__getitem__)


def main() -> None:
    options = weight_files.fitter_options(__doc__).parse_args()
    projects = measured(embedded.start(), options.data)
    from contexts.graph import weights

    shares = []
    for left_out in projects:
        choice, enough = best([one for one in projects if one is not left_out])
        shares.append([np.mean(values >= enough) for values in scores([left_out], choice)])
    paired, strays = np.mean(shares, axis=0).round(2).tolist()
    choice, enough = best(projects)
    fitted = {"likeness": choice.weights, "gap_cost": choice.gap_cost, "enough": round(enough, 2)}
    figures = {"paired, each project": paired, "strays, each project": strays}
    weight_files.report(weights.PAIRING_FILE, fitted, figures, write=options.write)


if __name__ == "__main__":
    main()
