"""Expiry thins a history and never blanks it: the latest value, changes of state and daily summaries stay."""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q

from timeline import buckets
from timeline.models import Bucket, Entity, Observation
from timeline.recorder import same_state
from wakeiq import projects
from wakeiq.jobs import background
from wakeiq.models import Workspace
from wakeiq.storage import db

_BATCH = 2000


def thin(workspace: Workspace, now: datetime) -> None:
    expired = _expired(now, workspace.retention_days)
    own = Entity.objects.filter(project__workspace=workspace, project__deleted=False)
    due = own.filter(Exists(Observation.objects.filter(expired, entity=OuterRef("id"))))
    for (entity,) in db.write_batches(list(due.select_related("project").defer("detector")), 1):
        if background.stopping.is_set():
            return
        _thin(entity, expired)


def _expired(now: datetime, retention_days: int | None) -> Q:
    """What has no expiry of its own stays, unless the workspace has set retention."""
    expired = Q(expires_at__lte=now)
    if not retention_days:
        return expired
    cutoff = now - timedelta(days=retention_days)
    is_old = Q(recorded_at__lte=cutoff) | Q(recorded_at=None, observed_at__lte=cutoff)
    return expired | (is_old & Q(expires_at=None))


def _thin(entity: Entity, expired: Q) -> None:
    values = entity.values()
    changes = _changes_of_state(entity) if entity.type == "state" else []
    latest = values.order_by("-observed_at", "-id").values_list("id", flat=True).first()
    spared, by_day = {latest, *changes}, defaultdict(list)
    for row_id, observed_at in entity.observations.filter(expired).values_list("id", "observed_at").iterator():
        if row_id not in spared:
            by_day[buckets.day_of(observed_at)].append(row_id)
    for ((day, row_ids),) in db.write_batches(by_day.items(), 1):
        if background.stopping.is_set():
            return
        with db.writing():
            projects.lock_workspace(entity.project.workspace_id)
            if latest and not values.filter(id=latest).exists():
                return  # it was retracted or merged meanwhile, so another must be spared
            for batch in db.batches(row_ids, _BATCH):
                entity.observations.filter(id__in=batch).delete()
            if entity.is_numeric:
                buckets.rebuild_day(entity, day)
    for batch in db.write_batches(changes, _BATCH):
        with db.writing():
            Observation.objects.filter(expired, id__in=batch).exclude(expires_at=None).update(expires_at=None)


def _changes_of_state(entity: Entity) -> list[int]:
    states = entity.observations.filter(retracted=False, observation_type="state").order_by("observed_at", "id")
    changes, before = [], None
    for row_id, value in states.values_list("id", "value").iterator():
        if before is None or not same_state(value, before):
            changes.append(row_id)
        before = value
    return changes


def complete_summaries() -> None:
    """Days that came from an earlier version, or from a merge with a thinned day, lack the times of their extremes."""
    waiting = Bucket.objects.filter(seconds=buckets.DAY, thinned=False, low_at=None, entity__project__deleted=False)
    for (bucket_id,) in db.write_batches(list(waiting.values_list("id", flat=True)), 1):
        if background.stopping.is_set():
            return
        with db.writing_what_can_be_redone():
            for day in waiting.filter(id=bucket_id).select_related("entity__project"):
                projects.lock_workspace(day.entity.project.workspace_id)
                buckets.rebuild_day(day.entity, day.start)
