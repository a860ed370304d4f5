"""Where Claude Code keeps its auto memory: a folder of notes for each folder that it has run in."""

import re
from contextlib import suppress
from pathlib import Path

from wakeiq_client.adapters.claude_code import ClaudeCode
from wakeiq_client.transcripts import paths
from wakeiq_client.transcripts.claude_code import ClaudeCodeReader

_BYTES_READ = 100_000  # of a transcript, to learn where it ran


def known_folders() -> list[Path]:
    return sorted(index.parent for index in Path(ClaudeCode().folder()).glob("projects/*/memory/MEMORY.md"))


def subject_of(memory: Path) -> str:
    """The folder that it is about, if that is on this machine or a transcript beside it says where it was."""
    spelled = memory.parent.name
    if found := paths.spelled_as(spelled.removeprefix("-"), _spelling):
        return found
    for transcript in sorted(memory.parent.glob("*.jsonl")):
        with suppress(OSError):
            (reader := ClaudeCodeReader()).read(str(transcript), _BYTES_READ)
            if reader.stretch.folder:
                return reader.stretch.folder
    return ""


def _spelling(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", name)
