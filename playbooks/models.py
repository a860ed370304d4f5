"""Playbooks, their bullets, every change to those, and the tasks that they were used for."""

import secrets
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import F, Q
from django.dispatch import Signal
from django.utils import timezone

from wakeiq import limits
from wakeiq.models import Project
from wakeiq.reach import ProjectRow, ProjectRows
from wakeiq.seen import State

DEFAULT_SECTION = "General"
# From this many harmful votes, and this many for each helpful one, a bullet is no longer offered.
_HARMFUL_VOTES, _HARMFUL_RATIO = 3, 2

# For the review queue, inside the transaction. A `caller` has settled a `pair` by a `choice`, which made a `revision`
# or none; and the `revision` of a `project` was undone.
pair_settled, revision_undone = Signal(), Signal()


def votes_show_harm(helpful: Any, harmful: Any) -> Any:
    """For two counts, or two arrays of them."""
    return (harmful >= _HARMFUL_VOTES) & (harmful > _HARMFUL_RATIO * helpful)


def new_bullet_id() -> str:
    return f"b-{secrets.token_hex(5)}"


def new_trajectory_id() -> str:
    return f"t-{secrets.token_hex(8)}"


class Playbook(ProjectRow):
    """It has its project's name, and so its aliases and access rules too."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="playbook")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    total_operations = models.BigIntegerField(default=0)
    version = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.project.name


class BulletQuerySet(ProjectRows["Bullet"]):
    def live(self) -> Self:
        return self.filter(retired=False)

    def withheld(self) -> Self:
        """No longer offered, because their votes show harm."""
        outweighed = _HARMFUL_RATIO * F("helpful_count")
        return self.live().filter(harmful_count__gte=_HARMFUL_VOTES, harmful_count__gt=outweighed)

    def deleted(self) -> Self:
        """Deleted or merged away, and not erased."""
        return self.filter(retired=True).exclude(content="")


class Bullet(ProjectRow):
    belongs_to = "playbook"

    playbook = models.ForeignKey(Playbook, models.CASCADE, related_name="bullets", db_index=False)
    uid = models.CharField("id", max_length=100, default=new_bullet_id)
    section = models.CharField(max_length=limits.NAME_CHARS, default=DEFAULT_SECTION)
    content = models.TextField()
    helpful_count = models.BigIntegerField(default=0)
    harmful_count = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)
    # Deleted or merged away. The row stays, so that its id resolves and the change can be undone.
    retired = models.BooleanField(default=False)
    merged_into = models.CharField(max_length=100, blank=True)
    # What an imported file said beyond the fields above.
    extra = models.JSONField(default=dict)
    # The same for two texts that differ in nothing that carries meaning.
    meaning_key = models.BigIntegerField(default=0)
    revision = models.BigIntegerField(default=0)
    # Awaits its vector, and the search for duplicates.
    pending = models.BooleanField(default=True)

    objects: ClassVar = BulletQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["playbook", "uid"], name="bullet_uid")]
        indexes = [
            models.Index(fields=["playbook", "meaning_key"], name="bullet_meaning"),
            models.Index(fields=["playbook", "revision"], name="bullet_changes"),
            models.Index(fields=["playbook"], condition=Q(pending=True), name="bullet_pending"),
        ]

    def __str__(self) -> str:
        return self.content[:80]

    @property
    def is_erased(self) -> bool:
        """Its row stays, without a word, so that an old export cannot take its place."""
        return not self.content

    @property
    def seen(self) -> State:
        """For a page's action. Votes come by themselves, so they are no part of it."""
        gone = "merged into another" if self.merged_into else "deleted"
        return {"the bullet": self.content, "its state": gone if self.retired else "in use"}

    @property
    def does_harm(self) -> bool:
        return votes_show_harm(self.helpful_count, self.harmful_count)


class BulletVector(ProjectRow):
    """It can be rebuilt."""

    belongs_to = "bullet"

    bullet = models.OneToOneField(Bullet, models.CASCADE, related_name="vector")
    embedded_with = models.CharField(max_length=100)
    vector = models.BinaryField()


class Revision(ProjectRow):
    belongs_to = "playbook"

    playbook = models.ForeignKey(Playbook, models.CASCADE, related_name="revisions", db_index=False)
    number = models.BigIntegerField()
    at = models.DateTimeField(default=timezone.now)
    author = models.CharField(max_length=limits.NAME_CHARS)
    note = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    undoes = models.BigIntegerField(null=True)
    undone = models.BooleanField(default=False)
    # {bullet id: {field: [before, after]}}
    changes = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["playbook", "number"], name="revision_once")]

    @property
    def added(self) -> set[str]:
        """The ids of the bullets that it made."""
        return {uid for uid, fields in self.changes.items() if fields.get("content", [None])[0] == ""}


class SuggestionQuerySet(ProjectRows["Suggestion"]):
    def open(self) -> Self:
        return self.filter(dismissed=False, bullet__retired=False, earlier__retired=False)

    def open_in(self, playbook: Playbook) -> Self:
        """With both bullets, conflicts first."""
        pairs = self.open().filter(bullet__playbook=playbook).select_related("bullet", "earlier")
        return pairs.order_by("kind", "-similarity", "id")


class Suggestion(ProjectRow):
    """Two bullets that may repeat or contradict each other."""

    belongs_to = "bullet"

    bullet = models.ForeignKey(Bullet, models.CASCADE, related_name="suggestions", db_index=False)
    earlier = models.ForeignKey(Bullet, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10)
    reason = models.CharField(max_length=100)
    similarity = models.FloatField()
    dismissed = models.BooleanField(default=False)
    seen_by_llm = models.BooleanField(default=False)

    objects: ClassVar = SuggestionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bullet", "earlier"], name="suggestion_once")]

    @property
    def seen(self) -> State:
        return {"the older bullet": self.earlier.content, "the newer bullet": self.bullet.content}


class Trajectory(ProjectRow):
    belongs_to = "playbook"

    playbook = models.ForeignKey(Playbook, models.CASCADE, related_name="trajectories")
    uid = models.CharField(max_length=40, default=new_trajectory_id, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)
    query = models.TextField(blank=True)
    offered = models.JSONField(default=list)
    steps = models.JSONField(default=list)
    answer = models.TextField(blank=True)
    outcome = models.TextField(blank=True)
    feedback = models.TextField(blank=True)
    votes = models.JSONField(default=dict)
    insights = models.JSONField(default=list)
    # The meaning keys of lessons that are in the playbook already, so that curating again adds nothing.
    curated = models.JSONField(default=list)

    class Meta:
        verbose_name_plural = "trajectories"
