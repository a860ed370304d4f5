"""One project's contexts in memory, kept up to date from the project's revision counter.

A context has a slot, and the slot a run of passages. Editing the text retires the slot and adds a new one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

from wakeiq.index import caches, embedding, postings
from wakeiq.index.columns import Columns
from wakeiq.index.vectors import Vectors
from wakeiq.models import Project
from wakeiq.storage import db

SESSION_GAP_SECONDS = 30 * 60
NEVER = np.inf
NO_SLOT = -1
_BM25_SATURATION, _BM25_LENGTH_SHARE = 0.9, 0.4


class _Row(NamedTuple):
    id: int
    timestamp: datetime
    source: str
    session: str
    action_type: str
    pinned: bool
    superseded_at: datetime | None
    pruned_at: datetime | None
    trashed_at: datetime | None
    last_accessed_at: datetime | None
    access_count: int
    review_reason: str
    pending: bool
    embedded_with: str
    text_revision: int
    terms: bytes


_CHANGES = f"""SELECT {", ".join(_Row._fields[:-1])}, CASE WHEN text_revision > %s THEN terms END
    FROM contexts_context WHERE project_id = %s AND revision > %s ORDER BY revision, id"""


def _seconds(moment: datetime | None, otherwise: float = NEVER) -> float:
    return moment.replace(tzinfo=UTC).timestamp() if moment else otherwise


class ProjectIndex:
    def __init__(self) -> None:
        model = embedding.current()
        self.model_name = model.name if model else None
        self.revision = -1
        self.slot_of: dict[int, int] = {}
        self.slots = Columns(
            **dict.fromkeys(("id", "text_revision", "first_passage", "passage_count"), np.int64),
            **dict.fromkeys(("source", "session", "action", "accesses"), np.int32),
            # The turns before and after, where another source answers within a labelled session.
            **dict.fromkeys(("before", "after"), np.int32),
            **dict.fromkeys(("at", "superseded_at", "pruned_at", "accessed_at"), np.float64),
            verbosity=np.float32,
            # `kept`: neither retired nor in the trash. `current`: kept, and not superseded.
            **dict.fromkeys(("kept", "current", "trashed", "pinned", "flagged", "pending", "embedded"), bool),
        )
        self.passages = Columns(slot=np.intp, length=np.float32)
        self.postings = postings.Postings()
        self.vectors = Vectors(model.size if model else 1)
        self.sources: dict[str, int] = {}
        self.actions: dict[str, int] = {}
        self._total_length = 0.0
        self._last_in_session: dict[str, int] = {}
        self._session_count = 0

    @property
    def nbytes(self) -> int:
        dictionaries = 120 * (len(self.slot_of) + len(self._last_in_session)) + 16_000
        return self.slots.nbytes + self.passages.nbytes + self.postings.nbytes + self.vectors.nbytes + dictionaries

    def visible(self, as_of: datetime | None = None) -> np.ndarray:
        """Which slots hold the truth now, or held it then. The caller may change the array."""
        if not as_of:
            return self.slots.current.copy()
        return self.slots.kept & (self.slots.at <= as_of.timestamp()) & (self.slots.superseded_at > as_of.timestamp())

    def idle_hours(self, now: datetime) -> np.ndarray:
        return (now.timestamp() - np.maximum(self.slots.at, self.slots.accessed_at)) / 3600

    def rarity(self, terms: list[int]) -> np.ndarray:
        """Each term's inverse document frequency."""
        return np.log((len(self.passages) + 1) / (self.postings.frequencies(terms) + 0.5))

    def word_scores(self, terms: list[int], weights: np.ndarray) -> np.ndarray:
        """BM25 for every passage, as a share of what the weights could reach."""
        which, passages, counts = self.postings.lookup(terms)
        relative_length = self.passages.length[passages] * np.float32(len(self.passages) / (self._total_length or 1))
        damping = _BM25_SATURATION * (1 - _BM25_LENGTH_SHARE + _BM25_LENGTH_SHARE * relative_length)
        scores = np.zeros(len(self.passages), np.float32)
        shares = (weights / (weights.sum() or 1)).astype(np.float32)
        np.add.at(scores, passages, shares[which] * counts / (counts + damping))
        return scores

    def best_per_slot(self, passage_scores: np.ndarray) -> np.ndarray:
        if len(self.passages) == len(self.slots):
            return passage_scores.copy()
        best = np.full(len(self.slots), -np.inf, passage_scores.dtype)
        np.maximum.at(best, self.passages.slot, passage_scores)
        return best

    def slots_marked(self, mark: int) -> np.ndarray:
        return self.passages.slot[self.postings.marked(mark)]

    def catch_up(self, project: Project) -> None:
        if project.revision <= self.revision:
            return
        new_keys = []
        for batch in db.stream(_CHANGES, [self.revision, project.id, self.revision]):
            rows = [_Row(*row) for row in batch]
            if rewritten := [row for row in rows if self._has_new_text(row)]:
                new_keys.append(self._add_slots(rewritten))
            self._update_states(rows)
        if new_keys:
            self.postings.add(np.concatenate(new_keys))
        self.revision = project.revision

    def _has_new_text(self, row: _Row) -> bool:
        return row.id not in self.slot_of or self.slots.text_revision[self.slot_of[row.id]] != row.text_revision

    def _add_slots(self, rows: list[_Row]) -> np.ndarray:
        slots, added = self.slots, self.slots.grow(len(rows))
        counts = np.array([postings.passage_count(row.terms) for row in rows])
        ends = np.cumsum(counts)
        span = self.passages.grow(int(ends[-1]))
        self.vectors.table.grow(int(ends[-1]))
        slots.first_passage[added], slots.passage_count[added] = span.start + ends - counts, counts
        self.passages.slot[span] = np.repeat(np.arange(added.start, added.stop), counts)
        keys = postings.numbered([row.terms for row in rows], slots.first_passage[added])
        passages, term_counts = postings.unpack(keys)
        self.passages.length[span] = np.bincount(passages - span.start, term_counts)
        self._total_length += float(term_counts.sum())
        slots.before[added] = slots.after[added] = NO_SLOT
        for slot, row in enumerate(rows, added.start):
            slots.id[slot], slots.text_revision[slot], slots.at[slot] = (
                row.id,
                row.text_revision,
                _seconds(row.timestamp),
            )
            slots.source[slot] = self.sources.setdefault(row.source.casefold(), len(self.sources))
            if row.id in self.slot_of:
                self._take_over(self.slot_of[row.id], slot, row.session)
            else:
                self._join_session(slot, row.session)
            self.slot_of[row.id] = slot
        # More passages get more chances to match. A long reply in a dialogue also restates what was said.
        slots.verbosity[added] = np.log(np.minimum(counts, 8)) * np.where(slots.before[added] == NO_SLOT, 0.25, 1)
        return keys

    def _join_session(self, slot: int, label: str) -> None:
        slots, last = self.slots, self._last_in_session.get(label, NO_SLOT)
        self._last_in_session[label] = slot
        same_source = slots.source[last] == slots.source[slot]
        if last == NO_SLOT or not (
            label or (same_source and abs(slots.at[slot] - slots.at[last]) < SESSION_GAP_SECONDS)
        ):
            slots.session[slot] = self._session_count = self._session_count + 1
            return
        slots.session[slot] = slots.session[last]
        if not same_source:
            slots.before[slot], slots.after[last] = last, slot

    def _take_over(self, retired: int, slot: int, label: str) -> None:
        slots = self.slots
        slots.kept[retired] = slots.current[retired] = slots.trashed[retired] = False
        slots.session[slot] = slots.session[retired]
        for toward, back in ((slots.before, slots.after), (slots.after, slots.before)):
            toward[slot] = toward[retired]
            if toward[slot] != NO_SLOT:
                back[toward[slot]] = slot
        if self._last_in_session.get(label) == retired:
            self._last_in_session[label] = slot

    def _update_states(self, rows: list[_Row]) -> None:
        slots = self.slots
        at = np.array([self.slot_of[row.id] for row in rows])
        states: dict[str, list[Any]] = {
            "kept": [not row.trashed_at for row in rows],
            "trashed": [bool(row.trashed_at) for row in rows],
            "current": [not row.trashed_at and not row.superseded_at for row in rows],
            "superseded_at": [_seconds(row.superseded_at) for row in rows],
            "pruned_at": [_seconds(row.pruned_at) for row in rows],
            "accessed_at": [_seconds(row.last_accessed_at, -NEVER) for row in rows],
            "accesses": [row.access_count for row in rows],
            "action": [self.actions.setdefault(row.action_type, len(self.actions)) for row in rows],
            "pinned": [row.pinned for row in rows],
            "flagged": [bool(row.review_reason) for row in rows],
            "pending": [row.pending for row in rows],
        }
        for name, values in states.items():
            getattr(slots, name)[at] = values
        embedded = [row.id for row in rows if row.embedded_with == self.model_name]
        if unloaded := [context_id for context_id in embedded if not slots.embedded[self.slot_of[context_id]]]:
            self._load_vectors(unloaded)

    def _load_vectors(self, context_ids: list[int]) -> None:
        words = "p.word_bits" if self.vectors.has_room_for_words else "NULL"
        query = f"""SELECT p.context_id, p.position, p.id, p.vector, {words} FROM contexts_passage p
            JOIN contexts_context c ON c.id = p.context_id WHERE c.id IN {db.numbers(context_ids)}
            AND c.embedded_with = %s"""
        for batch in db.stream(query, [self.model_name]):
            # A context that was edited just now may have other passages; its next revision replaces the slot.
            batch = [row for row in batch if row[1] < self.slots.passage_count[self.slot_of[row[0]]]]
            slots = np.array([self.slot_of[row[0]] for row in batch], np.intp)
            passages = self.slots.first_passage[slots] + np.array([row[1] for row in batch], np.intp)
            self.vectors.put(passages, [row[2] for row in batch], [row[3] for row in batch])
            self.slots.embedded[slots] = True
            for row in batch:
                self.vectors.hold_words(row[2], row[4])


@contextmanager
def opened(project: Project) -> Iterator[ProjectIndex]:
    """The index, at least as new as `project.revision`, for this thread alone."""
    model = embedding.current()
    with caches.holding(project, ProjectIndex, edition=model.name if model else None) as index:
        index.catch_up(project)
        yield index
