"""The premises that contexts rest on, the reasons why a context needs review, and what was settled."""

from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q
from django.utils import timezone

from contexts.models import Context, open_to
from timeline.models import Entity
from wakeiq import limits
from wakeiq.models import Project
from wakeiq.reach import ProjectRow

if TYPE_CHECKING:
    from wakeiq.accounts.access import Caller


class Premise(ProjectRow):
    belongs_to = "context"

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
    # Taken from the context's reasons, not given in `assumes`.
    inferred = models.BooleanField(default=False)
    # Since when it applies, where that is later than its context.
    since = models.DateTimeField(null=True)

    @property
    def stated(self) -> str:
        return self.text if self.operator or not self.expected else f"{self.text} = {self.expected}"

    @property
    def verdict(self) -> str:
        verdicts = {
            "holds": "holds",
            "broken": f"is broken: {self.entity_key} became {self.seen}",
            "unobserved": f"cannot be checked yet: {self.entity_key} has never been observed in this project",
            "incomparable": f"cannot be checked: it does not compare with the value {self.seen}",
        }
        if self.inferred:
            return f"was inferred from the reasons given, and {verdicts[self.status]}"
        return verdicts[self.status]


class FlagKind(models.TextChoices):
    PREMISE = "premise", "broken premise"
    REPLACED = "replaced", "replaced decision"
    DELETED_AT_SOURCE = "deleted_at_source", "deleted at its source"
    DELETED_FILE = "deleted_file", "deleted file"


class Flag(ProjectRow):
    """One reason why a context needs review. It arose at `origin`: the context itself, or one that it follows from."""

    belongs_to = "origin"

    context = models.ForeignKey(Context, models.CASCADE, related_name="flags")
    origin = models.ForeignKey(Context, models.CASCADE, related_name="flags_raised")
    kind = models.CharField(max_length=20, default=FlagKind.PREMISE)
    premise = models.ForeignKey(Premise, models.CASCADE, null=True, related_name="flags")
    # Tells one occurrence from the next. A review lasts for one episode.
    episode = models.TextField(blank=True)
    reason = models.TextField()
    reviewed = models.BooleanField(default=False)
    reviewed_at = models.DateTimeField(null=True)
    # A reviewed flag outlasts its cause, without its words, so that the past can be told.
    cleared_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["origin"], condition=Q(reviewed=False), name="flag_open")]


class Settlement(ProjectRow):
    """What was decided about an item of the review queue, and what it takes to undo that. It holds no stored text."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="settlements")
    # The contexts that the item was about. It has their reach, and goes when one of them does.
    context = models.ForeignKey(Context, models.CASCADE, null=True, related_name="+")
    other = models.ForeignKey(Context, models.CASCADE, null=True, related_name="+")
    item = models.CharField(max_length=60, db_index=True)
    choice = models.CharField(max_length=20)
    outcome = models.CharField(max_length=200)
    settled_by = models.CharField(max_length=limits.NAME_CHARS)
    by_llm = models.BooleanField(default=False)
    settled_at = models.DateTimeField(default=timezone.now)
    undo = models.JSONField(default=dict)

    @classmethod
    def reach(cls, caller: "Caller", path: str = "") -> Q:
        reach = super().reach(caller, path)
        for name in ("context", "other"):
            reach &= Q(**{f"{path}{name}": None}) | open_to(caller.member_id, f"{path}{name}__")
        return reach
