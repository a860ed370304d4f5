"""Wake Intelligence's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_snake

from brain.transfer.items import Item, Note, Relation, Skipped
from contexts.models import ActionType, LinkKind
from contexts.schemas import read_action
from wakeiq.api.arguments import from_json
from wakeiq.errors import Refused
from wakeiq.language import times

_LIFTED = ("actionType", "action_type", "rationale", "causedBy", "caused_by", "dependencies")


def read(path: Path) -> Iterator[Item]:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        try:
            for row in database.execute("SELECT * FROM context_snapshots ORDER BY timestamp"):
                try:
                    yield from _snapshot(dict(row))
                except (ValueError, TypeError) as error:
                    yield Skipped(f"snapshot {row['id']}", str(error))
        except sqlite3.DatabaseError as error:
            raise Refused(
                f"{path.name} is not a database of claude-mem, OpenCode, Cursor or Wake Intelligence ({error}). "
                "For a backup, use `wakeiq restore`."
            ) from None


def _snapshot(row: dict[str, Any]) -> list[Item]:
    metadata = from_json(row.get("metadata")) or {}
    if not isinstance(metadata, dict):
        metadata = {"imported": str(metadata)}
    # Early versions kept these in the metadata.
    lifted = {to_snake(name): metadata.pop(name) for name in _LIFTED if name in metadata}
    row = lifted | {name: value for name, value in row.items() if value not in (None, "", "[]")}
    action = read_action(row.get("action_type"))
    if action and action not in ActionType.values:
        metadata["imported_action_type"], action = row["action_type"], None
    fields = {name: row.get(name) for name in ("source", "tags", "rationale")}
    fields |= {"content": row.get("summary"), "action_type": action}
    fields |= {"timestamp": times.read(row.get("timestamp"), UTC), "metadata": metadata | {"wake_id": row["id"]}}
    usage: dict[str, Any] = {"access_count": max(0, int(row.get("access_count", 0)))}
    if "last_accessed" in row:
        usage["last_accessed_at"] = times.read(row["last_accessed"], UTC)
    note = Note(f"snapshot {row['id']}", f"wake:{row['id']}", fields, str(row.get("project", "")), usage)
    return [note, *(Relation(note.place, kind, note.key, f"wake:{other}", note.project) for kind, other in _links(row))]


def _links(row: dict[str, Any]) -> Iterator[tuple[LinkKind, str]]:
    if row.get("caused_by"):
        yield LinkKind.CAUSED_BY, row["caused_by"]
    dependencies = from_json(row.get("dependencies")) or []
    for other in dependencies if isinstance(dependencies, list) else [dependencies]:
        yield LinkKind.DEPENDS_ON, other
