"""This app's SQL: for what every briefing runs, and for loading the history of use."""

import json
from datetime import datetime
from typing import NamedTuple

from wakeiq.storage import db


class UseRow(NamedTuple):
    id: int
    at: datetime
    kind: str
    session: str
    task: str
    used: str  # JSON
    embedded_with: str
    task_vector: bytes
    briefing_id: int | None
    asked_at: datetime | None
    offered: str | None  # JSON


def uses_after(project_id: int, use_id: int) -> list[UseRow]:
    found = db.rows(
        """SELECT u.id, u.at, u.kind, u.session, u.task, u.used, u.embedded_with, u.task_vector, b.id, b.at, b.offered
        FROM brain_use u LEFT JOIN brain_briefing b ON b.id = u.briefing_id
        WHERE u.project_id = %s AND u.id > %s ORDER BY u.id""",
        [project_id, use_id],
    )
    return list(map(UseRow._make, found))


def learned_weights(project_id: int) -> dict[str, float]:
    found = db.rows("SELECT weights FROM brain_learning WHERE project_id = %s", [project_id])
    return json.loads(found[0][0]) if found else {}


def patterns(project_id: int) -> list[tuple[str, str, str, float]]:
    """Type, given, expected and confidence, the least confident first."""
    query = "SELECT type, given, expect, confidence FROM brain_pattern WHERE project_id = %s AND NOT dismissed"
    return db.rows(f"{query} ORDER BY confidence", [project_id])
