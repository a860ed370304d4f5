"""The record of each session. What was said in it is kept as contexts with its label, and never copied here."""

from typing import TYPE_CHECKING

from django.db import models
from django.db.models import Q

from brain.models.sessions import new_session_id
from contexts.models import Context, member_field, open_to
from wakeiq import limits
from wakeiq.models import Project
from wakeiq.reach import ProjectRow

if TYPE_CHECKING:
    from wakeiq.accounts.access import Caller


class Fate(models.TextChoices):
    MERGED = "merged"
    NOT_MERGED = "not_merged"
    REVERTED = "reverted"


class Session(ProjectRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="sessions", db_index=False)
    uid = models.CharField("id", max_length=40, default=new_session_id, db_index=True)
    label = models.CharField(max_length=limits.NAME_CHARS)
    # None for one that is known only as the label of some notes.
    member = member_field()
    private = models.BooleanField(default=False)
    client = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    branch = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    is_headless = models.BooleanField(default=False)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField()
    # The `ended_at` up to which an LLM has read it for proposals.
    read_until = models.DateTimeField(null=True)
    # The embedding model, or "words", with which its prompts were read for rules. Empty while it waits for that.
    heard_with = models.CharField(max_length=100, blank=True, db_index=True)
    files_read = models.JSONField(default=list)
    files_changed = models.JSONField(default=list)
    commits = models.JSONField(default=list)
    failing_tests = models.JSONField(default=list)
    # What git knows of its work, since when, and which of the files that it made are gone from the default branch.
    fate = models.CharField(max_length=10, choices=Fate, blank=True)
    fate_at = models.DateTimeField(null=True)
    files_gone = models.JSONField(default=list)
    # The default branch's commit at which that was last judged. Empty once there is more work to judge.
    judged_with = models.CharField(max_length=64, blank=True)
    # A digest for each transcript file as it was imported, so that an unchanged one is not read again.
    transcripts = models.JSONField(default=list)

    class Meta:
        indexes = [
            models.Index(fields=["label", "project"], name="session_by_label"),
            models.Index(fields=["project", "ended_at", "id"], name="session_time"),
            models.Index(fields=["project", "branch", "ended_at"], name="session_branch"),
        ]

    @classmethod
    def reach(cls, caller: "Caller", path: str = "") -> Q:
        return super().reach(caller, path) & open_to(caller.member_id, path)


class Sharing(ProjectRow):
    """A member lets the others read their sessions in this project, or in one of those that were merged into it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sharings")
    member = member_field()
    part = models.TextField(blank=True)  # as `ProjectName.part`


class Proposal(ProjectRow):
    """A note that a conversation seems to call for. It waits for a person, and goes when a turn that it cites does."""

    belongs_to = "turn"

    turn = models.ForeignKey(Context, models.CASCADE, related_name="proposals")
    other_turns = models.JSONField(default=list)
    kind = models.CharField(max_length=10)  # rule, decision or lesson; `standing` is from earlier releases
    text = models.TextField()
    rationale = models.TextField(blank=True)
    # "kept" or "dismissed", once it is settled. The note that keeping it made is named, and shares its fate.
    verdict = models.CharField(max_length=10, blank=True)
    kept_as = models.CharField(max_length=100, blank=True)

    class Meta:
        indexes = [models.Index(fields=["id"], condition=Q(verdict=""), name="proposal_open")]
