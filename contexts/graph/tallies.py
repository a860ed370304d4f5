"""Counts over a project's notes, kept up to date from what has changed rather than counted anew."""

from collections import Counter
from typing import NamedTuple

from contexts import queries
from contexts.models import Origin
from wakeiq.accounts.access import Caller
from wakeiq.index import embedding
from wakeiq.index.caches import ProjectCache
from wakeiq.models import Project

_BYTES_PER_NOTE = 100


class Kind(NamedTuple):
    """What a note counts as."""

    private_to: int | None  # None if everyone reads it
    action_type: str
    has_rationale: bool
    # Its inferred links, unless they may lead to another project: who reaches those depends on the caller.
    inferred_links: int


class Tally(NamedTuple):
    kinds: Counter[Kind]
    crossing: list[int]  # the ids of the notes whose inferred links are not in `kinds`


def of_notes(caller: Caller, project: Project) -> Tally:
    """Those that are not in the trash, and that the caller may read."""
    with _Tallies.opened(project) as held:
        readable = {kind: count for kind, count in held.counts.items() if kind.private_to in (None, caller.member_id)}
        return Tally(+Counter(readable), list(held.crossing))


class _Tallies(ProjectCache):
    def __init__(self, model: embedding.Model | None) -> None:
        super().__init__(model)
        self.counts = Counter[Kind]()
        self.crossing: set[int] = set()
        self._kind_of: dict[int, Kind] = {}
        self._shared: dict[Kind, Kind] = {}  # so that equal kinds take memory once

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_NOTE * len(self._kind_of)

    def load_changes(self, project: Project) -> None:
        for row in queries.tallied_changes(project.id, self.revision):
            self.crossing.discard(row.id)
            if earlier := self._kind_of.pop(row.id, None):
                self.counts[earlier] -= 1
            if row.origin == Origin.CAPTURED or row.trashed_at:
                continue
            if row.cross_project:
                self.crossing.add(row.id)
            private_to = (row.member_id or -1) if row.private else None
            kind = Kind(private_to, row.action_type, bool(row.has_rationale), 0 if row.cross_project else row.inferred)
            self._kind_of[row.id] = self._shared.setdefault(kind, kind)
            self.counts[kind] += 1
