"""One project's contexts in memory."""

from datetime import datetime
from typing import Any

import numpy as np

from contexts import queries
from contexts.models import Origin
from contexts.queries import IndexRow
from contexts.search.dialogues import Dialogues
from wakeiq.index import embedding, postings
from wakeiq.index.caches import StartOver
from wakeiq.index.corpus import Corpus
from wakeiq.models import Project
from wakeiq.storage import db

NEVER = np.inf


def _seconds(moment: datetime | None, otherwise: float = NEVER) -> float:
    return db.aware(moment).timestamp() if moment else otherwise


class ProjectIndex(Corpus):
    def __init__(self, model: embedding.Model | None) -> None:
        super().__init__(
            model,
            text_revision=np.int64,
            **dict.fromkeys(("source", "speaker", "session", "action", "accesses"), np.int32),
            private_to=np.int32,  # a member's id, or 0
            copy_mark=np.uint32,
            # In a dialogue: the last turn of another speaker before it, and the first after it.
            **dict.fromkeys(("before", "after"), np.int32),
            **dict.fromkeys(("at", "superseded_at", "pruned_at", "accessed_at"), np.float64),
            length=np.float32,  # grows slowly with its passages
            **dict.fromkeys(
                ("kept", "current", "pinned", "flagged", "pending", "saved", "captured", "by_person", "rewound"), bool
            ),
        )
        self.sources: dict[str, int] = {}
        self.dialogues = Dialogues(self.slots, self.sources)
        self.actions: dict[str, int] = {}

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.dialogues.nbytes

    def slots_marked(self, mark: int) -> np.ndarray:
        return np.sort(self.passages.slot[self.postings.marked(mark)])

    def word_bits(self, passages: np.ndarray) -> list[bytes]:
        """Empty for a passage that has no vector yet."""
        rows, held = self.vectors.table.row[passages].tolist(), self.vectors.word_bits
        if all(found := [held.get(row, b"") for row in rows]):
            return found
        unheld = [row for row in rows if row and row not in held]
        read = queries.word_bits(unheld) if unheld else {}
        return [held.get(row) or read.get(row, b"") for row in rows]

    def load_rows(self, project: Project) -> None:
        for rows in queries.changes(project.id, self.revision):
            self.take(rows)

    def take(self, rows: list[IndexRow]) -> None:
        first_new = len(self.slots)
        slots = self.make_slots([row.id for row in rows])
        for slot, row in zip(slots.tolist(), rows, strict=True):
            if slot >= first_new:
                self.slots.at[slot], self.slots.text_revision[slot] = _seconds(row.timestamp), -1
                self.dialogues.place(slot, row)
            elif self.dialogues.would_move(slot, row):
                raise StartOver
        self._update_texts(slots, rows)
        self._update_states(slots, rows)
        self._update_vectors(slots, rows)

    def _update_texts(self, slots: np.ndarray, rows: list[IndexRow]) -> None:
        revisions = np.array([row.text_revision for row in rows])
        if len(changed := np.flatnonzero(self.slots.text_revision[slots] != revisions)):
            self.slots.text_revision[slots] = revisions
            slots, packed = slots[changed], [rows[place].terms for place in changed.tolist()]
            self.put_texts(slots, packed)
            self.slots.copy_mark[slots] = list(map(postings.first_mark, packed))
            self.slots.length[slots] = np.log(np.minimum(self.slots.passage_count[slots], 8))

    def _update_states(self, slots: np.ndarray, rows: list[IndexRow]) -> None:
        states: dict[str, list[Any]] = {
            "kept": [not row.trashed_at for row in rows],
            "current": [not row.trashed_at and not row.superseded_at for row in rows],
            "superseded_at": [_seconds(row.superseded_at) for row in rows],
            "pruned_at": [_seconds(row.pruned_at) for row in rows],
            "accessed_at": [_seconds(row.last_accessed_at, -NEVER) for row in rows],
            "accesses": [row.access_count for row in rows],
            "action": [self.actions.setdefault(row.action_type, len(self.actions)) for row in rows],
            "private_to": [(row.member_id or -1) if row.private else 0 for row in rows],
            "saved": [row.origin == Origin.SAVED for row in rows],
            "captured": [row.origin == Origin.CAPTURED for row in rows],
            "by_person": [row.author_type == "human" for row in rows],
            "rewound": [row.rewound for row in rows],
            "pinned": [row.pinned for row in rows],
            "flagged": [bool(row.review_reason) for row in rows],
            "pending": [row.pending for row in rows],
        }
        for name, values in states.items():
            getattr(self.slots, name)[slots] = values

    def _update_vectors(self, slots: np.ndarray, rows: list[IndexRow]) -> None:
        is_stored = np.array([row.embedded_with == self.model_name for row in rows])
        self.drop_vectors(slots[~is_stored & self.slots.embedded[slots]])
        unloaded = self.slots.id[slots[is_stored & ~self.slots.embedded[slots]]].tolist()
        if not unloaded or not self.model_name:
            return
        for batch in queries.vectors(unloaded, self.model_name, with_words=self.vectors.has_room_for_words):
            owners = self.slots_of([row.context_id for row in batch])
            positions = np.array([row.position for row in batch])
            # A context that was edited just now may have more passages. Its next revision loads them.
            fits = positions < self.slots.passage_count[owners]
            taken = [row for row, is_taken in zip(batch, fits, strict=True) if is_taken]
            passages = self.slots.first_passage[owners[fits]] + positions[fits]
            self.vectors.put(passages, [row.id for row in taken], [row.vector for row in taken])
            self.slots.embedded[owners] = True
            for row in taken:
                self.vectors.hold_words(row.id, row.word_bits)
