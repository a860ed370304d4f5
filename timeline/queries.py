"""The timeline's SQL: what every recording, hook and list runs. Everything else goes through the ORM."""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from timeline.models import Entity
from wakeiq.storage import db, hot_rows

_SHOWN = "project_id = %s AND merged_into_id IS NULL AND observed_at IS NOT NULL"
_NUMBERS = "FROM timeline_observation WHERE entity_id = %s AND number IS NOT NULL AND NOT retracted"
_BUCKET_COLUMNS = "start, count, total, low, high, low_at, high_at"
_BUCKETS = "FROM timeline_bucket WHERE entity_id = %s AND seconds = %s AND start >= %s AND start < %s"
OBSERVATION_COLUMNS = (
    *("entity_id", "observed_at", "recorded_at", "expires_at", "observation_type", "value", "unit", "number"),
    *("source", "confidence", "chat_id", "unusual", "late", "retracted"),
)

Reading = tuple[float, datetime]


def _entities(condition: str, parameters: Sequence[Any]) -> list[Entity]:
    return hot_rows.select(Entity, condition, parameters, without="detector")


def entities_by_keys(project_id: int, keys: Collection[str]) -> list[Entity]:
    return _entities(f"project_id = %s AND key IN ({','.join(['%s'] * len(keys))})", [project_id, *keys])


def entities_by_ids(entity_ids: Iterable[int]) -> list[Entity]:
    return _entities(f"id IN {db.numbers(entity_ids)}", [])


def entities_with_keywords(project_id: int, terms: Collection[int], most: int) -> list[Entity]:
    named = f"(first_keyword IN {db.numbers(terms)} OR last_keyword IN {db.numbers(terms)})"
    return _entities(f"{_SHOWN} AND {named} ORDER BY observed_at DESC LIMIT {most:d}", [project_id])


def entities_changed_since(project_id: int, moment: datetime, most: int) -> list[Entity]:
    changed = "NOT muted AND previous_at IS NOT NULL AND changed_at > %s"
    order = "has_premise DESC, is_version, changed_at DESC"
    return _entities(f"{_SHOWN} AND {changed} ORDER BY {order} LIMIT {most:d}", [project_id, db.stamp(moment)])


def detector_state(entity_id: int) -> dict:
    return json.loads(db.rows("SELECT detector FROM timeline_entity WHERE id = %s", [entity_id])[0][0])


def insert_observations(rows: Iterable[Sequence[Any]]) -> list[int]:
    """Each row has the values of OBSERVATION_COLUMNS."""
    return hot_rows.insert_rows("timeline_observation", OBSERVATION_COLUMNS, rows)


def newest_observations(
    entity_id: int,
    columns: Sequence[str],
    since: datetime | None,
    until: datetime | None,
    before: tuple[datetime, int] | None,
    most: int,
) -> list[dict[str, Any]]:
    conditions, parameters = ["entity_id = %s AND NOT retracted"], [entity_id]
    if since:
        conditions.append("observed_at >= %s")
        parameters.append(db.stamp(since))
    if until:
        conditions.append("observed_at <= %s")
        parameters.append(db.stamp(until))
    if before:
        conditions.append("(observed_at, id) < (%s, %s)")
        parameters += [db.stamp(before[0]), before[1]]
    found = db.rows(
        f"""SELECT {", ".join(columns)} FROM timeline_observation WHERE {" AND ".join(conditions)}
        ORDER BY observed_at DESC, id DESC LIMIT {most:d}""",
        parameters,
    )
    rows = [dict(zip(columns, row, strict=True)) for row in found]
    return [row | {name: db.aware(row[name]) for name in ("observed_at", "expires_at")} for row in rows]


def numbers_between(entity_id: int, start: datetime, end: datetime, most: int) -> list[Reading]:
    """Oldest first."""
    found = db.rows(
        f"""SELECT number, observed_at {_NUMBERS} AND observed_at >= %s AND observed_at <= %s
        ORDER BY observed_at, id LIMIT {most:d}""",
        [entity_id, db.stamp(start), db.stamp(end)],
    )
    return [(number, db.aware(at)) for number, at in found]


def number_at(entity_id: int, moment: datetime) -> Reading | None:
    query = f"SELECT number, observed_at {_NUMBERS} AND observed_at <= %s ORDER BY observed_at DESC, id DESC LIMIT 1"
    found = db.rows(query, [entity_id, db.stamp(moment)])
    return (found[0][0], db.aware(found[0][1])) if found else None


def first_number_after(entity_id: int, moment: datetime) -> Reading:
    query = f"SELECT number, observed_at {_NUMBERS} AND observed_at > %s ORDER BY observed_at, id LIMIT 1"
    ((number, at),) = db.rows(query, [entity_id, db.stamp(moment)])
    return number, db.aware(at)


def states_until(entity_id: int, moment: datetime, most: int = 1) -> list[tuple[str, datetime]]:
    """Newest first."""
    return _states(entity_id, "observed_at <= %s", moment, most)


def states_after(entity_id: int, moment: datetime, most: int) -> list[tuple[str, datetime]]:
    """Newest first."""
    return _states(entity_id, "observed_at > %s", moment, most)


def _states(entity_id: int, when: str, moment: datetime, most: int) -> list[tuple[str, datetime]]:
    found = db.rows(
        f"""SELECT value, observed_at FROM timeline_observation
        WHERE entity_id = %s AND observation_type = 'state' AND NOT retracted AND {when}
        ORDER BY observed_at DESC, id DESC LIMIT {most:d}""",
        [entity_id, db.stamp(moment)],
    )
    return [(value, db.aware(at)) for value, at in found]


def add_to_buckets(rows: Sequence[Sequence[Any]]) -> None:
    """Each row is an entity's id, a length in seconds, and a stretch. A summary's times stay unknown."""
    db.run_many(
        f"""INSERT INTO timeline_bucket AS old (entity_id, seconds, {_BUCKET_COLUMNS}, thinned)
        VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, FALSE) ON CONFLICT (entity_id, seconds, start) DO UPDATE SET
        count = old.count + excluded.count, total = old.total + excluded.total,
        low = CASE WHEN excluded.low < old.low THEN excluded.low ELSE old.low END,
        high = CASE WHEN excluded.high > old.high THEN excluded.high ELSE old.high END,
        low_at = CASE WHEN old.low_at IS NULL OR excluded.low_at IS NULL THEN NULL
            WHEN excluded.low < old.low THEN excluded.low_at ELSE old.low_at END,
        high_at = CASE WHEN old.high_at IS NULL OR excluded.high_at IS NULL THEN NULL
            WHEN excluded.high > old.high THEN excluded.high_at ELSE old.high_at END""",
        rows,
    )


def summarised_buckets(entity_id: int, seconds: int, first: int, last: int) -> list[tuple]:
    """Those that stand in for their observations, oldest first."""
    query = f"SELECT {_BUCKET_COLUMNS} {_BUCKETS} AND low_at IS NULL ORDER BY start"
    return db.rows(query, [entity_id, seconds, first, last])


def last_bucket_mean(entity_id: int, seconds: int, first: int, last: int) -> tuple[float, int] | None:
    """With its start."""
    query = f"SELECT total / count, start {_BUCKETS} ORDER BY start DESC LIMIT 1"
    found = db.rows(query, [entity_id, seconds, first, last])
    return found[0] if found else None


def buckets_in(entity_id: int, runs: Sequence[tuple[int, int, int]]) -> list[tuple]:
    """A run is a length in seconds, and the range in which its buckets start."""
    query = " UNION ALL ".join([f"SELECT {_BUCKET_COLUMNS} {_BUCKETS}"] * len(runs))
    return db.rows(query, [value for run in runs for value in (entity_id, *run)]) if runs else []


def totals(
    entity_id: int, runs: Sequence[tuple[int, int, int]], ends: Sequence[tuple[datetime, datetime]]
) -> tuple[Any, float, float, float]:
    """The count, sum, low and high of these runs of buckets, and of the observations in the ragged ends."""
    from_buckets = f"SELECT count AS n, total, low, high {_BUCKETS}"
    from_observations = f"""SELECT 1 AS n, number AS total, number AS low, number AS high {_NUMBERS}
        AND observed_at >= %s AND observed_at < %s"""
    parts = " UNION ALL ".join([from_buckets] * len(runs) + [from_observations] * len(ends))
    parameters = [value for run in runs for value in (entity_id, *run)]
    for start, end in ends:
        parameters += [entity_id, db.stamp(start), db.stamp(end)]
    return db.rows(f"SELECT SUM(n), SUM(total), MIN(low), MAX(high) FROM ({parts}) parts", parameters)[0]
