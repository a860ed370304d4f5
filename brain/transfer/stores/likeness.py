"""Find which of some texts another is an edit of, without comparing every pair."""

import heapq
import re
import zlib
from collections import Counter, defaultdict
from itertools import pairwise

# Scripts without spaces count a character as a word.
_WORD = re.compile(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]+")
_READ_CHARS = 50_000
_SAMPLE_SIZE = 32
_CANDIDATES = 3
# A pair of words that more texts have is part of their template.
_MOST_TEXTS_A_PAIR = 20


def word_pairs(text: str) -> set[int]:
    words = _WORD.findall(text[:_READ_CHARS].casefold())
    return {zlib.crc32(f"{first} {second}".encode()) for first, second in pairwise(words)}


def likeness(one: set[int], other: set[int]) -> float:
    """From 0 to 1: the share of their word pairs that both have."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)


class LikenessIndex:
    """It keeps a fixed sample of each text's word pairs. Texts that are alike have like samples."""

    def __init__(self) -> None:
        self._ids_by_pair: dict[int, list[int]] = defaultdict(list)

    def add(self, text_id: int, pairs: set[int]) -> None:
        for pair in heapq.nsmallest(_SAMPLE_SIZE, pairs):
            self._ids_by_pair[pair].append(text_id)

    def candidates(self, pairs: set[int]) -> list[int]:
        shared: Counter[int] = Counter()
        for pair in heapq.nsmallest(_SAMPLE_SIZE, pairs):
            if len(ids := self._ids_by_pair.get(pair, [])) <= _MOST_TEXTS_A_PAIR:
                shared.update(ids)
        return [text_id for text_id, _ in shared.most_common(_CANDIDATES)]
