"""Expiry thins a history and never blanks it: the latest value, changes of state and daily summaries stay."""

from datetime import datetime

from timeline import buckets
from timeline.models import Entity
from timeline.recorder import same_state
from wakeiq.storage import db

_BATCH = 2000


def thin(entity: Entity, now: datetime) -> None:
    if not entity.observations.filter(expires_at__lte=now).exists():
        return
    doomed: list[int] = []
    changes: list[int] = []
    last_value = None
    query = """SELECT id, observation_type, value, retracted, expires_at <= %s FROM timeline_observation
        WHERE entity_id = %s ORDER BY observed_at, id"""
    for batch in db.stream(query, [db.stamp(now), entity.id]):
        for row_id, kind, value, retracted, expired in batch:
            is_value = kind in entity.value_types and not retracted
            is_change = is_value and kind == "state" and not (last_value and same_state(value, last_value[1]))
            last_value = (row_id, value) if is_value else last_value
            if expired:
                (changes if is_change else doomed).append(row_id)
    for batch in db.write_batches(changes, _BATCH):
        with db.writing():
            db.run(f"UPDATE timeline_observation SET expires_at = NULL WHERE id IN {db.numbers(batch)}")
    latest_id = last_value and last_value[0]
    for batch in db.write_batches((row_id for row_id in doomed if row_id != latest_id), _BATCH):
        with db.writing():
            db.run(f"DELETE FROM timeline_observation WHERE id IN {db.numbers(batch)}")
    _drop_fine_buckets(entity)


def _drop_fine_buckets(entity: Entity) -> None:
    """Minutes and hours go once the observations that they summarise have."""
    oldest = entity.observations.exclude(number=None).order_by("observed_at").first()
    if oldest:
        fine = entity.buckets.filter(seconds__lt=buckets.DAY, start__lt=oldest.observed_at.timestamp() - buckets.HOUR)
        for batch in db.write_batches(list(fine.values_list("id", flat=True)), _BATCH):
            with db.writing():
                db.run(f"DELETE FROM timeline_bucket WHERE id IN {db.numbers(batch)}")
