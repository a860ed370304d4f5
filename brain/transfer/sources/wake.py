"""Wake Intelligence's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC
from pathlib import Path
from typing import Any

from brain.transfer.items import Item, Note, Skipped
from contexts.models import ActionType
from contexts.schemas import read_action
from wakeiq.api.arguments import from_json
from wakeiq.errors import Refused
from wakeiq.text import times

_LIFTED = ("actionType", "action_type", "rationale", "causedBy", "caused_by", "dependencies")


def read(path: Path) -> Iterator[Item]:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        try:
            for row in database.execute("SELECT * FROM context_snapshots ORDER BY timestamp"):
                try:
                    yield _note(dict(row))
                except (ValueError, TypeError) as error:
                    yield Skipped(f"snapshot {row['id']}", str(error))
        except sqlite3.DatabaseError as error:
            raise Refused(
                f"{path.name} is not Wake Intelligence's ({error}). For a backup, use `wakeiq restore`."
            ) from None


def _note(row: dict[str, Any]) -> Note:
    metadata = from_json(row.get("metadata")) or {}
    metadata = metadata if isinstance(metadata, dict) else {"imported": str(metadata)}
    # Early versions kept these in the metadata.
    hidden = {
        name.replace("Type", "_type").replace("By", "_by"): metadata.pop(name) for name in _LIFTED if name in metadata
    }
    row = hidden | {name: value for name, value in row.items() if value not in (None, "", "[]")}
    action = read_action(row.get("action_type"))
    if action and action not in ActionType.values:
        metadata["imported_action_type"], action = row["action_type"], None
    key, dependencies = f"wake:{row['id']}", from_json(row.get("dependencies")) or []
    links = [("caused_by", key, f"wake:{row['caused_by']}")] if row.get("caused_by") else []
    links += [
        ("depends_on", key, f"wake:{one}")
        for one in (dependencies if isinstance(dependencies, list) else [dependencies])
    ]
    fields = {name: row.get(name) for name in ("source", "tags", "rationale")} | {
        "content": row.get("summary"),
        "action_type": action,
    }
    fields |= {"timestamp": times.read(row.get("timestamp"), UTC), "metadata": metadata | {"wake_id": row["id"]}}
    usage = {"access_count": max(0, int(row.get("access_count", 0)))}
    accessed = {"last_accessed_at": times.read(row["last_accessed"], UTC)} if row.get("last_accessed") else {}
    return Note(f"snapshot {row['id']}", key, fields, row.get("project", ""), links, usage | accessed)
