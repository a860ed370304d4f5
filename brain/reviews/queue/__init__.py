"""The review queue: all that waits for a person, in one list.

Each kind of item has a module. `listing` puts them in order, and `settling` keeps the record that undo needs.
"""

from brain.reviews.queue.entries import Entry, KindName
from brain.reviews.queue.listing import LABELS, count, counts, doubts_about, entry, first, page
from brain.reviews.queue.settling import Settled, described, reviews_of, settle, settlements, undo

__all__ = [
    "LABELS",
    "Entry",
    "KindName",
    "Settled",
    "count",
    "counts",
    "described",
    "doubts_about",
    "entry",
    "first",
    "page",
    "reviews_of",
    "settle",
    "settlements",
    "undo",
]
