"""Finding the files that hold past sessions."""

import os
import sqlite3
from pathlib import Path

from wakeiq_client import adapters, local
from wakeiq_client.adapters.base import Adapter
from wakeiq_client.transcripts import claude_mem, database, formats
from wakeiq_client.transcripts.cursor_editor import CursorEditorReader
from wakeiq_client.transcripts.opencode import OpenCodeReader

_DATABASE_READERS: tuple[type[database.DatabaseReader], ...] = (
    OpenCodeReader,
    CursorEditorReader,
    claude_mem.ClaudeMemReader,
)
_FILES_TRIED = 50
# The names of the files in a folder that may hold sessions.
_DATABASES = ("opencode*.db", "state.vscdb", claude_mem.FILE_NAME)
_NAMES = ("*.jsonl", "session-*.json", "rollout-*.jsonl.zst", *_DATABASES)


def transcripts_at(path: Path) -> list[Path]:
    """The file, or a folder's likely files, if any of the first few holds sessions."""
    if (path / ".git").exists() or (path / ".obsidian").exists():  # a transcript in there is only a test's file
        return []
    files = sorted(file for name in _NAMES for file in path.rglob(name)) if path.is_dir() else [path]
    files.sort(key=_rank)
    return files if any(map(_holds_sessions, files[:_FILES_TRIED])) else []


def known_transcripts() -> list[Path]:
    """Where each agent keeps them by itself. A session comes before its fork."""
    found = [path for adapter in adapters.BY_NAME.values() for path in of_agent(adapter)]
    return sorted(found, key=lambda path: (_rank(path), -local.age(str(path)) if os.path.exists(path) else 0))


def of_agent(adapter: Adapter) -> list[Path]:
    """With each folder on the way that cannot be looked into, so that the import names it."""
    found: dict[Path, None] = {}
    for folder, pattern in adapter.histories():
        parts = pattern.split("/")
        above = (one for depth in range(1, len(parts)) for one in Path(folder).glob("/".join([*parts[:depth], ""])))
        found |= dict.fromkeys(one for one in above if not os.access(one, os.R_OK | os.X_OK))
        found |= dict.fromkeys(Path(folder).glob(pattern))
    return list(found)


def database_reader(opened: sqlite3.Connection) -> type[database.DatabaseReader] | None:
    tables = database.tables_of(opened)
    return next((reader for reader in _DATABASE_READERS if reader.tables <= tables), None)


def is_subagents(path: Path) -> bool:
    return "subagents" in path.parts


def _rank(path: Path) -> tuple[bool, bool]:
    """A database knows more of a session than its transcript does, and a subagent needs its session."""
    return not any(map(path.match, _DATABASES)), is_subagents(path)


def _holds_sessions(file: Path) -> bool:
    try:
        if not database.is_a_database(file):
            return formats.is_compressed(file) or bool(formats.reader_for(str(file)))
        with database.opened(file) as opened:
            return bool(database_reader(opened))
    except (OSError, sqlite3.Error):  # the import says what is wrong with it
        return any(map(file.match, _DATABASES))
