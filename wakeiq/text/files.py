"""Bytes to text, for files as people save them."""

import io
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from wakeiq.errors import Refused

_SAMPLE_BYTES = 2**20
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decoded(data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), _encoding(data)).read()


def open_text(path: Path) -> TextIO:
    """For reading a line at a time. A later byte that does not fit raises UnicodeDecodeError."""
    with path.open("rb") as file:
        return path.open(encoding=_encoding(file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)))


def _encoding(sample: bytes) -> str:
    if not (best := from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False).best()):
        raise Refused("This is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return best.encoding.replace("utf_8", "utf_8_sig")
