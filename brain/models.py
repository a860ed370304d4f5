"""What was offered and used, what was learned from that, and the premises that contexts rest on.

Lists of contexts are their row ids in JSON: a use is one insert, and an erased context leaves only a number.
"""

from django.db import models
from django.utils import timezone

from contexts.models import Context
from timeline.models import Entity
from wakeiq import limits
from wakeiq.models import Project


class Briefing(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="briefings")
    at = models.DateTimeField(default=timezone.now)
    caller = models.CharField(max_length=limits.NAME_CHARS)
    session = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    task = models.TextField(blank=True)
    offered = models.JSONField(default=list)
    # What plain recency would have offered, to measure against.
    most_recent = models.JSONField(default=list)


class UseKind(models.TextChoices):
    REPORTED = "reported"
    OPENED = "opened"
    CITED = "cited"
    UNHELPFUL = "unhelpful"


class Use(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="uses")
    at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=10, choices=UseKind)
    briefing = models.ForeignKey(Briefing, models.SET_NULL, null=True, related_name="uses")
    session = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    task = models.TextField(blank=True)
    used = models.JSONField(default=list)
    embedded_with = models.CharField(max_length=100, blank=True)
    task_vector = models.BinaryField(default=b"")


class Learning(models.Model):
    """A project's own weights, as plain numbers, and how the last fit went."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="learning")
    weights = models.JSONField(default=dict)
    fitted_at = models.DateTimeField(null=True)
    adopted_at = models.DateTimeField(null=True)
    last_use_id = models.BigIntegerField(default=0)
    old_score = models.FloatField(null=True)
    new_score = models.FloatField(null=True)


class Pattern(models.Model):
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


class Premise(models.Model):
    context = models.ForeignKey(Context, models.CASCADE, related_name="premises")
    project = models.ForeignKey(Project, models.CASCADE, related_name="premises")
    text = models.TextField()
    entity_key = models.TextField()
    entity = models.ForeignKey(Entity, models.SET_NULL, null=True, related_name="premises")
    # With no operator, `expected` is the value that was current when the premise was stated.
    operator = models.CharField(max_length=2, blank=True)
    expected = models.TextField(blank=True)
    status = models.CharField(max_length=12, blank=True)
    # The value that gave this status, and since when.
    seen = models.TextField(blank=True)
    seen_at = models.DateTimeField(null=True)
    episode = models.TextField(blank=True)

    @property
    def stated(self) -> str:
        return self.text if self.operator or not self.expected else f"{self.text} = {self.expected}"

    @property
    def verdict(self) -> str:
        return {
            "holds": "holds",
            "broken": f"is broken: {self.entity_key} became {self.seen}",
            "unobserved": f"cannot be checked yet: {self.entity_key} has never been observed in this project",
            "incomparable": f"cannot be checked: it does not compare with the value {self.seen}",
        }[self.status]


class Flag(models.Model):
    """One reason why a context needs review: its origin's premise broke, or its origin was superseded."""

    context = models.ForeignKey(Context, models.CASCADE, related_name="flags")
    origin = models.ForeignKey(Context, models.CASCADE, related_name="flags_raised")
    premise = models.ForeignKey(Premise, models.CASCADE, null=True, related_name="flags")
    episode = models.TextField(blank=True)
    reason = models.TextField()
    reviewed = models.BooleanField(default=False)
