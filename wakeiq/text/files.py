"""Bytes to text, for files as people save them."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit

_SAMPLE_BYTES = 2**20
_BEYOND_ASCII = bytes(range(128, 256))


def decoded(data: bytes) -> str:
    return io.StringIO(_read(data).unicode_markup, newline=None).read()


def open_text(path: Path) -> TextIO:
    """For reading a line at a time. A later byte that does not fit raises UnicodeDecodeError."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # it may end in half a character
        sample = sample.rstrip(_BEYOND_ASCII)
    found = _read(sample or b" ")
    text = path.open(encoding=found.detector.sniffed_encoding or found.original_encoding)
    if found.detector.sniffed_encoding:
        text.read(1)  # the byte order mark
    return text


def _read(data: bytes) -> "UnicodeDammit":
    """A byte order mark decides; else UTF-8, if it is valid."""
    from bs4.dammit import UnicodeDammit  # 4 MB, which a server needs only for an upload

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
