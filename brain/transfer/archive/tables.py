"""What the export holds, table by table, and what it leaves out and why."""

from dataclasses import dataclass, field
from functools import cached_property

from django.db.models import Field, Q, QuerySet

from brain import models as brain
from brain.hooks.models import HookReport
from contexts import models as contexts
from playbooks import models as playbooks
from timeline import models as timeline
from wakeiq import models as wakeiq
from wakeiq.accounts.access import Caller
from wakeiq.reach import ProjectRow

FORMAT = "wakeiq"
VERSION = 3
# Lines that belong to no project: the digests of what was erased, which come first, and the count, which comes last.
ERASURE = "erasure"
END = "end"
# In place of a member's name: whoever made the export. No name can have parentheses.
EXPORTER = "(exporter)"


@dataclass(frozen=True)
class Table:
    name: str
    model: type[ProjectRow]
    # The fields by which an import knows that it has a row already.
    identity: tuple[str, ...]
    # Caches and counters, which the importing side makes anew.
    rebuilt: tuple[str, ...] = ()
    # Two rows with one identity are two rows, as two like observations are. Elsewhere they are the same row.
    may_repeat: bool = False
    # JSON lists of contexts.
    context_lists: tuple[str, ...] = ()
    # References and lists that a row can do without. It goes with any other that is withheld or left out.
    dispensable: tuple[str, ...] = ()
    # Its rows name a session, and are withheld or left out with it.
    of_a_session: bool = False
    # Jobs make these rows anew, and `only` picks those that someone has settled.
    made_by_jobs: bool = False
    only: Q = field(default_factory=Q)
    order: tuple = ("id",)

    @cached_property
    def fields(self) -> list[Field]:
        left_out = ("id", "workspace", *self.rebuilt)
        return [one for one in self.model._meta.concrete_fields if one.name not in left_out]

    @cached_property
    def references(self) -> list[Field]:
        """To rows of other tables, which an export gives by their number."""
        return [one for one in self.fields if one.is_relation and one not in self.members]

    @cached_property
    def members(self) -> list[Field]:
        """An export gives members by their name."""
        return [one for one in self.fields if one.related_model is wakeiq.Member]

    @cached_property
    def is_personal(self) -> bool:
        """A row that has a member is theirs alone, unless the table says of each whether it is private."""
        return bool(self.members) and not any(one.name == "private" for one in self.fields)

    def of_all_members(self, caller: Caller) -> QuerySet:
        """Wider than the caller's reach: it has what other members keep private."""
        return self.model.objects.filter(wakeiq.Project.reach(caller, self.model.path_to_project()))

    @cached_property
    def identity_columns(self) -> list[str]:
        return [one.attname for one in self.fields if one.name in self.identity]

    def identity_of(self, row: ProjectRow) -> tuple:
        return tuple(getattr(row, column) for column in self.identity_columns)


_CONTEXT_CACHES = ("revision", "text_revision", "pending", "embedded_with", "terms", "caveat")
_ENTITY_CACHES = ("revision", "first_keyword", "last_keyword", "examine_from", "judge_from", "examined_id")

# Each comes after those that it refers to.
TABLES = [
    Table("project", wakeiq.Project, ("name",), ("revision", "epoch", "deleted", "deleted_at")),
    Table("project_name", wakeiq.ProjectName, ("key",), order=("project_id", "key")),
    Table("sharing", brain.Sharing, ("project", "member", "part")),
    Table("session", brain.Session, ("project", "label", "member"), ("heard_with",), may_repeat=True),
    Table("failure", brain.Failure, ("session", "signature", "form")),
    Table("pass", brain.Pass, ("session", "form")),
    Table("edit", brain.Edit, ("session", "at", "path")),
    Table("suite_result", brain.SuiteResult, ("session", "at", "runner")),
    Table("telling", brain.Telling, ("project", "member", "session", "lesson"), of_a_session=True),
    Table("lesson_choice", brain.LessonChoice, ("project", "member", "lesson")),
    Table("context", contexts.Context, ("uid",), _CONTEXT_CACHES),
    Table("link", contexts.Link, ("context", "kind", "target"), only=~Q(kind="inferred")),
    Table("later_note", contexts.LaterNote, ("earlier", "later"), made_by_jobs=True, only=~Q(verdict="")),
    Table("version", contexts.Version, ("context", "replaced_at"), may_repeat=True),
    Table(
        "proposal",
        brain.Proposal,
        ("turn", "kind", "text"),
        may_repeat=True,
        context_lists=("other_turns",),
        only=~Q(kind="rule"),
    ),
    Table(
        "task",
        brain.Task,
        ("uid",),
        ("claiming_token",),
        context_lists=("result_ids",),
        dispensable=("source_context", "result_ids"),
    ),
    Table("entity", timeline.Entity, ("project", "key"), _ENTITY_CACHES, only=Q(merged_into=None)),
    Table("entity_alias", timeline.Entity, ("project", "key"), _ENTITY_CACHES, only=~Q(merged_into=None)),
    Table("observation", timeline.Observation, ("entity", "observed_at", "value", "source"), may_repeat=True),
    Table("bucket", timeline.Bucket, ("entity", "seconds", "start"), order=("entity_id", "seconds", "start")),
    Table("alert", timeline.Alert, ("entity", "observed_at"), may_repeat=True),
    Table("playbook", playbooks.Playbook, ("project",)),
    Table("bullet", playbooks.Bullet, ("playbook", "uid"), ("revision", "pending", "meaning_key")),
    Table(
        "revision", playbooks.Revision, ("playbook", "at", "author"), may_repeat=True, order=("playbook_id", "number")
    ),
    Table("suggestion", playbooks.Suggestion, ("bullet", "earlier"), made_by_jobs=True, only=Q(dismissed=True)),
    Table("trajectory", playbooks.Trajectory, ("playbook", "uid")),
    Table("premise", brain.Premise, ("context", "text"), may_repeat=True),
    Table("flag", brain.Flag, ("context", "origin", "episode", "reason"), may_repeat=True),
    Table(
        "briefing",
        brain.Briefing,
        ("project", "at", "caller"),
        may_repeat=True,
        context_lists=("offered", "most_recent"),
        of_a_session=True,
    ),
    Table(
        "use",
        brain.Use,
        ("project", "at", "kind"),
        may_repeat=True,
        context_lists=("used",),
        of_a_session=True,
    ),
    Table("learning", brain.Learning, ("project",), ("last_use_id",)),
    Table(
        "pattern",
        brain.Pattern,
        ("project", "type", "given", "expect"),
        context_lists=("examples",),
        made_by_jobs=True,
        only=Q(dismissed=True),
    ),
]
BY_NAME = {table.name: table for table in TABLES}
REFERRED_TO = {one.related_model for table in TABLES for one in table.references}

# In the first line, beside the format.
SETTINGS = {
    wakeiq.Workspace: ("time_zone", "retention_days"),
    timeline.AlertSettings: ("daily_cap", "quiet_hours_start_local", "quiet_hours_end_local"),
}
# A backup has these too.
NOT_EXPORTED = {
    "made again from the text": (contexts.Passage, playbooks.BulletVector, brain.Remark, brain.Rule),
    "reported again by the next session in the repository": (brain.DefaultBranch, brain.BranchFile, brain.Anchor),
    "the means to undo a review, whose outcome is exported": (brain.Settlement,),
    "access, which does not move with the data": (
        wakeiq.Member,
        wakeiq.FormerMember,
        wakeiq.Token,
        wakeiq.SignInLink,
        wakeiq.Invitation,
        wakeiq.Change,
        wakeiq.UsedForm,
    ),
    "the state of one server": (
        wakeiq.JobRun,
        wakeiq.Checkout,
        HookReport,
        brain.HookTally,
        brain.FollowedRepository,
        timeline.Message,
    ),
}
