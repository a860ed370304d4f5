"""Entities, their observations and summaries of those, and alerts with their outbox."""

import hashlib
from datetime import UTC, datetime, time, timedelta
from typing import ClassVar

from django.db import models
from django.db.models import F, Q
from django.dispatch import Signal
from django.utils import timezone

from wakeiq import limits
from wakeiq.models import Project, Workspace
from wakeiq.reach import ProjectRow, ProjectRows
from wakeiq.seen import State, Told

NUMERIC_TYPES = ("price", "metric")
DEFAULT_THRESHOLD_PCT = 4.0
DEFAULT_WINDOW_HOURS = 24
# Before any time that can be observed.
BEGINNING = datetime(1800, 1, 1, tzinfo=UTC)

# Sent inside the transaction with `project` and `entities`, for apps above this one that rest on their values.
values_changed = Signal()
# Sent inside the transaction, before a `caller` settles or reopens some `alerts`, as `seen` says.
marking_alerts = Signal()

LIFE = timedelta(days=30)
# The first release gave every row an expiry and noted no time of recording. These of its rows are kept all the same:
# events, imports, and rows recorded long after their time, since an import could name any source.
KEPT_FROM_FIRST_RELEASE = Q(recorded_at=None) & (
    Q(source="import", expires_at__gte=F("observed_at") + (LIFE - timedelta(hours=1)))
    | Q(observation_type="event", expires_at__gte=F("observed_at") + (LIFE - timedelta(hours=1)))
    | Q(expires_at__gt=F("observed_at") + (LIFE + timedelta(days=1)))
)


class Entity(ProjectRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="entities", db_index=False)
    key = models.TextField()
    name = models.CharField(max_length=limits.NAME_CHARS)
    # The first and last telling terms of its name. A message with either is about it.
    first_keyword = models.BigIntegerField(default=0)
    last_keyword = models.BigIntegerField(default=0)
    # Left behind by a merge, so that the old name still leads somewhere.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="aliases")
    type = models.CharField(max_length=10)
    # Every `number` is in this unit, whatever unit was observed.
    unit = models.CharField(max_length=40, blank=True)
    is_version = models.BooleanField(default=False)

    # The value observed last, since when it has held, and what came before it.
    value = models.TextField(blank=True)
    number = models.FloatField(null=True)
    source = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    observed_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(null=True)
    previous_value = models.TextField(blank=True)
    previous_at = models.DateTimeField(null=True)
    revision = models.BigIntegerField(default=0)

    muted = models.BooleanField(default=False)
    # When `muted` was switched, in seconds, oldest first.
    mute_switches = models.JSONField(default=list)
    has_premise = models.BooleanField(default=False)
    threshold_pct = models.FloatField(default=DEFAULT_THRESHOLD_PCT)
    threshold_is_set = models.BooleanField(default=False)
    alert_above = models.FloatField(null=True, blank=True)
    alert_below = models.FloatField(null=True, blank=True)
    # From when its alerts, and its verdicts of unusual, have yet to be worked out. Null when they are up to date.
    examine_from = models.DateTimeField(null=True)
    judge_from = models.DateTimeField(null=True)
    # The last observation that was examined.
    examined_id = models.BigIntegerField(default=0)
    detector = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "entities"
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="entity_once")]
        indexes = [
            models.Index(fields=["project", "first_keyword", "last_keyword"], name="entity_keywords"),
            models.Index(fields=["id"], condition=Q(examine_from__isnull=False), name="entity_unexamined"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_numeric(self) -> bool:
        return self.type in NUMERIC_TYPES

    @property
    def alerts_on_every_move(self) -> bool:
        """A threshold that a person set is a rule. Earlier releases kept only its value."""
        return self.threshold_is_set or self.threshold_pct != DEFAULT_THRESHOLD_PCT

    @property
    def value_types(self) -> tuple[str, ...]:
        """The types of observation that set its value. A mention of a price is not a price."""
        return NUMERIC_TYPES if self.is_numeric else (self.type,)

    @property
    def seen(self) -> State:
        """Its values come and go by themselves. What a page's action rests on is which history this is."""
        merged = sorted(self.aliases.values_list("name", flat=True))
        words = f"{self.name}, with {', '.join(merged)} merged into it" if merged else f"a new one named {self.name}"
        return {"the entity": Told((self.id, merged), words)}

    def values(self) -> models.QuerySet["Observation"]:
        """The observations that set its value, oldest first."""
        standing = self.observations.filter(retracted=False, observation_type__in=self.value_types)
        return standing.order_by("observed_at", "id")

    def was_muted_at(self, moment: datetime) -> bool:
        switches_since = sum(at > moment.timestamp() for at in self.mute_switches)
        return self.muted != (switches_since % 2 == 1)

    def note_change(self, since: datetime, *, of_its_past: bool = False) -> None:
        """Its alerts from that time on must be worked out again. With `of_its_past`, so must what is unusual."""
        self.examine_from = min(self.examine_from or since, since)
        if of_its_past and self.is_numeric:
            self.judge_from = min(self.judge_from or since, since)


class Observation(ProjectRow):
    """Added, retracted, or thinned out once expired. A corrected one leaves a retracted copy of what it said."""

    belongs_to = "entity"

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="observations", db_index=False)
    observed_at = models.DateTimeField()
    observation_type = models.CharField(max_length=10)
    value = models.TextField()
    unit = models.CharField(max_length=40, blank=True)
    number = models.FloatField(null=True)
    source = models.CharField(max_length=limits.NAME_CHARS)
    confidence = models.FloatField(default=1)
    chat_id = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    recorded_at = models.DateTimeField(null=True)
    # Null if it is kept: an event, an imported value, or a change of state that thinning has spared.
    expires_at = models.DateTimeField(null=True)
    unusual = models.BooleanField(default=False)
    # It arrived after a newer one, so it never was the current value.
    late = models.BooleanField(default=False)
    retracted = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["entity", "observed_at", "id"], name="observation_time"),
            models.Index(fields=["entity", "observed_at"], condition=Q(unusual=True), name="observation_unusual"),
            models.Index(fields=["chat_id"], condition=~Q(chat_id=""), name="observation_chat"),
        ]


class Bucket(ProjectRow):
    """An entity's numbers over one minute, hour or day. Days outlive their observations."""

    belongs_to = "entity"

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="buckets", db_index=False)
    seconds = models.PositiveIntegerField()
    start = models.BigIntegerField()
    count = models.BigIntegerField()
    total = models.FloatField()
    low = models.FloatField()
    high = models.FloatField()
    # When those two were observed, in seconds. Null where the bucket stands in for its observations.
    low_at = models.FloatField(null=True)
    high_at = models.FloatField(null=True)
    thinned = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["id"], condition=Q(seconds=86_400, thinned=False, low_at=None), name="bucket_incomplete"
            )
        ]
        constraints = [models.UniqueConstraint(fields=["entity", "seconds", "start"], name="bucket_once")]


class Delivery(models.TextChoices):
    WAITING = "waiting"
    HELD = "held", "held for the digest"
    QUEUED = "queued", "passed to the outbox"
    SHOWN = "shown", "shown here only"
    PAST = "past", "found afterwards"


UNSENT = (Delivery.WAITING, Delivery.HELD)


class Reason(models.TextChoices):
    MOVE = "move", "large move"
    UNUSUAL = "unusual", "unusual move"
    RULE = "rule", "rule"
    STATE = "state", "change of state"
    PREMISE = "premise", "broken premise"


class StandingAlerts(models.Manager.from_queryset(ProjectRows)):  # type: ignore[misc]
    def get_queryset(self) -> ProjectRows["Alert"]:
        return super().get_queryset().filter(withdrawn=False)


class Alert(ProjectRow):
    """Its text says what happened, and so stays true. `ended_at` says when that was over."""

    belongs_to = "entity"

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="alerts")
    raised_at = models.DateTimeField(default=timezone.now, db_index=True)
    observed_at = models.DateTimeField()
    reason = models.CharField(max_length=20, choices=Reason)
    text = models.TextField()
    change_pct = models.FloatField(null=True)
    value = models.TextField(blank=True)
    # The number observed, the one that it moved from, and the rule that it broke, as in "above 250 ms".
    number = models.FloatField(null=True)
    baseline = models.FloatField(null=True)
    rule = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True)
    delivery = models.CharField(max_length=10, choices=Delivery, default=Delivery.WAITING, db_index=True)
    judgement = models.TextField(blank=True)
    seen = models.BooleanField(default=False)
    # The history no longer gives it. Its row remembers whether it was sent or settled.
    withdrawn = models.BooleanField(default=False)

    objects: ClassVar = StandingAlerts()
    with_withdrawn: ClassVar = models.Manager()

    class Meta:
        indexes = [
            models.Index(fields=["entity", "observed_at"], name="alert_time"),
            models.Index(fields=["entity", "ended_at"], name="alert_end"),
        ]

    @property
    def side(self) -> str:
        """Which way the number went: "above" or "below" its bound, or where it was."""
        if self.number is None or self.baseline is None:
            return self.rule.partition(" ")[0]
        return "above" if self.number > self.baseline else "below"


class AlertSettings(models.Model):
    workspace = models.OneToOneField(Workspace, models.CASCADE, related_name="alert_settings")
    daily_cap = models.PositiveIntegerField(default=3)
    quiet_hours_start_local = models.TimeField(null=True)
    quiet_hours_end_local = models.TimeField(null=True)

    def is_quiet(self, local: time) -> bool:
        start, end = self.quiet_hours_start_local, self.quiet_hours_end_local
        if start is None or end is None:
            return False
        return start <= local < end if start <= end else local >= start or local < end


class Message(models.Model):
    """One notification on its way to one channel."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    # A hash of the address, which holds a credential.
    channel = models.CharField(max_length=64)
    # It is worded as it is sent, from those that still stand.
    alerts = models.ManyToManyField(Alert, related_name="messages")
    created_at = models.DateTimeField()
    attempts = models.PositiveIntegerField(default=0)
    # Null once it was sent or given up.
    due_at = models.DateTimeField(null=True, db_index=True)
    sent_at = models.DateTimeField(null=True)
    # The channel never said whether it had taken the message.
    unanswered = models.BooleanField(default=False)

    @property
    def public_id(self) -> str:
        """The same for every attempt, and for the copies that go to other channels."""
        return hashlib.sha256(f"{self.workspace_id} {self.created_at.timestamp()}".encode()).hexdigest()[:8]
