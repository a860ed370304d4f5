"""Late interaction: how close each word of a question comes to a word of a text, by their one-bit vectors."""

from dataclasses import dataclass

import numpy as np

from contexts.search.index import ProjectIndex
from wakeiq.index.embedding import Embedding
from wakeiq.index.vectors import differing_bits
from wakeiq.text.terms import first_term

_MOST_WORDS = 24


@dataclass(frozen=True, slots=True)
class Words:
    """The rarest words of a text."""

    weights: np.ndarray  # they add up to 1
    bits: np.ndarray
    vector_size: int

    @classmethod
    def of(cls, index: ProjectIndex, embedding: Embedding | None) -> "Words | None":
        if not embedding or not embedding.words:
            return None
        weights = index.rarity([first_term(word) for word in embedding.words])
        chosen = (-weights).argsort(kind="stable")[:_MOST_WORDS]
        return cls(weights[chosen] / weights[chosen].sum(), embedding.word_bits[chosen], len(embedding.vector))

    def closeness(self, stored: list[bytes]) -> np.ndarray:
        """From 0 to 1: a row for each of our words, and a column for each stored run of words. None may be empty."""
        return closeness(self.bits, stored, self.vector_size)


def closeness(bits: np.ndarray, stored: list[bytes], vector_size: int) -> np.ndarray:
    sizes = np.fromiter(map(len, stored), np.intp)
    lanes = np.frombuffer(b"".join(stored), np.uint64).reshape(-1, bits.shape[1]).T.copy()
    starts = (sizes.cumsum() - sizes) // bits[0].nbytes
    nearest = np.minimum.reduceat(differing_bits(lanes, bits.T[:, :, None]), starts, axis=1)
    return np.maximum(1 - nearest * np.float32(2 / vector_size), 0)
