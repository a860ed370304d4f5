"""Copies of one statement take one place."""

import numpy as np

from contexts.search.index import ProjectIndex


def surplus(index: ProjectIndex, slots: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """If some of these slots are copies of each other: every allowed copy of those texts but the one to give."""
    marks = np.sort(index.slots.copy_mark[slots])
    if not len(repeated := marks[1:][marks[1:] == marks[:-1]]):
        return slots[:0]
    copies = np.flatnonzero(allowed & np.isin(index.slots.copy_mark, repeated))
    held = index.slots
    # The last of each run is given: a pinned one, else a note rather than a turn, else the newest.
    copies = copies[np.lexsort((held.at[copies], ~held.captured[copies], held.pinned[copies], held.copy_mark[copies]))]
    return copies[:-1][held.copy_mark[copies[:-1]] == held.copy_mark[copies[1:]]]
