"""Which reader a transcript needs, and where this machine's transcripts are."""

import json
from contextlib import suppress
from itertools import islice
from pathlib import Path

from wakeiq_client import adapters, local
from wakeiq_client.transcripts.claude_code import ClaudeCodeReader
from wakeiq_client.transcripts.codex import CodexReader
from wakeiq_client.transcripts.copilot import CopilotReader
from wakeiq_client.transcripts.gemini import GeminiReader
from wakeiq_client.transcripts.reader import Reader

_READERS: tuple[type[Reader], ...] = (ClaudeCodeReader, CodexReader, GeminiReader, CopilotReader)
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


def known_transcripts() -> list[Path]:
    """Where each agent keeps them by itself. Oldest first, so that a session comes before its fork."""
    found: list[Path] = []
    for adapter in adapters.BY_NAME.values():
        if adapter.transcripts_pattern:
            found += Path(adapter.folder()).glob(adapter.transcripts_pattern)
    return sorted(found, key=lambda path: local.age(str(path)), reverse=True)
