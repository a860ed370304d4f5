"""Who may reach what: workspaces, members, projects and tokens. And the health of jobs."""

import secrets
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from tzlocal import get_localzone_name

from wakeiq import limits
from wakeiq.reach import ProjectRow
from wakeiq.seen import State, Told

if TYPE_CHECKING:
    from wakeiq.accounts.access import Caller


def machine_time_zone() -> str:
    return get_localzone_name() or "UTC"


def new_lasting_ids() -> list[str]:
    """Names change, and a row's id is another after an import or a restore. Erasure and sharing go by these."""
    return [secrets.token_hex(8)]


class Workspace(models.Model):
    name = models.CharField(max_length=limits.NAME_CHARS, unique=True)
    time_zone = models.CharField(max_length=64, default=machine_time_zone)
    retention_days = models.PositiveIntegerField(null=True, blank=True)
    # Before format 3 an erasure was kept as a digest that holds its project's name. These are those names.
    names_in_erasures = models.JSONField(default=list, blank=True)

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    OWNER = "owner"
    EDITOR = "editor"
    VIEWER = "viewer"


class Member(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="member")
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="members")
    role = models.CharField(max_length=10, choices=Role)
    # Their own first, then those that they had in installations whose exports they brought along.
    lasting_ids = models.JSONField(default=new_lasting_ids)

    @property
    def seen(self) -> State:
        return {"their role": Told((self.id, self.role), self.role)}


class FormerMember(models.Model):
    """It has the id that the member had, and stays for good, so that nobody else is given that id."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    name = models.TextField()
    role = models.CharField(max_length=10, choices=Role)
    lasting_ids = models.JSONField(default=new_lasting_ids)
    removed_at = models.DateTimeField(default=timezone.now)

    @property
    def rests_until(self) -> datetime:
        return self.removed_at + Project.REST

    @classmethod
    def resting(cls) -> models.QuerySet["FormerMember"]:
        """Those who can still be brought back, with what they kept private."""
        return cls.objects.filter(removed_at__gt=timezone.now() - Project.REST)


class SignInLink(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Invitation(models.Model):
    by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Change(models.Model):
    """One line of who changed what."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    who = models.TextField()
    action = models.CharField(max_length=60)
    target = models.TextField(blank=True)


class Project(ProjectRow):
    REST = timedelta(days=30)

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="projects")
    name = models.CharField(max_length=limits.NAME_CHARS)
    # Its own first, then those of the projects that were merged into it.
    lasting_ids = models.JSONField(default=new_lasting_ids)
    # False while it holds nothing but private sessions. Its name is then shown only to their members.
    is_listed = models.BooleanField(default=True)
    # Rises with every change, so that each process can bring its indexes up to date.
    revision = models.BigIntegerField(default=0)
    # Rises when rows vanish, which makes those indexes start over.
    epoch = models.BigIntegerField(default=0)
    # A deleted project is out of reach at once.
    deleted = models.BooleanField(default=False)
    # Set while it rests and can be brought back. Cleared when its rows begin to be erased.
    deleted_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def seen(self) -> State:
        news = "deleted anew, after it was brought back" if self.deleted else "another project of the same name"
        return {f"the project {self.name}": Told((self.id, self.deleted_at), news)}

    @property
    def rests_until(self) -> datetime | None:
        return self.deleted_at + self.REST if self.deleted_at else None

    @classmethod
    def reach(cls, caller: "Caller", path: str = "") -> Q:
        within = Q(**{f"{path}workspace_id": caller.workspace_id, f"{path}deleted": False})
        return within & Q(**{f"{path}id": caller.only_project_id}) if caller.only_project_id else within

    @classmethod
    def path_to_project(cls) -> str:
        return ""


class ProjectName(ProjectRow):
    """A name that leads to a project: its current one, or an earlier one kept as an alias."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="names")
    key = models.TextField()
    # The lasting id of the project that it named before any merge. A member shares each part by itself.
    part = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_project_per_name")]


class Checkout(models.Model):
    """A working copy as a member's client once described it, and the project that it was given."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+", db_index=False)
    name = models.TextField()
    has_remote = models.BooleanField()
    first_commit = models.CharField(max_length=64, blank=True)
    clone = models.CharField(max_length=64, blank=True)
    folder = models.CharField(max_length=64)
    # A name rather than a row: it is given before the first save, and still leads there after a rename or a merge.
    project_key = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["member", "folder"], name="checkout_by_folder")]


class Token(models.Model):
    member = models.ForeignKey(Member, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=limits.NAME_CHARS)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    can_destroy = models.BooleanField(default=True, db_default=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def seen(self) -> State:
        return {"the token": Told(self.id, "a new one of the same name")}

    @property
    def can_write(self) -> bool:
        return not self.read_only and self.member.role != Role.VIEWER


class UsedForm(models.Model):
    """The digest of a secret that a form has made, so that sending the form again cannot revive it."""

    digest = models.CharField(max_length=64, unique=True)


class Erasure(models.Model):
    """Says that something was erased, and nothing of what it said, so that no import brings it back."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "digest"], name="erasure_once")]


class JobRun(models.Model):
    """How a scheduled job last went. A machine that slept catches up from here."""

    name = models.CharField(max_length=100, unique=True)
    succeeded_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    @property
    def is_failing(self) -> bool:
        return bool(self.failed_at and (not self.succeeded_at or self.failed_at > self.succeeded_at))
