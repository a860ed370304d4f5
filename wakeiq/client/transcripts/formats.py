"""Which reader a transcript needs."""

import json
from contextlib import suppress
from itertools import islice

from wakeiq.client.transcripts.claude_code import ClaudeCodeReader
from wakeiq.client.transcripts.reader import Reader

_READERS: tuple[type[Reader], ...] = (ClaudeCodeReader,)
_ROWS_TRIED, _BYTES_OF_EACH = 200, 4 * 2**20


def reader_for(path: str) -> type[Reader] | None:
    with open(path, "rb") as file:
        for raw in islice(iter(lambda: file.readline(_BYTES_OF_EACH), b""), _ROWS_TRIED):
            with suppress(ValueError, RecursionError):
                row = json.loads(raw)
                for reader in _READERS:
                    if isinstance(row, dict) and reader.recognises(row):
                        return reader
    return None
