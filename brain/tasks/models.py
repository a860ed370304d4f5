"""Work that one agent leaves for another."""

from datetime import datetime, timedelta
from typing import ClassVar, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from brain.models.tasks import new_task_id
from contexts.models import Context
from wakeiq import limits
from wakeiq.models import Project
from wakeiq.reach import ProjectRow, ProjectRows

CLAIM_LIFE = timedelta(minutes=60)


class TaskStatus(models.TextChoices):
    QUEUED = "queued"
    CLAIMED = "claimed"
    COMPLETED = "completed"
    FAILED = "failed"


class TaskQuerySet(ProjectRows["Task"]):
    def open(self) -> Self:
        return self.filter(ended_at=None)

    def with_status(self, status: str, now: datetime) -> Self:
        """As `Task.status` has it."""
        held = Q(renewed_at__gt=now - CLAIM_LIFE)
        if status == TaskStatus.QUEUED:
            return self.open().exclude(held)
        if status == TaskStatus.CLAIMED:
            return self.open().filter(held)
        return self.exclude(ended_at=None).filter(failed=status == TaskStatus.FAILED)


class Task(ProjectRow):
    """Its status is not stored: a claim lapses by the clock alone, with no job to wait for."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tasks", db_index=False)
    uid = models.CharField("id", max_length=40, default=new_task_id, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)
    requested_by = models.CharField(max_length=limits.NAME_CHARS)
    assigned_to = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    source_context = models.ForeignKey(Context, models.SET_NULL, null=True, related_name="+")
    # The agent that claimed it last, and the member and token through which it did. A token without an agent
    # is one from which a person has taken it back.
    claimed_by = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    claiming_token = models.TextField(blank=True)
    claimed_at = models.DateTimeField(null=True)
    renewed_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    failed = models.BooleanField(default=False)
    result_ids = models.JSONField(default=list)
    reason = models.TextField(blank=True)
    objective = models.TextField()

    objects: ClassVar = TaskQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "created_at", "id"], name="task_time"),
            models.Index(fields=["project", "created_at", "id"], condition=Q(ended_at=None), name="task_open"),
            models.Index(fields=["claiming_token"], condition=Q(ended_at=None), name="task_claims"),
        ]

    def status(self, now: datetime) -> TaskStatus:
        if self.ended_at:
            return TaskStatus.FAILED if self.failed else TaskStatus.COMPLETED
        return TaskStatus.CLAIMED if self.renewed_at and self.renewed_at > now - CLAIM_LIFE else TaskStatus.QUEUED
