"""Which reader a transcript needs."""

import json
from contextlib import suppress
from itertools import islice
from pathlib import Path

from wakeiq_client.adapters.base import Adapter
from wakeiq_client.transcripts.claude_code import ClaudeCodeReader
from wakeiq_client.transcripts.codex import CodexReader
from wakeiq_client.transcripts.copilot import CopilotReader
from wakeiq_client.transcripts.cursor import CursorReader
from wakeiq_client.transcripts.gemini import GeminiReader, OlderGeminiReader
from wakeiq_client.transcripts.reader import Reader

_READERS: tuple[type[Reader], ...] = (ClaudeCodeReader, CodexReader, GeminiReader, CopilotReader, CursorReader)
_ROWS_TRIED = 200
_BYTES_OF_EACH = 4 * 2**20
_HEAD_BYTES = 1000


def reader_for(path: str) -> type[Reader] | None:
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
        if path.endswith(".json") and b'"projectHash"' in head and b'"messages"' in head:
            return OlderGeminiReader
        file.seek(0)
        for raw in islice(iter(lambda: file.readline(_BYTES_OF_EACH), b""), _ROWS_TRIED):
            with suppress(ValueError, RecursionError):
                row = json.loads(raw)
                for reader in _READERS:
                    if isinstance(row, dict) and reader.recognises(row):
                        return reader
    return None


def is_compressed(path: Path) -> bool:
    """Codex may compress its older rollouts."""
    return path.name.endswith(".jsonl.zst")


def transcripts_of(adapter: Adapter) -> list[Path]:
    return [path for pattern in adapter.transcript_patterns for path in Path(adapter.folder()).glob(pattern)]
