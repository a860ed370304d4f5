"""The files of a repository's default branch, as hooks last reported them, and the notes that name them."""

from django.db import models
from django.db.models import Q

from contexts.models import Context
from wakeiq.models import Project
from wakeiq.reach import ProjectRow


class DefaultBranch(ProjectRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="default_branches", db_index=False)
    # A project can span several repositories.
    repository = models.TextField()
    # Empty until the first report is complete.
    commit = models.CharField(max_length=64, blank=True)
    committed_at = models.DateTimeField(null=True)
    # The project's revision up to which its notes have been read for the files that they name.
    read_revision = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "repository"], name="default_branch_once")]


class BranchFile(ProjectRow):
    """A file that is there, or was."""

    belongs_to = "branch"

    branch = models.ForeignKey(DefaultBranch, models.CASCADE, related_name="files", db_index=False)
    path = models.TextField()
    name = models.TextField()
    listed_in = models.CharField(max_length=64, blank=True)
    # A sample of the hashes of its lines, and the one that it had until `changed_at`.
    sketch = models.JSONField(default=list)
    earlier_sketch = models.JSONField(default=list)
    changed_at = models.DateTimeField(null=True)
    # From when on a note's author can have known that it is gone: when that was reported, if it had been listed.
    gone_at = models.DateTimeField(null=True)
    moved_to = models.TextField(blank=True)
    removed_in = models.CharField(max_length=64, blank=True)
    removed_at = models.DateTimeField(null=True)
    removal_subject = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["branch", "path"], name="branch_file_once")]
        indexes = [models.Index(fields=["branch", "name"], name="branch_file_name")]


class Anchor(ProjectRow):
    """A path that a note names. It waits with no file until the branch has exactly one that it can mean."""

    belongs_to = "context"

    context = models.ForeignKey(Context, models.CASCADE, related_name="anchors")
    branch = models.ForeignKey(DefaultBranch, models.CASCADE, related_name="anchors", db_index=False)
    named = models.TextField()
    name = models.TextField()
    named_at = models.DateTimeField()
    file = models.ForeignKey(BranchFile, models.SET_NULL, null=True, related_name="anchors")
    # The file's path and sketch when the note was written.
    first_path = models.TextField(blank=True)
    sketch = models.JSONField(default=list)
    # Its file was deleted, and the note needs review for that.
    is_broken = models.BooleanField(default=False)
    unchecked = models.BooleanField(default=True)

    class Meta:
        indexes = [
            models.Index(fields=["branch", "name"], condition=Q(file=None), name="anchor_waiting"),
            models.Index(fields=["branch", "context"], condition=Q(unchecked=True), name="anchor_unchecked"),
        ]
