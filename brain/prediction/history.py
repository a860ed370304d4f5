"""A project's recent uses in memory. An episode is one task's uses; a member is a context that was ever in one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from brain.models import UseKind
from brain.prediction.usage import KEPT
from contexts.search.index import SESSION_GAP_SECONDS
from wakeiq.index import caches, embedding, postings
from wakeiq.index.columns import Columns
from wakeiq.index.vectors import Vectors
from wakeiq.models import Project
from wakeiq.storage import db
from wakeiq.text.terms import term_ids

_MOST_TASK_TERMS = 200


@dataclass(slots=True)
class Episode:
    key: object  # uses with the same key, one after another, are one episode
    asked_at: float
    terms: list[int]
    offered: list[int]
    used: set[int]


class History:
    def __init__(self) -> None:
        model = embedding.current()
        self.model_name = model.name if model else None
        self.revision, self.last_use_id = -1, 0
        self.details: list[Episode] = []
        self.episodes = Columns(at=np.float64, session=np.int64, size=np.float64, task_length=np.float64)
        self.task_terms = postings.Postings()
        self.task_vectors = Vectors(model.size if model else 1)
        # Pairs of episode and member, in order of episode.
        self.used, self.offered, self.cited, self.unhelpful = (
            Columns(episode=np.intp, member=np.intp) for _ in range(4)
        )
        self.member_of: dict[int, int] = {}
        self.members = Columns(id=np.int64)
        self._last_session = ""

    @property
    def nbytes(self) -> int:
        pairs = 100 * (len(self.used) + len(self.offered))
        return pairs + 800 * len(self.details) + self.task_terms.nbytes + self.task_vectors.table.nbytes + 8000

    def catch_up(self, project: Project) -> None:
        if project.revision <= self.revision:
            return
        if len(self.details) > 2 * KEPT:
            self.__init__()  # type: ignore[misc]
        found = db.rows(
            f"""SELECT u.id, u.at, u.kind, u.session, u.task, u.used, u.embedded_with, u.task_vector,
            b.id, b.at, b.offered FROM brain_use u LEFT JOIN brain_briefing b ON b.id = u.briefing_id
            WHERE u.project_id = %s AND u.id > %s ORDER BY u.id DESC LIMIT {KEPT}""",
            [project.id, self.last_use_id],
        )
        keys = []
        for use_id, at, kind, session, task, used, model_name, vector, briefing_id, asked_at, offered in found[::-1]:
            key = briefing_id or ((session, task) if task else -use_id)
            if not self.details or self.details[-1].key != key:
                terms = list(dict.fromkeys(term_ids(task)))[:_MOST_TASK_TERMS]
                episode = Episode(key, db.aware(asked_at or at).timestamp(), terms, json.loads(offered or "[]"), set())
                keys.append(postings.numbered([postings.pack([terms], ())], np.array([len(self.details)])))
                self._open_episode(episode, db.aware(at).timestamp(), session)
            if model_name == self.model_name:
                self.task_vectors.put(np.array([len(self.details) - 1]), [use_id], [vector])
            self._add_use(kind, json.loads(used))
            self.last_use_id = use_id
        if keys:
            self.task_terms.add(np.concatenate(keys))
        self.revision = project.revision

    def _open_episode(self, episode: Episode, at: float, label: str) -> None:
        episodes, number = self.episodes, len(self.details)
        goes_on = number and label == self._last_session and (label or abs(at - episodes.at[-1]) < SESSION_GAP_SECONDS)
        session = episodes.session[-1] + (not goes_on) if number else 0
        episodes.grow(1)
        self.task_vectors.table.grow(1)
        episodes.at[-1], episodes.session[-1], episodes.task_length[-1] = at, session, len(episode.terms)
        self._last_session = label
        self.details.append(episode)
        self._pair(self.offered, episode.offered)

    def _add_use(self, kind: str, context_ids: list[int]) -> None:
        if kind == UseKind.UNHELPFUL:
            self._pair(self.unhelpful, context_ids)
            return
        if kind == UseKind.CITED:
            self._pair(self.cited, context_ids)
        episode = self.details[-1]
        self._pair(self.used, [context_id for context_id in context_ids if context_id not in episode.used])
        episode.used.update(context_ids)
        self.episodes.size[-1] = len(episode.used)

    def _pair(self, pairs: Columns, context_ids: list[int]) -> None:
        for context_id in context_ids:
            if context_id not in self.member_of:
                self.member_of[context_id] = self.members.grow(1).start
                self.members.id[-1] = context_id
        added = pairs.grow(len(context_ids))
        pairs.episode[added] = len(self.details) - 1
        pairs.member[added] = [self.member_of[context_id] for context_id in context_ids]


@contextmanager
def opened(project: Project) -> Iterator[History]:
    """Open this before the project's index, wherever both are held."""
    model = embedding.current()
    with caches.holding(project, History, edition=model.name if model else None) as history:
        history.catch_up(project)
        yield history
