"""Cut a long text into passages that the embedding model can read whole."""

PASSAGE_CHARS = 700
_BREAKS = ("\n\n", "\n", ". ", "。", "; ", ", ", " ")


def passage_ends(text: str) -> list[int]:
    """Where each passage ends. Passages cover the text, and end at the strongest break in reach."""
    ends: list[int] = []
    start = 0
    while len(text) - start > PASSAGE_CHARS:
        # Halving the last stretch avoids a stub that says nothing by itself.
        reach = min(PASSAGE_CHARS, (len(text) - start) * 2 // 3)
        start = _best_break(text, start + reach // 2, start + reach)
        ends.append(start)
    return [*ends, len(text)]


def passages(text: str) -> list[str]:
    ends = passage_ends(text)
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _best_break(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        if (position := text.rfind(mark, earliest, latest)) >= 0:
            return position + len(mark)
    return latest
