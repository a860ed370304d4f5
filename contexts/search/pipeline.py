"""Run a search's stages, across one project or many. Fitting the reply into a budget is `Layout`'s job."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from contexts.search import candidates, features, ranking
from contexts.search.candidates import Shortlist
from contexts.search.features import Candidates
from contexts.search.filters import Filters, allowed
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from contexts.search.ranking import Hit
from wakeiq.models import Project


@dataclass(frozen=True)
class Stages:
    """Each can be replaced by itself, as the fitter replaces `rank`. `excerpts.quote` then chooses passages."""

    shortlist: Callable[[ProjectIndex, Question, np.ndarray, int], Shortlist | None] = candidates.shortlist
    measure: Callable[[ProjectIndex, Question, Shortlist], Candidates] = features.measure
    rank: Callable[[Candidates, int], list[Hit]] = ranking.rank


_USUAL = Stages()


def find(
    projects: Iterable[Project], question: Question, filters: Filters, limit: int, stages: Stages = _USUAL
) -> list[Hit]:
    found = []
    for project in projects:
        with ProjectIndex.opened(project) as index:
            if shortlist := stages.shortlist(index, question, allowed(index, filters), limit):
                found.append(stages.measure(index, question, shortlist))
    if not any(len(part.ids) for part in found):
        return []
    return stages.rank(found[0] if len(found) == 1 else _joined(found), limit)


def _joined(parts: list[Candidates]) -> Candidates:
    return Candidates(
        ids=np.concatenate([part.ids for part in parts]),
        best_passage=np.concatenate([part.best_passage for part in parts]),
        is_chat=np.concatenate([part.is_chat for part in parts]),
        features={name: np.concatenate([part.features[name] for part in parts]) for name in parts[0].features},
    )
