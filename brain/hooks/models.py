from django.db import models

from wakeiq import limits
from wakeiq.models import Member, Project
from wakeiq.reach import ProjectRow


class HookReport(models.Model):
    """How one hook is doing on a member's machine, as that machine last told us."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    machine = models.CharField(max_length=limits.NAME_CHARS)
    client = models.CharField(max_length=limits.NAME_CHARS)
    hook = models.CharField(max_length=limits.NAME_CHARS)
    worked_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)
    reported_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["member", "machine", "client", "hook"], name="one_report_per_hook")
        ]


class HookTally(ProjectRow):
    """How much the hooks added to the contexts of a member's agents on one day."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="hook_tallies")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    day = models.DateField()
    replies = models.PositiveIntegerField(default=0)
    chars = models.PositiveBigIntegerField(default=0)
