"""What was offered and used, and what was learned from that.

Lists of contexts are their row ids in JSON: a use is one insert, and an erased context leaves only a number.
"""

from django.db import models
from django.utils import timezone

from contexts.models import member_field
from wakeiq import limits
from wakeiq.models import Project
from wakeiq.reach import ProjectRow


class Occasion(models.TextChoices):
    BRIEFING = "briefing"
    PROMPT = "prompt"
    ERROR = "error"
    FILE = "file"


class Briefing(ProjectRow):
    """What an agent was given on one occasion."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="briefings")
    at = models.DateTimeField(default=timezone.now)
    occasion = models.CharField(max_length=10, choices=Occasion, default=Occasion.BRIEFING)
    caller = models.CharField(max_length=limits.NAME_CHARS)
    member = member_field()
    session = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    task = models.TextField(blank=True)
    offered = models.JSONField(default=list)
    # What plain recency would have offered, to measure against.
    most_recent = models.JSONField(default=list)


class UseKind(models.TextChoices):
    REPORTED = "reported"
    OPENED = "opened"
    CITED = "cited"
    WORKED_ON = "worked_on"
    UNHELPFUL = "unhelpful"


class Use(ProjectRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="uses")
    at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=10, choices=UseKind)
    briefing = models.ForeignKey(Briefing, models.SET_NULL, null=True, related_name="uses")
    session = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    task = models.TextField(blank=True)
    used = models.JSONField(default=list)
    embedded_with = models.CharField(max_length=100, blank=True)
    task_vector = models.BinaryField(default=b"")


class Learning(ProjectRow):
    """A project's own weights, as plain numbers, and how the last fit went."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="learning")
    weights = models.JSONField(default=dict)
    fitted_at = models.DateTimeField(null=True)
    adopted_at = models.DateTimeField(null=True)
    last_use_id = models.BigIntegerField(default=0)
    old_score = models.FloatField(null=True)
    new_score = models.FloatField(null=True)


class Pattern(ProjectRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="patterns")
    type = models.CharField(max_length=12)
    # Labels such as "action:file_edit", "tag:oauth" or "weekday:0".
    given = models.TextField()
    expect = models.TextField()
    confidence = models.FloatField()
    support = models.PositiveIntegerField()
    examples = models.JSONField(default=list)
    dismissed = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "type", "given", "expect"], name="pattern_once")]
