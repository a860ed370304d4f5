"""What a source yields, and what an import reports."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, Literal

from contexts.models import Origin
from playbooks.formats import Entry
from wakeiq.api.replies import counted

_PROJECTS_NAMED = 5


@dataclass(frozen=True, slots=True)
class File:
    """The file that a note comes from."""

    name: str  # within the source's folder
    text: str  # all that the note says there, by which it is known again once it has moved
    is_dated: bool = False  # whether the file itself gives the note's date


@dataclass(slots=True)
class Note:
    place: str  # where in the source, for messages
    key: str  # the same in every import of this source
    fields: dict[str, Any]  # as save_context takes them
    project: str = ""
    usage: dict[str, Any] = field(default_factory=dict)
    file: File | None = None
    origin: Origin = Origin.IMPORTED


@dataclass(frozen=True, slots=True)
class Relation:
    """A link between two notes, by their keys. Either note may come later in the source."""

    place: str
    kind: str
    from_key: str
    to_key: str
    project: str = ""


@dataclass(slots=True)
class Reading:
    place: str
    fields: dict[str, Any]  # as add_observation takes them
    project: str = ""


@dataclass(slots=True)
class Bullets:
    place: str
    entries: Iterable[Entry]


@dataclass(frozen=True, slots=True)
class Rule:
    line: int
    section: str
    content: str
    bare: str  # the list item without the line that leads into it, as its bullet may have been imported


@dataclass(slots=True)
class RuleFile:
    """Follows the notes of a rule file's sections."""

    name: str
    written_at: datetime
    rules: list[Rule]


@dataclass(slots=True)
class NoNote:
    """A file that is split into several notes, or is a tool's own. If it was once taken whole, that is withdrawn."""

    name: str


@dataclass(slots=True)
class Skipped:
    place: str
    why: str


@dataclass(slots=True)
class Notice:
    """Something that was taken, or rightly left, but that the person should know about."""

    place: str
    what: str


Item = Note | Relation | Reading | Bullets | RuleFile | NoNote | Skipped | Notice


@dataclass(frozen=True)
class Options:
    zone: tzinfo
    project: str = ""
    dry_run: bool = False
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    with_erased: bool = False
    no_errors: bool = False  # leaves out the failed commands of transcripts
    # At the server's command line, where an export's rows may be imported for other members.
    by_operator: bool = False


@dataclass
class Report:
    """Rows that were not taken go to `on_skip` at once, since there may be millions."""

    on_skip: Callable[[str], object]
    on_notice: Callable[[str], object] = lambda what: None
    on_progress: Callable[[int], object] = lambda count: None
    source: str = ""
    added: Counter[str] = field(default_factory=Counter)
    projects: set[str] = field(default_factory=set)
    learned_in: set[str] = field(default_factory=set)  # the projects whose sessions were read for lessons
    updated: int = 0
    withdrawn: int = 0
    deleted_at_source: int = 0
    known: int = 0
    deleted_here: int = 0
    erased: int = 0
    skipped: int = 0

    def add(self, noun: str, count: int, project: str) -> None:
        if count:
            self.added[noun] += count
            self.projects.add(project)

    def skip(self, place: str, why: object) -> None:
        self.skipped += 1
        self.on_skip(f"{place}: {why}")

    def notice(self, place: str, what: str) -> None:
        self.on_notice(f"{place}: {what}")

    @property
    def has_failed(self) -> bool:
        """Whether every row was refused."""
        taken = self.added.total() + self.updated + self.known + self.deleted_here + self.erased
        return self.skipped > 0 and not taken

    def summary(self, dry_run: bool, erased_option: str = "--with-erased") -> str:
        added = ", ".join(counted(count, noun) for noun, count in sorted(self.added.items(), key=_rank) if count)
        others = {
            "updated": self.updated,
            "withdrawn": self.withdrawn,
            "marked as deleted at the source": self.deleted_at_source,
            "there already": self.known,
            "left out as deleted here": self.deleted_here,
            f"left out as erased here ({erased_option} takes them)": self.erased,
            "not taken": self.skipped,
        }
        rest = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
        return f"{self.source}: {'would add' if dry_run else 'added'} {added or 'nothing'}{self._where()}{rest}."

    def _where(self) -> str:
        names = ", ".join(f"`{name}`" for name in sorted(self.projects)[:_PROJECTS_NAMED])
        if len(self.projects) > _PROJECTS_NAMED:
            names += " and more"
        return f" to {names}" if names else ""


def _rank(entry: tuple[str, int]) -> int:
    order = ("context", "link", "observation", "bullet")
    return order.index(entry[0]) if entry[0] in order else -1
