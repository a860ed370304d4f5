"""Count accesses. A read only notes them in memory; they are written a moment later, and at shutdown."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from contexts import queries, revisions
from wakeiq.jobs.write_behind import WriteBehind
from wakeiq.storage import db


class Tally(NamedTuple):
    times: int
    latest: datetime

    def plus(self, other: "Tally") -> "Tally":
        return Tally(self.times + other.times, max(self.latest, other.latest))


def note(context_ids: Iterable[int]) -> None:
    _buffer.add(dict.fromkeys(context_ids, Tally(1, timezone.now())))


def write(tallies: dict[int, Tally]) -> None:
    with db.writing():
        for revision, context_ids in revisions.revise(tallies):
            queries.add_accesses(revision, ((one, *tallies[one]) for one in context_ids))


_buffer = WriteBehind(write, Tally.plus)
flush = _buffer.flush
hurry = _buffer.hurry
unwritten = _buffer.unwritten
