"""What sessions showed of their commands. Lessons are worked out from these rows each time that they are read."""

from django.db import models
from django.utils import timezone

from brain.sessions.models import Session
from contexts.models import member_field
from wakeiq import limits
from wakeiq.models import Project
from wakeiq.reach import ProjectRow

DIGEST_CHARS = 16
LESSON_ID_CHARS = 40


class Failure(ProjectRow):
    """An error that a command met in a session, however often, and what made it pass."""

    belongs_to = "session"

    session = models.ForeignKey(Session, models.CASCADE, related_name="failures", db_index=False)
    at = models.DateTimeField()
    kind = models.CharField(max_length=10)  # as the client's `Kind`
    signature = models.CharField(max_length=DIGEST_CHARS, db_index=True)
    error = models.TextField()
    rule = models.TextField(blank=True)  # a linter's name for it
    command = models.TextField()
    form = models.CharField(max_length=DIGEST_CHARS)  # the command's, as in `Pass`
    remedy = models.CharField(max_length=10, blank=True)  # as the client's `Remedy`
    fix = models.TextField(blank=True)  # the commands that the remedy took
    files = models.JSONField(default=list)  # those that it changed
    tries = models.PositiveIntegerField(default=0)  # commands until it passed
    # When the agent explained it. Its words stay in the turn, so that they go when the turn does.
    explained_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "signature", "form"], name="failure_once")]


class Pass(ProjectRow):
    """When a form of command last passed in a session. The form is a digest, so the command itself is not kept."""

    belongs_to = "session"

    session = models.ForeignKey(Session, models.CASCADE, related_name="passes", db_index=False)
    form = models.CharField(max_length=DIGEST_CHARS)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "form"], name="pass_once")]
        indexes = [models.Index(fields=["form", "at"], name="pass_by_form")]


class Telling(ProjectRow):
    """A session was told a lesson. It goes by the session's label, since a briefing comes before the first turn."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tellings", db_index=False)
    member = member_field()
    session = models.CharField(max_length=limits.NAME_CHARS)
    lesson = models.CharField(max_length=LESSON_ID_CHARS)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "session"], name="telling_by_session")]


class Verdict(models.TextChoices):
    KEPT = "kept"
    DISMISSED = "dismissed"


class LessonChoice(ProjectRow):
    """What a member decided about a lesson. Each has their own, as each has their own sessions to learn from."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="lesson_choices")
    member = member_field()
    lesson = models.CharField(max_length=LESSON_ID_CHARS)
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    wording = models.TextField(blank=True)
    bullet = models.CharField(max_length=100, blank=True)  # the id of the one that keeping it made
