"""This app's SQL: for what every briefing runs, and for loading the history of use."""

import json
from collections.abc import Collection
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from pydantic_core import from_json

from brain.models import Session, Task
from contexts.models import open_to
from wakeiq.storage import db, hot_rows

_OPEN = db.condition(Task.objects.open())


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


def open_tasks(project_id: int, most: int) -> list[Task]:
    """The oldest first."""
    return hot_rows.select(Task, f"project_id = %s AND {_OPEN} ORDER BY created_at, id LIMIT {most:d}", [project_id])


def count_open_tasks(project_id: int) -> int:
    return db.rows(f"SELECT COUNT(*) FROM brain_task WHERE project_id = %s AND {_OPEN}", [project_id])[0][0]


def anchored_by_earlier_paths(project_id: int, paths: Collection[str]) -> list[int]:
    found = db.rows(
        f"""SELECT DISTINCT a.context_id FROM brain_defaultbranch b
        JOIN brain_branchfile f ON f.branch_id = b.id JOIN brain_anchor a ON a.file_id = f.id
        WHERE b.project_id = %s AND f.path IN ({",".join(["%s"] * len(paths)) or "NULL"}) AND a.first_path != f.path""",
        [project_id, *paths],
    )
    return [row[0] for row in found]


class WorkRow(NamedTuple):
    branch: str
    fate: str
    fate_at: datetime | None
    files_gone: list[str]


def work_of(project_id: int, member_id: int, labels: Collection[str]) -> dict[str, WorkRow]:
    """By the session's label."""
    among = ",".join(["%s"] * len(labels))
    where = f"project_id = %s AND label IN ({among}) AND {_readable(member_id)}"
    found = db.rows(
        f"SELECT label, {', '.join(WorkRow._fields)} FROM brain_session WHERE {where}", [project_id, *labels]
    )
    return {label: WorkRow(branch, fate, db.aware(at), from_json(gone)) for label, branch, fate, at, gone in found}


def latest_sessions(project_id: int, member_id: int, branch: str | None, since: datetime, most: int) -> list[Session]:
    """Of those that were captured and that the member may read."""
    where, parameters = f"project_id = %s AND ended_at > %s AND {_readable(member_id)}", [project_id, db.stamp(since)]
    if branch is not None:
        where += " AND branch = %s"
        parameters.append(branch)
    return hot_rows.select(Session, f"{where} ORDER BY ended_at DESC LIMIT {most:d}", parameters)


@lru_cache(maxsize=1000)
def _readable(member_id: int) -> str:
    return db.condition(Session.objects.filter(open_to(member_id)).exclude(member=None))
