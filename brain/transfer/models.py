"""Repositories that were imported, and whose new commits come in by themselves."""

from django.db import models

from wakeiq.models import Member, Project
from wakeiq.reach import ProjectRow


class FollowedRepository(ProjectRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="followed_repositories", db_index=False)
    # Who imported it. What comes in later comes in their name, and only while they may write.
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    path = models.TextField()
    # Stands for the repository in the keys of its files.
    label = models.TextField()
    # The newest commit that has been read.
    head = models.CharField(max_length=64)
    date_order = models.CharField(max_length=3, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "path"], name="repository_followed_once")]
