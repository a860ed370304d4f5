"""An inverted index as sorted 64-bit keys: 32 bits of term, 28 of passage number, 4 of count.

A count of zero makes the key a mark, such as a tag, which filters can find and scoring ignores.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from wakeiq.text.terms import FAMILY_MASK

_TERM_SHIFT = 32
_PASSAGE_SHIFT = 4
_MOST_COUNT = 15
_SMALL_PART_KEYS = 20_000
_FIRST_AND_LAST_KEY = np.array([[0], [2**_TERM_SHIFT - 1]], np.uint64)


def pack(passage_terms: Iterable[list[int]], marks: Iterable[int]) -> bytes:
    """One text's keys as stored: its marks, then each passage's terms, numbered from zero."""
    keys = [mark << _TERM_SHIFT for mark in marks]
    for number, terms in enumerate(passage_terms):
        # Term 0 stands in for a passage of punctuation, so that the last key tells how many there are.
        counts = Counter(terms or [0]).items()
        keys += [term << _TERM_SHIFT | number << _PASSAGE_SHIFT | min(count, _MOST_COUNT) for term, count in counts]
    return np.array(keys, "<u8").tobytes()


def first_mark(packed: bytes | memoryview) -> int:
    return int.from_bytes(packed[4:8], "little")


def spread_out(packed: list[bytes | memoryview]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each term in each passage of these texts: which text, the term, and its count."""
    keys = np.frombuffer(b"".join(packed), "<u8")
    which = np.repeat(np.arange(len(packed)), [len(one) // 8 for one in packed])
    counts = unpack(keys)[1]
    return which[counts > 0], (keys >> _TERM_SHIFT)[counts > 0], counts[counts > 0]


def passage_count(packed: bytes) -> int:
    return (int.from_bytes(packed[-8:-4], "little") >> _PASSAGE_SHIFT) + 1


def terms_of(packed: bytes | memoryview) -> tuple[list[int], list[int]]:
    """The distinct terms of one stored text, and how often each occurs."""
    counts: dict[int, int] = {}
    for key in np.frombuffer(packed, "<u8").tolist():
        if key & _MOST_COUNT and (term := key >> _TERM_SHIFT):
            counts[term] = counts.get(term, 0) + (key & _MOST_COUNT)
    return list(counts), list(counts.values())


def numbered(packed: list[bytes], first_passages: np.ndarray) -> np.ndarray:
    """Stored keys, with their passages numbered as in the index."""
    offsets = np.repeat(first_passages.astype(np.uint64), [len(keys) // 8 for keys in packed])
    return np.frombuffer(b"".join(packed), "<u8") + (offsets << _PASSAGE_SHIFT)


def unpack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The passage number and the count in each key."""
    low = keys.astype(np.uint32)
    return (low >> _PASSAGE_SHIFT).astype(np.intp), (low & _MOST_COUNT).astype(np.float32)


class Postings:
    """New keys go to a small part, which is merged into the large one now and then."""

    def __init__(self) -> None:
        self._large = self._small = np.empty(0, np.uint64)
        self._last_asked: tuple[bytes, list[np.ndarray]] | None = None

    @property
    def nbytes(self) -> int:
        return self._large.nbytes + self._small.nbytes

    def add(self, keys: np.ndarray) -> None:
        self._last_asked = None
        self._small = _merged(self._small, np.sort(keys))
        if len(self._small) > _SMALL_PART_KEYS:
            self._large, self._small = _merged(self._large, self._small), np.empty(0, np.uint64)

    def keep_passages(self, is_kept: np.ndarray) -> None:
        self._last_asked = None
        self._large, self._small = (part[is_kept[unpack(part)[0]]] for part in (self._large, self._small))

    def frequencies(self, terms: list[int] | np.ndarray) -> np.ndarray:
        """How many passages hold each term."""
        (large_starts, large_ends), (small_starts, small_ends) = self._ranges(terms)
        return large_ends - large_starts + small_ends - small_starts

    def lookup(self, terms: list[int], newest: int = 2**31) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For every occurrence: which of `terms` it is, its passage and its count. `newest` bounds each term's."""
        found = [
            part[max(start, end - newest) : end]
            for part, (starts, ends) in zip((self._large, self._small), self._ranges(terms), strict=True)
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]
        which = np.repeat([*range(len(terms))] * 2, [len(keys) for keys in found]) if terms else np.empty(0, np.intp)
        return which, *unpack(np.concatenate(found or [self._small[:0]]))

    def family(self, term: int) -> tuple[np.ndarray, np.ndarray]:
        """Every occurrence of a word that may begin as this one does: its term and its passage, by term."""
        first, last = (term & ~FAMILY_MASK) << _TERM_SHIFT, ((term | FAMILY_MASK) + 1 << _TERM_SHIFT) - 1
        edges = np.array([first, last], np.uint64)
        keys = _merged(*(part[slice(*part.searchsorted(edges))] for part in (self._large, self._small)))
        passages, counts = unpack(keys)
        return (keys >> _TERM_SHIFT)[counts > 0], passages[counts > 0]

    def marked(self, mark: int) -> np.ndarray:
        """The first passage of each text that carries the mark."""
        _, passages, counts = self.lookup([mark])
        return passages[counts == 0]

    def has_mark(self, mark: int, first_passages: np.ndarray) -> np.ndarray:
        keys = (first_passages.astype(np.uint64) << _PASSAGE_SHIFT) + (mark << _TERM_SHIFT)
        found = np.zeros(len(keys), bool)
        for part in (self._large, self._small):
            if len(part):
                found |= part.take(part.searchsorted(keys), mode="clip") == keys
        return found

    def _ranges(self, terms: list[int] | np.ndarray) -> list[np.ndarray]:
        """For each part: a row of where the terms' keys start, and a row of where they end."""
        asked = np.array(terms, np.uint64)
        if not self._last_asked or self._last_asked[0] != asked.tobytes():  # a search asks several times
            edges = (asked << _TERM_SHIFT) + _FIRST_AND_LAST_KEY
            self._last_asked = asked.tobytes(), [part.searchsorted(edges) for part in (self._large, self._small)]
        return self._last_asked[1]


def _merged(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    both = np.concatenate((first, second))
    both.sort(kind="stable")  # linear on two sorted runs
    return both
