"""Contexts, and what hangs on them: links, earlier versions and passage vectors."""

import base64
import secrets
from typing import TYPE_CHECKING, Any, ClassVar, Self

from django.db import models
from django.db.models import F, Q
from django.dispatch import Signal
from django.utils import timezone

from wakeiq import limits
from wakeiq.models import Member, Project, Role
from wakeiq.reach import ProjectRow, ProjectRows

if TYPE_CHECKING:
    from wakeiq.accounts.access import Caller

# For apps above this one, inside the transaction and with `context_ids`: before contexts are erased, and after
# links or what is current changed around them.
erasing = Signal()
graph_changed = Signal()


def member_field() -> Any:
    """A row outlasts its member until a job erases it. It must never fall to nobody, which would open it to all."""
    return models.ForeignKey(
        Member, models.DO_NOTHING, null=True, blank=True, related_name="+", db_constraint=False, db_index=False
    )


def open_to(member_id: int, path: str = "") -> Q:
    """For a model with `member` and `private`."""
    return Q(**{f"{path}private": False}) | Q(**{f"{path}member_id": member_id})


def new_uid() -> str:
    return f"ctx_{base64.b32encode(secrets.token_bytes(10)).decode().lower()[:12]}"


class ActionType(models.TextChoices):
    CONVERSATION = "conversation"
    DECISION = "decision"
    FILE_EDIT = "file_edit"
    TOOL_USE = "tool_use"
    RESEARCH = "research"


class Origin(models.TextChoices):
    """How a context came here. Only WakeIQ sets this, so rules go by it. `source` is a label that anyone may give."""

    SAVED = "saved"
    CAPTURED = "captured"
    COMMIT = "commit"
    CHANGELOG = "changelog"  # one release of it
    RULES = "rules"  # one section of a rule file
    DOCUMENT = "document"  # a whole Markdown file: a note or a decision record
    IMPORTED = "imported"  # from another tool's memories, or a person's own records


IMPORTS = (Origin.COMMIT, Origin.CHANGELOG, Origin.RULES, Origin.DOCUMENT, Origin.IMPORTED)


class Enrichment(models.TextChoices):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"


class Cue(models.TextChoices):
    """What a transcript shows about a turn, beside its words."""

    REJECTION = "rejection"  # it follows a call or a plan that they rejected
    INTERRUPTION = "interruption"
    PASTED = "pasted"
    SUMMARY = "summary"  # its agent wrote it when it compacted its context


class ContextQuerySet(ProjectRows["Context"]):
    def erasable_by(self, caller: "Caller") -> Self:
        """What comes from a conversation is its member's to trash or erase, or an owner's."""
        if caller.role == Role.OWNER:
            return self.within(caller)
        return self.within(caller).filter(Q(member=None) | Q(member=caller.member_id))

    def kept(self) -> Self:
        """Not in the trash."""
        return self.filter(trashed_at=None)

    def current(self) -> Self:
        """What holds now: neither in the trash nor superseded."""
        return self.kept().filter(superseded_at=None)

    def notes(self) -> Self:
        """What was saved or imported, rather than captured from a conversation."""
        return self.exclude(origin=Origin.CAPTURED.value)

    def turns(self) -> Self:
        return self.filter(origin=Origin.CAPTURED.value)

    def in_session(self, project_id: int, label: str) -> Self:
        return self.exclude(session="").filter(project_id=project_id, session=label)  # as its index is defined

    def listed(self) -> Self:
        """What a plain list shows: current notes that pruning has not set aside."""
        return self.current().notes().filter(pruned_at=None)

    def needing_review(self) -> Self:
        return self.current().exclude(review_reason="")


class Context(ProjectRow):
    project = models.ForeignKey(Project, models.CASCADE, related_name="contexts", db_index=False)
    uid = models.CharField("id", max_length=64, default=new_uid)
    timestamp = models.DateTimeField()
    created_at = models.DateTimeField(default=timezone.now)
    saved_by = models.CharField(max_length=limits.NAME_CHARS)
    source = models.CharField(max_length=limits.NAME_CHARS)
    session = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    author_type = models.CharField(max_length=20, blank=True)
    action_type = models.CharField(max_length=20, choices=ActionType)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.SAVED)
    # Whose turn or personal note it is. While it is private, nobody else reaches it.
    member = member_field()
    private = models.BooleanField(default=False)
    # For a turn: a digest of its client's id for it, what it answered or was, and whether a rewind took it back.
    turn_key = models.CharField(max_length=32, blank=True)
    cue = models.CharField(max_length=12, choices=Cue, blank=True)
    rewound = models.BooleanField(default=False)
    # A personal note that stands in all of the member's projects.
    everywhere = models.BooleanField(default=False)
    cross_project = models.BooleanField(default=False)

    pinned = models.BooleanField(default=False)
    superseded_at = models.DateTimeField(null=True, blank=True)
    pruned_at = models.DateTimeField(null=True, blank=True)
    trashed_at = models.DateTimeField(null=True, blank=True)
    # When a person or an agent last changed it here. An import never undoes that.
    edited_at = models.DateTimeField(null=True, blank=True)
    last_accessed_at = models.DateTimeField(null=True, blank=True)
    access_count = models.PositiveIntegerField(default=0)
    review_reason = models.TextField(blank=True)
    # What a reader should know that needs no review, such as that a file it names has moved.
    caveat = models.TextField(blank=True)

    # The project's revision at the last change of any kind, and at the last change of the text.
    revision = models.BigIntegerField(default=0)
    text_revision = models.BigIntegerField(default=0)
    # Awaits vectors or inferred links.
    pending = models.BooleanField(default=True)
    embedded_with = models.CharField(max_length=100, blank=True)
    # Empty unless an LLM is configured.
    enrichment = models.CharField(max_length=200, choices=Enrichment, blank=True)
    enrichment_error = models.CharField(max_length=200, blank=True)
    # Recognises a repeated call or a repeated import.
    fingerprint = models.CharField(max_length=32, blank=True)
    # Of its text as it arrived. That tells a changed source from an edit made here, and finds a turn again.
    import_digest = models.CharField(max_length=32, blank=True)
    # Of all that its file said, by which the file is known again once it has moved.
    file_digest = models.CharField(max_length=32, blank=True)
    # Which of summary, tags and action_type came from the text rather than the caller.
    derived = models.JSONField(default=list)

    # Large values come last: SQLite reads a row from its start.
    summary = models.TextField()
    rationale = models.TextField(blank=True)
    tags = models.JSONField(default=list, blank=True)
    files = models.JSONField(default=list, blank=True)
    terms = models.BinaryField()
    metadata = models.JSONField(default=dict, blank=True)
    content = models.TextField()

    objects: ClassVar = ContextQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["uid", "project"], name="context_uid")]
        indexes = [
            models.Index(fields=["project", "revision"], name="context_changes"),
            models.Index(fields=["project", "timestamp", "id"], name="context_time"),
            models.Index(fields=["project", "timestamp", "id"], condition=~Q(origin="captured"), name="context_notes"),
            models.Index(fields=["session", "project", "id"], condition=~Q(session=""), name="context_session"),
            models.Index(fields=["member"], condition=Q(everywhere=True), name="context_everywhere"),
            models.Index(fields=["fingerprint", "project"], name="context_fingerprint"),
            models.Index(fields=["project", "id"], condition=Q(pending=True), name="context_unlinked"),
            models.Index(
                fields=["project", "origin", "timestamp"], condition=Q(embedded_with=""), name="context_unembedded"
            ),
            models.Index(fields=["id"], condition=Q(enrichment="pending"), name="context_enrichment"),
            models.Index(fields=["project"], condition=~Q(review_reason=""), name="context_review"),
        ]

    def __str__(self) -> str:
        return self.summary

    @classmethod
    def reach(cls, caller: "Caller", path: str = "") -> Q:
        return super().reach(caller, path) & open_to(caller.member_id, path)


class LinkKind(models.TextChoices):
    CAUSED_BY = "caused_by"
    DEPENDS_ON = "depends_on"
    SUPERSEDES = "supersedes"
    # Its text links to the target. That flags and protects nothing, and may go round in a circle.
    MENTIONS = "mentions"
    INFERRED = "inferred"
    DISMISSED = "dismissed"


CAUSAL = (LinkKind.CAUSED_BY, LinkKind.DEPENDS_ON)
STATED = (*CAUSAL, LinkKind.SUPERSEDES)


class Link(ProjectRow):
    """From a context to one that it follows from or replaces."""

    belongs_to = "context"

    context = models.ForeignKey(Context, models.CASCADE, related_name="links", db_index=False)
    target = models.ForeignKey(Context, models.CASCADE, related_name="backlinks", db_index=False)
    kind = models.CharField(max_length=12, choices=LinkKind)
    score = models.FloatField(default=1)
    reason = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["context", "kind", "target"], name="link_once"),
            models.CheckConstraint(condition=~Q(context=F("target")), name="link_not_to_itself"),
        ]
        indexes = [
            models.Index(fields=["target", "kind", "context"], name="link_backwards"),
            models.Index(fields=["context", "kind"], condition=~Q(kind="inferred"), name="link_not_inferred"),
        ]

    @classmethod
    def reach(cls, caller: "Caller", path: str = "") -> Q:
        return super().reach(caller, path) & Context.reach(caller, f"{path}target__")


class Verdict(models.TextChoices):
    REPLACES = "replaces"
    EARLIER_HOLDS = "earlier_holds"
    BOTH_HOLD = "both_hold"
    UNRELATED = "unrelated"


class LaterNote(ProjectRow):
    """Two contexts that seem to be on one subject. The reader judges: a pair hides and supersedes nothing."""

    belongs_to = "earlier"

    earlier = models.ForeignKey(Context, models.CASCADE, related_name="later_notes", db_index=False)
    later = models.ForeignKey(Context, models.CASCADE, related_name="earlier_notes")
    likeness = models.FloatField()
    # Why the two look like a contradiction, if they do. Such a pair awaits a verdict in the review queue.
    conflict = models.CharField(max_length=100, blank=True)
    verdict = models.CharField(max_length=20, choices=Verdict, blank=True)
    settled_by = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    settled_at = models.DateTimeField(null=True)
    seen_by_llm = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["earlier", "later"], name="later_note_once")]
        indexes = [models.Index(fields=["id"], condition=Q(verdict="") & ~Q(conflict=""), name="later_note_open")]

    @classmethod
    def reach(cls, caller: "Caller", path: str = "") -> Q:
        return super().reach(caller, path) & Context.reach(caller, f"{path}later__")


class Version(ProjectRow):
    """What a context said until an edit replaced it."""

    belongs_to = "context"

    context = models.ForeignKey(Context, models.CASCADE, related_name="versions")
    replaced_at = models.DateTimeField()
    replaced_by = models.CharField(max_length=limits.NAME_CHARS)
    summary = models.TextField()
    rationale = models.TextField(blank=True)
    tags = models.JSONField(default=list, blank=True)
    content = models.TextField()


class Passage(ProjectRow):
    """The vectors of one passage, from the model in its context's `embedded_with`. They can be rebuilt."""

    belongs_to = "context"

    context = models.ForeignKey(Context, models.CASCADE, related_name="passages")
    position = models.PositiveIntegerField()
    vector = models.BinaryField()
    word_bits = models.BinaryField()
