"""What a source yields, and what an import reports."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import Any, Literal

from playbooks.formats import Entry
from wakeiq.api.replies import counted


@dataclass(frozen=True, slots=True)
class File:
    """Where a note stands on disk."""

    root: Path  # which the note's `files` are relative to
    text: str  # all that it says, by which it is known again once it has moved
    rule_file: str = ""  # the key of the rule file that the note is a section of


@dataclass(slots=True)
class Note:
    place: str  # where in the source, for messages
    key: str  # the same in every import of this source
    fields: dict[str, Any]  # as save_context takes them
    project: str = ""
    # Kind, this note's or another's key as the one that follows, and the key of what it follows.
    links: list[tuple[str, str, str]] = field(default_factory=list)
    usage: dict[str, Any] = field(default_factory=dict)
    file: File | None = None


@dataclass(slots=True)
class Reading:
    place: str
    fields: dict[str, Any]  # as add_observation takes them
    project: str = ""


@dataclass(slots=True)
class Bullets:
    place: str
    entries: Iterable[Entry]
    rule_file: str = ""  # its key, if these end one. Rules that it has dropped since an earlier import are withdrawn.


@dataclass(slots=True)
class Skipped:
    place: str
    why: str


@dataclass(slots=True)
class Notice:
    """Something that was taken, or rightly left, but that the person should know about."""

    place: str
    what: str


Item = Note | Reading | Bullets | Skipped | Notice


@dataclass(frozen=True)
class Options:
    zone: tzinfo
    project: str = ""
    dry_run: bool = False
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    with_erased: bool = False
    upload_label: str = ""  # stands for the folder, which is another at each upload


@dataclass
class Report:
    """Rows that were not taken go to `on_skip` at once, since there may be millions."""

    on_skip: Callable[[str], object]
    on_notice: Callable[[str], object] = lambda what: None
    on_progress: Callable[[int], object] = lambda count: None
    source: str = ""
    added: Counter[str] = field(default_factory=Counter)
    projects: set[str] = field(default_factory=set)
    updated: int = 0
    withdrawn: int = 0
    known: int = 0
    erased: int = 0
    skipped: int = 0

    def skip(self, place: str, why: object) -> None:
        self.skipped += 1
        self.on_skip(f"{place}: {why}")

    def summary(self, dry_run: bool) -> str:
        nouns = [noun for noun in ("context", "link", "observation", "bullet") if self.added[noun]]
        added = ", ".join(counted(self.added[noun], noun) for noun in nouns) or "nothing"
        names = sorted(self.projects)
        where = f" to {', '.join(f'`{name}`' for name in names[:5])}{' and more' * (len(names) > 5)}" if names else ""
        others = {
            "updated": self.updated,
            "withdrawn": self.withdrawn,
            "there already": self.known,
            "left out as erased here (--with-erased takes them)": self.erased,
            "not taken": self.skipped,
        }
        rest = "".join(f"; {count:,} {what}" for what, count in others.items() if count)
        return f"{self.source}: {'would add' if dry_run else 'added'} {added}{where}{rest}."
