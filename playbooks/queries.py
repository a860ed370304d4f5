"""This app's SQL: for what every briefing runs, and for loading the index."""

from collections.abc import Iterable
from typing import NamedTuple

from playbooks.models import Bullet
from wakeiq.storage import db, hot_rows


class IndexRow(NamedTuple):
    id: int
    content: str
    retired: bool
    helpful_count: int
    harmful_count: int
    embedded_with: str | None
    vector: bytes | None


def changes(project_id: int, revision: int) -> list[IndexRow]:
    found = db.rows(
        """SELECT b.id, b.content, b.retired, b.helpful_count, b.harmful_count, v.embedded_with, v.vector
        FROM playbooks_playbook p JOIN playbooks_bullet b ON b.playbook_id = p.id
        LEFT JOIN playbooks_bulletvector v ON v.bullet_id = b.id
        WHERE p.project_id = %s AND b.revision > %s""",
        [project_id, revision],
    )
    return sorted(map(IndexRow._make, found))


def bullets(bullet_ids: Iterable[int]) -> dict[int, Bullet]:
    return {bullet.id: bullet for bullet in hot_rows.select(Bullet, *db.one_of("id", bullet_ids))}
