"""Run a search's stages, across one project or many. Fitting the reply into a budget is left to whoever words it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from contexts import queries
from contexts.models import LinkKind
from contexts.search import candidates, features, past, ranking
from contexts.search.candidates import Shortlist
from contexts.search.features import Candidates
from contexts.search.filters import Filters, allowed
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from contexts.search.ranking import Hit
from contexts.search.selection import select
from wakeiq.models import Project

_AS_WELL = 1.5  # of score
_SPARE_HITS = 10  # for those that lead to one successor


@dataclass(frozen=True)
class Stages:
    """Each can be replaced by itself, as the fitter replaces `rank`. `excerpts.quote` then chooses passages."""

    shortlist: Callable[[ProjectIndex, Question, np.ndarray, int], Shortlist | None] = candidates.shortlist
    measure: Callable[[ProjectIndex, Question, Shortlist], Candidates] = features.measure
    rank: Callable[[Candidates, Question, int], list[Hit]] = ranking.rank


_USUAL = Stages()


def find(
    projects: Iterable[Project], question: Question, filters: Filters, limit: int, stages: Stages = _USUAL
) -> list[Hit]:
    """Best first. A match on superseded words leads to the context that holds now."""
    found: list[Candidates] = []
    project_of: dict[int, Project] = {}
    superseded: set[int] = set()

    def look_in(index: ProjectIndex, is_allowed: np.ndarray) -> None:
        subject = question.subject([name for name in index.dialogues.speakers if question.names_source(name)])
        if shortlist := stages.shortlist(index, subject, is_allowed, limit):
            found.append(stages.measure(index, subject, shortlist))
            project_of.update(dict.fromkeys(found[-1].ids.tolist(), project))
            if not filters.state and not filters.as_of:
                superseded.update(index.slots.id[shortlist.slots[~index.slots.current[shortlist.slots]]].tolist())

    for project in projects:
        reworded = past.reworded_since(project, filters.as_of) if filters.as_of else None
        with ProjectIndex.opened(project) as index:
            is_allowed = allowed(index, filters if filters.state or filters.as_of else replace(filters, state="kept"))
            if reworded:
                is_allowed &= ~np.isin(index.slots.id, reworded.slots.id)
            look_in(index, is_allowed)
        if reworded:
            look_in(reworded, allowed(reworded, filters))
    if not project_of:
        return []
    hits = stages.rank(Candidates.joined(found), question, limit + _SPARE_HITS if superseded else limit)
    for hit in hits:
        hit.project = project_of[hit.id]
    return _led_to_successors(hits, superseded, filters)[:limit] if superseded else hits


def _led_to_successors(hits: list[Hit], superseded: set[int], filters: Filters) -> list[Hit]:
    own = {hit.id: hit for hit in hits}
    led: dict[int, Hit] = {}
    for hit in hits:
        if hit.id not in superseded:
            led.setdefault(hit.id, hit)
            continue
        line = [newer for newer, _ in queries.reachable([hit.id], [LinkKind.SUPERSEDES], descendants=True)]
        with select(hit.project, filters) as current:
            successors = current.among(line).tolist()
        for successor in successors:
            passages = own[successor].passages if successor in own else (0, 1)
            # What was replaced is worth telling only if it explains the match.
            matches_too = successor in own and own[successor].score > hit.score - _AS_WELL
            replaces = None if matches_too else hit.id
            led.setdefault(successor, replace(hit, id=successor, passages=passages, replaces=replaces))
    return list(led.values())
