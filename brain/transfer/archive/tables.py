"""What the export holds, table by table, and what it leaves out and why."""

from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Field, Q

from brain import models as brain
from contexts import models as contexts
from playbooks import models as playbooks
from timeline import models as timeline
from wakeiq import models as wakeiq
from wakeiq.accounts.reach import ProjectRow

FORMAT, VERSION = "wakeiq", 1


@dataclass(frozen=True)
class Table:
    name: str
    model: type[ProjectRow]
    # The fields by which an import knows that it has a row already.
    identity: tuple[str, ...]
    # Caches and counters, which the importing side makes anew.
    rebuilt: tuple[str, ...] = ()
    context_lists: tuple[str, ...] = ()
    only: Q = field(default_factory=Q)
    order: tuple = ("id",)

    @cached_property
    def fields(self) -> list[Field]:
        left_out = ("id", "workspace", *self.rebuilt)
        return [one for one in self.model._meta.concrete_fields if one.name not in left_out]


_CONTEXT_CACHES = ("revision", "text_revision", "pending", "embedded_with", "terms")
_ENTITY_CACHES = ("revision", "first_keyword", "last_keyword", "unexamined", "examined_id")

# Each comes after those that it refers to.
TABLES = [
    Table("project", wakeiq.Project, ("name",), ("revision", "epoch", "deleted", "deleted_at")),
    Table("project_name", wakeiq.ProjectName, ("key",), order=("project_id", "key")),
    Table("context", contexts.Context, ("uid",), _CONTEXT_CACHES),
    Table("link", contexts.Link, ("context", "kind", "target"), only=~Q(kind="inferred")),
    Table("version", contexts.Version, ("context", "replaced_at")),
    Table("entity", timeline.Entity, ("project", "key"), _ENTITY_CACHES, only=Q(merged_into=None)),
    Table("entity_alias", timeline.Entity, ("project", "key"), _ENTITY_CACHES, only=~Q(merged_into=None)),
    Table("observation", timeline.Observation, ("entity", "observed_at", "value", "source")),
    Table("bucket", timeline.Bucket, ("entity", "seconds", "start")),
    Table("alert", timeline.Alert, ("entity", "observed_at")),
    Table("playbook", playbooks.Playbook, ("project",)),
    Table("bullet", playbooks.Bullet, ("playbook", "uid"), ("revision", "pending", "meaning_key")),
    Table("revision", playbooks.Revision, ("playbook", "at", "author")),
    Table("suggestion", playbooks.Suggestion, ("bullet", "earlier"), only=Q(dismissed=True)),
    Table("trajectory", playbooks.Trajectory, ("playbook", "uid")),
    Table("premise", brain.Premise, ("context", "text")),
    Table("flag", brain.Flag, ("context", "origin", "episode", "reason")),
    Table("briefing", brain.Briefing, ("project", "at", "caller"), context_lists=("offered", "most_recent")),
    Table("use", brain.Use, ("project", "at", "kind"), context_lists=("used",)),
    Table("learning", brain.Learning, ("project",), ("last_use_id",)),
    Table(
        "pattern",
        brain.Pattern,
        ("project", "type", "given", "expect"),
        context_lists=("examples",),
        only=Q(dismissed=True),
    ),
]
REFERRED_TO = {one.related_model for table in TABLES for one in table.fields if one.is_relation}

# In the first line, beside the format.
SETTINGS = {
    wakeiq.Workspace: ("time_zone", "retention_days"),
    timeline.AlertSettings: ("daily_cap", "quiet_hours_start_local", "quiet_hours_end_local"),
}
# A backup has these too.
NOT_EXPORTED = {
    "made again from the text": (contexts.Passage, playbooks.BulletVector),
    "access, which does not move with the data": (
        wakeiq.Member,
        wakeiq.Token,
        wakeiq.SignInLink,
        wakeiq.Invitation,
        wakeiq.Change,
        wakeiq.UsedForm,
    ),
    "the state of one server": (wakeiq.JobRun, wakeiq.Checkout, wakeiq.Erasure, timeline.Message),
}
