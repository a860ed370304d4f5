"""A project's recent uses in memory. An episode is one task's uses; a member is a context that was ever in one."""

import json
from dataclasses import dataclass

import numpy as np

from brain import queries
from brain.models import UseKind
from contexts.search import SESSION_GAP_SECONDS
from wakeiq.index import embedding, postings
from wakeiq.index.caches import ProjectCache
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


class History(ProjectCache):
    """Open it before the project's contexts, wherever both are held."""

    def __init__(self, model: embedding.Model | None) -> None:
        super().__init__(model)
        self.last_use_id = 0
        self.details: list[Episode] = []
        self.episodes = Columns(at=np.float64, session=np.int64, size=np.float64, task_length=np.float64)
        self.task_terms = postings.Postings()
        self.task_vectors = Vectors(self.vector_size)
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

    def load_changes(self, project: Project) -> None:
        keys = []
        for use in queries.uses_after(project.id, self.last_use_id):
            key = use.briefing_id or ((use.session, use.task) if use.task else -use.id)
            if not self.details or self.details[-1].key != key:
                terms = list(dict.fromkeys(term_ids(use.task)))[:_MOST_TASK_TERMS]
                asked_at = db.aware(use.asked_at or use.at).timestamp()
                episode = Episode(key, asked_at, terms, json.loads(use.offered or "[]"), set())
                keys.append(postings.numbered([postings.pack([terms], ())], np.array([len(self.details)])))
                self._open_episode(episode, db.aware(use.at).timestamp(), use.session)
            if use.embedded_with == self.model_name:
                self.task_vectors.put(np.array([len(self.details) - 1]), [use.id], [use.task_vector])
            self._add_use(use.kind, json.loads(use.used))
            self.last_use_id = use.id
        if keys:
            self.task_terms.add(np.concatenate(keys))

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
