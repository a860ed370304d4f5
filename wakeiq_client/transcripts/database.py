"""Reading the sessions that a tool keeps together in one SQLite file. The file is never written to."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

from wakeiq_client.transcripts.reader import Reader

_SIGNATURE = b"SQLite format 3\0"


class Listed(NamedTuple):
    session: str
    version: str  # changes when the session does
    header: dict  # what the format's reader needs to find its rows
    outranks_its_transcript: bool = False


class DatabaseReader(Reader):
    """Reads one session. Each format's subclass has `tables`, `sessions`, `rows` and `take`."""

    tables: frozenset[str]  # by which the format is known

    @classmethod
    def sessions(cls, database: sqlite3.Connection, file: Path) -> Iterator[Listed]:
        """A session comes before its fork."""
        raise NotImplementedError

    def rows(self, header: dict) -> Iterator[tuple[str, dict]]:
        """Each with its place, for messages."""
        raise NotImplementedError

    def begin(self, database: sqlite3.Connection, listed: Listed) -> Self:
        self.database, self._rows = database, self.rows(listed.header)
        return self

    def going_on(self) -> Self:
        following = super().going_on()
        following.database, following._rows = self.database, self._rows
        return following

    def read(self, path: str, most_bytes: float = float("inf")) -> bool:
        size = 0
        for place, row in self._rows:
            counted = len(self.stretch.turns)
            self.take_or_report(row, place)
            size += sum(len(turn["text"].encode()) for turn in self.stretch.turns[counted:])
            if size >= most_bytes:
                return False
        return True


def is_a_database(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(len(_SIGNATURE)) == _SIGNATURE


def opened(file: Path) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)
    database.row_factory = sqlite3.Row
    database.text_factory = lambda stored: stored.decode(errors="replace")
    return closing(database)


def tables_of(database: sqlite3.Connection) -> set[str]:
    return {row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def parsed(stored: str | bytes) -> dict:
    try:
        return json.loads(stored)
    except (ValueError, RecursionError):
        raise ValueError("it is not whole JSON") from None


def time_of(milliseconds: float) -> str:
    try:
        return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat()
    except (OverflowError, OSError, ValueError):
        raise ValueError("its time cannot be read") from None
