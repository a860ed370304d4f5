"""Vectors in memory: one bit a dimension to scan, one byte to be exact."""

import numpy as np

from wakeiq.index.columns import Columns
from wakeiq.index.embedding import sign_bits

_WORD_BYTES_HELD = 4 * 2**20
_ENTRY_BYTES = 120
_ALL = slice(None)


def to_bytes(vector: np.ndarray) -> bytes:
    return np.round(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()


def differing_bits(lanes: list[np.ndarray] | np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Hamming distances. `lanes` holds the first 64 bits of every vector, then the next 64, and so on."""
    total = np.bitwise_count(lanes[0] ^ bits[0]).astype(np.uint16)
    for lane, part in zip(lanes[1:], bits[1:], strict=True):
        total += np.bitwise_count(lane ^ part)
    return total


class Vectors:
    def __init__(self, size: int) -> None:
        self.size = size
        self._lanes = [f"lane{number}" for number in range(-(-size // 64))]
        # `row` is the passage's id in the database, or 0 while it has no vector.
        self.table = Columns(
            row=np.int64, exact=(np.int8, (size,)), scale=np.float32, **dict.fromkeys(self._lanes, np.uint64)
        )
        # By row. Words take several times the room of vectors, so the rest are read when a search wants them.
        self.word_bits: dict[int, bytes] = {}
        self._word_bytes = 0
        self._last_scanned: tuple[bytes, int] | None = None
        self._last_distances = np.zeros(0, np.uint16)
        self._cosine_by_distance = np.cos(np.linspace(0, np.pi, size + 1), dtype=np.float32)

    @property
    def nbytes(self) -> int:
        return self.table.nbytes + self._word_bytes

    @property
    def has_room_for_words(self) -> bool:
        return self._word_bytes < _WORD_BYTES_HELD

    def hold_words(self, row: int, bits: bytes | None) -> None:
        if bits is not None and self.has_room_for_words:
            self.word_bits[row] = bytes(bits)
            self._word_bytes += len(bits) + _ENTRY_BYTES

    def put(self, passages: np.ndarray, rows: list[int], stored: list[bytes]) -> None:
        exact = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), self.size)
        self._last_scanned = None
        self.table.row[passages] = rows
        self.table.exact[passages] = exact
        self.table.scale[passages] = 1 / np.maximum(np.linalg.norm(exact.astype(np.float32), axis=1), 1)
        for name, lane in zip(self._lanes, sign_bits(exact).T, strict=True):
            getattr(self.table, name)[passages] = lane

    def drop(self, passages: np.ndarray) -> None:
        for row in self.table.row[passages].tolist():
            if row in self.word_bits:
                self._word_bytes -= len(self.word_bits.pop(row)) + _ENTRY_BYTES
        self.table.row[passages] = self.table.scale[passages] = 0

    def rough_cosines(self, vector: np.ndarray, passages: slice | np.ndarray = _ALL) -> np.ndarray:
        """An estimate for every passage. It means nothing for those with no vector."""
        bits = sign_bits(vector[None])[0]
        if passages is not _ALL:
            return self._cosine_by_distance.take(self._distances(bits, passages))
        # A briefing asks twice about one task.
        if self._last_scanned != (scanned := (bits.tobytes(), len(self.table))):
            self._last_scanned, self._last_distances = scanned, self._distances(bits, _ALL)
        return self._cosine_by_distance.take(self._last_distances)

    def _distances(self, bits: np.ndarray, passages: slice | np.ndarray) -> np.ndarray:
        return differing_bits([getattr(self.table, name)[passages] for name in self._lanes], bits)

    def at(self, passages: np.ndarray) -> np.ndarray:
        """Unit vectors, and zeros where there is none."""
        vectors = self.table.exact.take(passages, axis=0).astype(np.float32)
        vectors *= self.table.scale[passages, None]
        return vectors
