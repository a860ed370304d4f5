from django.db import models

from wakeiq import limits
from wakeiq.models import Member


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
