"""Entities, their observations and summaries of those, and alerts with their outbox."""

from datetime import time, timedelta

from django.db import models
from django.db.models import F, Q
from django.dispatch import Signal
from django.utils import timezone

from wakeiq import limits
from wakeiq.accounts.reach import ProjectRow
from wakeiq.models import Project, Workspace

NUMERIC_TYPES = ("price", "metric")
DEFAULT_THRESHOLD_PCT = 4.0
DEFAULT_WINDOW_HOURS = 24

# Sent inside the transaction with `project` and `entities`, for apps above this one that rest on their values.
values_changed = Signal()
# Sent inside the transaction, before a `caller` settles or reopens some `alerts`, as `seen` says.
marking_alerts = Signal()
# Sent with `entity`. Those apps answer with the `alerts.findings.Premise`s that rest on it.
premises_wanted = Signal()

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
    has_premise = models.BooleanField(default=False)
    threshold_pct = models.FloatField(default=DEFAULT_THRESHOLD_PCT)
    alert_above = models.FloatField(null=True, blank=True)
    alert_below = models.FloatField(null=True, blank=True)
    # The perception job's place: whether there is news, and the last observation that it saw.
    unexamined = models.BooleanField(default=False)
    examined_id = models.BigIntegerField(default=0)
    detector = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "entities"
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="entity_once")]
        indexes = [
            models.Index(fields=["project", "first_keyword", "last_keyword"], name="entity_keywords"),
            models.Index(fields=["id"], condition=Q(unexamined=True), name="entity_unexamined"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_numeric(self) -> bool:
        return self.type in NUMERIC_TYPES

    @property
    def is_watched(self) -> bool:
        return not self.muted and (self.has_premise if self.is_version else self.is_numeric or self.type == "state")

    @property
    def value_types(self) -> tuple[str, ...]:
        """The types of observation that set its value. A mention of a price is not a price."""
        return NUMERIC_TYPES if self.is_numeric else (self.type,)


class Observation(ProjectRow):
    """Only ever added, retracted, or thinned out once expired."""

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


class Reason(models.TextChoices):
    MOVE = "move", "large move"
    UNUSUAL = "unusual", "unusual move"
    RULE = "rule", "rule"
    STATE = "state", "change of state"
    PREMISE = "premise", "broken premise"


class Alert(ProjectRow):
    """Its text says what happened, and so stays true. `ended_at` says when that was over."""

    belongs_to = "entity"

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="alerts")
    raised_at = models.DateTimeField(default=timezone.now, db_index=True)
    observed_at = models.DateTimeField()
    reason = models.CharField(max_length=20, choices=Reason)
    text = models.TextField()
    change_pct = models.FloatField(null=True)
    # The number observed, the one that it moved from, and the rule that it broke, as in "above 250 ms".
    number = models.FloatField(null=True)
    baseline = models.FloatField(null=True)
    rule = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True)
    delivery = models.CharField(max_length=10, choices=Delivery, default=Delivery.WAITING, db_index=True)
    judgement = models.TextField(blank=True)
    seen = models.BooleanField(default=False)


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
