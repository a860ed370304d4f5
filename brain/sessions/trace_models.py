"""What a session's tools did, each at its own time. These rows have their session's reach, and go with it."""

from django.db import models

from brain.sessions.models import Session
from wakeiq import limits
from wakeiq.reach import ProjectRow


class Edit(ProjectRow):
    belongs_to = "session"

    session = models.ForeignKey(Session, models.CASCADE, related_name="edits", db_index=False)
    at = models.DateTimeField()
    path = models.TextField()
    lines = models.JSONField(default=list)  # the marks of those that it wrote, as the client's `written` gives them

    class Meta:
        indexes = [
            models.Index(fields=["session", "at"], name="edit_by_session"),
            models.Index(fields=["at"], name="edit_by_time"),
        ]


class SuiteResult(ProjectRow):
    """The figures of one run of tests. They are no observation, so they never alert and never break a premise."""

    belongs_to = "session"

    session = models.ForeignKey(Session, models.CASCADE, related_name="suite_results", db_index=False)
    at = models.DateTimeField(db_index=True)
    runner = models.CharField(max_length=limits.NAME_CHARS)
    passed = models.PositiveIntegerField(null=True)  # None where the runner does not say
    failed = models.PositiveIntegerField()
    seconds = models.FloatField(null=True)
    is_whole = models.BooleanField()  # no tests were picked, and it ran to its end
    is_clean = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["session", "at"], name="suite_result_by_session")]
