"""Which reader a transcript needs, and where this machine's transcripts are."""

import json
from contextlib import suppress
from itertools import islice
from pathlib import Path

from wakeiq_client import adapters, local
from wakeiq_client.adapters.base import Adapter
from wakeiq_client.transcripts.claude_code import ClaudeCodeReader
from wakeiq_client.transcripts.codex import CodexReader
from wakeiq_client.transcripts.copilot import CopilotReader
from wakeiq_client.transcripts.gemini import GeminiReader, OlderGeminiReader
from wakeiq_client.transcripts.reader import Reader

_READERS: tuple[type[Reader], ...] = (ClaudeCodeReader, CodexReader, GeminiReader, CopilotReader)
_ROWS_TRIED = 200
_BYTES_OF_EACH = 4 * 2**20
_HEAD_BYTES = 1000
_FILES_TRIED = 50
# The names of the files in a folder that may be transcripts.
_NAMES = ("*.jsonl", "session-*.json", "rollout-*.jsonl.zst")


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


def transcripts_at(path: Path) -> list[Path]:
    """The file, or a folder's likely files, if any of the first few is a transcript."""
    if (path / ".git").exists() or (path / ".obsidian").exists():  # a transcript in there is only a test's file
        return []
    files = sorted(file for name in _NAMES for file in path.rglob(name)) if path.is_dir() else [path]
    has_one = any(is_compressed(file) or reader_for(str(file)) for file in files[:_FILES_TRIED])
    return sorted(files, key=is_subagents) if has_one else []


def known_transcripts() -> list[Path]:
    """Where each agent keeps them by itself. A session comes before its fork, and before its subagents."""
    found = [path for adapter in adapters.BY_NAME.values() for path in transcripts_of(adapter)]
    return sorted(found, key=lambda path: (is_subagents(path), -local.age(str(path))))


def transcripts_of(adapter: Adapter) -> list[Path]:
    return [path for pattern in adapter.transcript_patterns for path in Path(adapter.folder()).glob(pattern)]


def is_subagents(path: Path) -> bool:
    return "subagents" in path.parts
