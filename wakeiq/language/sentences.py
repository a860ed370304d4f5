"""Where sentences end. A line's end ends one too, since people and agents write in lists and fragments."""

import re
from collections.abc import Iterator

STOPS = ".!?؟।。！？"

# It takes any last character first and looks back at it, which is three times as fast as trying each way everywhere.
_STOP_OR_LINE_END = r"""
    [.!?؟।。！？\n] (?:
        (?<=[.!?؟।]) (?<!\be\.g.)(?<!\bi\.e.)(?<!\bvs.)(?<!\bcf.)(?<!\bz\.B.)
        [)"'”’*_]{0,3}+ (?=\s)  # with the space, or it would cut `app.py` and 3.11
        | (?<=[。！？]) [」』”）]?
        | (?<=\n) %s
    )
"""
_END = re.compile(_STOP_OR_LINE_END % "", re.VERBOSE)
_END_IN_WRAPPED_TEXT = re.compile(_STOP_OR_LINE_END % r"(?=[^\S\n]*+\n|\ *[-*\#]+\ |\ *\d+\.\ )", re.VERBOSE)
_NUMBER_OF_AN_ITEM = re.compile(r"(?:^[\s#*]*\d{1,2}|:\s+1)\.\**$")
_LONGEST_NUMBER = 12  # characters, with the marks around it


def spans(text: str, *, is_wrapped: bool = False) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, without the space around it.

    In text that `is_wrapped` at a fixed width, only an empty line or a list's item ends a sentence that has no stop.
    """
    start = 0
    for found in (_END_IN_WRAPPED_TEXT if is_wrapped else _END).finditer(text):
        end = found.end()
        if not _NUMBER_OF_AN_ITEM.search(text[max(start, end - _LONGEST_NUMBER) : end]):
            yield from _trimmed(text, start, end)
            start = end
    yield from _trimmed(text, start, len(text))


def split(text: str, *, is_wrapped: bool = False) -> list[str]:
    return [text[start:end] for start, end in spans(text, is_wrapped=is_wrapped)]


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    piece = text[start:end]
    if piece.strip():
        yield end - len(piece.lstrip()), start + len(piece.rstrip())
