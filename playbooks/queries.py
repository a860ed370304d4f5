"""This app's SQL: for what every briefing and every change of bullets runs, and for loading the index."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from playbooks.models import Bullet, Playbook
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


def playbook_of(project_id: int) -> Playbook | None:
    return next(iter(hot_rows.select(Playbook, "project_id = %s", [project_id])), None)


BulletColumn = Literal["uid", "meaning_key"]


def bullets_with(playbook_id: int, column: BulletColumn, values: Sequence[str | int]) -> list[Bullet]:
    marks = ",".join(["%s"] * len(values))
    return hot_rows.select(Bullet, f"playbook_id = %s AND {column} IN ({marks})", [playbook_id, *values])


def merged_bullets(playbook_id: int) -> list[Bullet]:
    return hot_rows.select(Bullet, "playbook_id = %s AND merged_into != ''", [playbook_id])


def mark_examined(bullet_ids: Iterable[int], revision: int) -> None:
    condition, parameters = db.one_of("id", bullet_ids)
    db.run(f"UPDATE playbooks_bullet SET pending = FALSE, revision = %s WHERE {condition}", [revision, *parameters])


def store_vectors(vectors: Mapping[int, bytes], model_name: str) -> None:
    db.run_many(
        """INSERT INTO playbooks_bulletvector (bullet_id, embedded_with, vector) VALUES (%s, %s, %s)
        ON CONFLICT (bullet_id) DO UPDATE SET embedded_with = excluded.embedded_with, vector = excluded.vector""",
        [(bullet_id, model_name, vector) for bullet_id, vector in vectors.items()],
    )
