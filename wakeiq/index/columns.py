"""Parallel numpy arrays that grow together, for indexes held in memory."""

from typing import Any

import numpy as np

_LOWEST = np.finfo(np.float32).min


class Columns:
    """Each column is an attribute: a view of as many rows as are filled."""

    def __init__(self, **dtypes: Any) -> None:
        self._stores = {name: np.zeros(0, dtype) for name, dtype in dtypes.items()}
        self._length = 0
        self.grow(0)

    def __len__(self) -> int:
        return self._length

    def __getattr__(self, name: str) -> np.ndarray:
        raise AttributeError(name)  # declared so that type checkers know what a column is

    @property
    def nbytes(self) -> int:
        return sum(store.nbytes for store in self._stores.values())

    def grow(self, count: int) -> slice:
        """Add rows of zeros, and return where they are."""
        start, self._length = self._length, self._length + count
        for name, store in self._stores.items():
            if self._length > len(store):
                larger = np.zeros((self._length * 5 // 4 + 16, *store.shape[1:]), store.dtype)
                larger[:start] = store[:start]
                self._stores[name] = store = larger
            setattr(self, name, store[: self._length])
        return slice(start, self._length)


def top(scores: np.ndarray, count: int) -> np.ndarray:
    """Positions of the highest scores, best first and later positions first among equals. Never of minus infinity."""
    floor = _LOWEST
    if len(scores) > count:
        # A sample's threshold can only be too low, and spares most of the work on a long array.
        sample = scores[::16] if len(scores) > 200 * count else scores
        floor = max(floor, np.partition(sample, -count)[-count])
    above, level = (scores > floor).nonzero()[0], (scores == floor).nonzero()[0][-count:]
    positions = np.concatenate((level, above))
    return positions[scores[positions].argsort(kind="stable")[::-1][:count]]


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The runs start, start + 1, … of each length, one after another."""
    ends = np.cumsum(counts)
    return np.repeat(starts - ends + counts, counts) + np.arange(ends[-1] if len(ends) else 0)
