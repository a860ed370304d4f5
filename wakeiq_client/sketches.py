"""A few numbers that stand for a file's lines. They tell how much of it has survived, and nothing of what it says."""

import zlib

SIZE = 32
_SHORTEST_LINE = 8
_FEWEST_COMPARED = 6


def of(content: bytes) -> list[int]:
    """The lowest hashes of its lines, whatever their spacing. Empty for a file that is not text."""
    if b"\0" in content[:8000]:
        return []
    lines = {b"".join(line.split()) for line in content.splitlines()}
    return sorted({zlib.crc32(line) for line in lines if len(line) >= _SHORTEST_LINE})[:SIZE]


def share_kept(earlier: list[int], later: list[int]) -> float | None:
    """Of the earlier lines. None where too few can be compared."""
    if not later:
        return None
    # A full sketch says nothing about the lines whose hashes lie above its last.
    comparable = [line for line in earlier if len(later) < SIZE or line <= later[-1]]
    if len(comparable) < _FEWEST_COMPARED:
        return None
    return len(set(comparable) & set(later)) / len(comparable)
