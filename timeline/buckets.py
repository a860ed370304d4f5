"""Running summaries by minute, hour and day, so that a long history reads as quickly as a short one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import Max, Min

from timeline.models import Entity, Observation
from wakeiq.storage import db

MINUTE, HOUR, DAY = SPANS = (60, 3600, 86_400)

_ADD = """INSERT INTO timeline_bucket (entity_id, seconds, start, count, total, low, high)
    VALUES (%s, %s, %s, %s, %s, %s, %s) ON CONFLICT (entity_id, seconds, start) DO UPDATE SET
    count = timeline_bucket.count + excluded.count, total = timeline_bucket.total + excluded.total,
    low = CASE WHEN excluded.low < timeline_bucket.low THEN excluded.low ELSE timeline_bucket.low END,
    high = CASE WHEN excluded.high > timeline_bucket.high THEN excluded.high ELSE timeline_bucket.high END"""

Row = tuple[int, int, float, float, float]  # start, count, total, low, high


@dataclass(frozen=True, slots=True)
class Summary:
    count: int
    low: float | None = None
    mean: float | None = None
    high: float | None = None


def add(entity: Entity, points: Iterable[tuple[float, float]]) -> None:
    """Inside a transaction. A point is its time in seconds and its number."""
    rows: Iterable[Row] = ((math.floor(at), 1, number, number, number) for at, number in points)
    for seconds in SPANS:
        rows = coarsened(rows, seconds)
        put(entity, seconds, rows)


def put(entity: Entity, seconds: int, rows: Iterable[Row]) -> None:
    db.run_many(_ADD, [(entity.id, seconds, *row) for row in rows])


def coarsened(rows: Iterable[Row], seconds: int) -> list[Row]:
    joined: dict[int, Row] = {}
    for start, count, total, low, high in rows:
        start -= start % seconds
        if other := joined.get(start):
            joined[start] = (start, count + other[1], total + other[2], min(low, other[3]), max(high, other[4]))
        else:
            joined[start] = (start, count, total, low, high)
    return list(joined.values())


def take_out(observation: Observation) -> None:
    """Inside a transaction, once the observation is marked as retracted."""
    assert observation.number is not None
    entity, at = observation.entity, math.floor(observation.observed_at.timestamp())
    for seconds in SPANS:
        for bucket in entity.buckets.filter(seconds=seconds, start=at - at % seconds):
            bucket.count, bucket.total = bucket.count - 1, bucket.total - observation.number
            if not bucket.count:
                bucket.delete()
                continue
            span = {"observed_at__gte": moment(bucket.start), "observed_at__lt": moment(bucket.start + seconds)}
            left = entity.observations.filter(retracted=False, **span).aggregate(low=Min("number"), high=Max("number"))
            for name, number in left.items():  # where the rest was thinned out, the mean is all that is known
                if getattr(bucket, name) == observation.number:
                    setattr(bucket, name, bucket.total / bucket.count if number is None else number)
            bucket.save()


def between(entity: Entity, seconds: int, start: float, end: float, most: int) -> list[Row]:
    return db.rows(
        f"""SELECT start, count, total, low, high FROM timeline_bucket WHERE entity_id = %s AND seconds = %s
        AND start > %s AND start <= %s ORDER BY start LIMIT {most:d}""",
        [entity.id, seconds, math.floor(start) - seconds, math.floor(end)],
    )


def summarise(entity: Entity, since: datetime | None, until: datetime | None) -> Summary:
    """Whole days from their buckets, and the ragged ends from ever finer ones."""
    start, end = since.timestamp() if since else -1e10, until.timestamp() + 1e-6 if until else 2.4e11
    parts, parameters = [], []
    stretches = [(start, end)]
    for seconds in reversed(SPANS):
        ragged = []
        for first, last in stretches:
            whole_first, whole_last = math.ceil(first / seconds) * seconds, math.floor(last / seconds) * seconds
            if whole_first >= whole_last:
                ragged.append((first, last))
                continue
            parts.append(
                """SELECT count AS n, total, low, high FROM timeline_bucket
                WHERE entity_id = %s AND seconds = %s AND start >= %s AND start < %s"""
            )
            parameters += [entity.id, seconds, whole_first, whole_last]
            ragged += [(first, whole_first)] * bool(since) + [(whole_last, last)] * bool(until)
        stretches = [(first, last) for first, last in ragged if first < last]
    for first, last in stretches:
        parts.append(
            """SELECT 1 AS n, number AS total, number AS low, number AS high FROM timeline_observation
            WHERE entity_id = %s AND observed_at >= %s AND observed_at < %s AND number IS NOT NULL AND NOT retracted"""
        )
        parameters += [entity.id, db.stamp(moment(first)), db.stamp(moment(last))]
    if not parts:
        return Summary(0)
    query = f"SELECT SUM(n), SUM(total), MIN(low), MAX(high) FROM ({' UNION ALL '.join(parts)}) parts"
    count, total, low, high = db.rows(query, parameters)[0]
    return Summary(int(count), low, total / int(count), high) if count else Summary(0)


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
