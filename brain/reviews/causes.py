"""What is wrong at a context itself, in words. A new kind of reason is one more source in `current`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from django.db.models import F
from django.db.models.fields.json import KT
from django.utils.text import get_text_list

from brain.reviews.anchor_models import Anchor, BranchFile
from brain.reviews.models import FlagKind, Premise
from contexts.graph import links
from contexts.models import IMPORTS, ActionType, Context, ContextQuerySet, LinkKind, Origin
from wakeiq.api.replies import clip, one_line
from wakeiq.storage import db

_QUOTED_CHARS = 100
_FILES_NAMED = 3
_ELSEWHERE = "It follows from a context in another project that no longer holds."

# What a cause is about, and its episode. Causes with one key are the same news, and a context gets it once.
Key = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Cause:
    kind: str
    origin: Context
    # Goes on from "It", as in "assumes “node < 20”, but…".
    what: str
    since: datetime
    episode: str = ""
    premise: Premise | None = None
    flags_origin: bool = True
    flags_descendants: bool = True

    @property
    def key(self) -> Key:
        return subject(self.premise.entity_id if self.premise else None, self.origin.id), self.episode

    def reason(self, context_id: int, project_id: int) -> str:
        """As the reader of that context is told. A token for another project may learn nothing of this one."""
        if context_id == self.origin.id:
            return f"It {self.what}"
        if project_id != self.origin.project_id:
            return _ELSEWHERE
        if not _is_quotable(self.origin):
            return "It follows from a turn or a personal note that no longer holds."
        return f"It follows from {_quoted(self.origin)}, which {self.what}"


def subject(entity_id: int | None, origin_id: int) -> str:
    return f"entity {entity_id}" if entity_id else f"context {origin_id}"


def current(context_ids: Iterable[int]) -> list[Cause]:
    found: list[Cause] = []
    for batch in db.batches(context_ids):
        broken = list(Premise.objects.filter(context_id__in=batch, status="broken").order_by("id"))
        if broken:
            origins = described([premise.context_id for premise in broken]).current().in_bulk()
            found += [of_premise(one, origins[one.context_id]) for one in broken if one.context_id in origins]
        found += of_replacements(described(batch).kept().exclude(superseded_at=None))
        found += _deleted_at_source(described(batch).current())
        found += _deleted_files(batch)
    return found


def described(context_ids: Collection[int]) -> ContextQuerySet:
    """Contexts with as much of them as a reason's wording needs."""
    found = Context.objects.filter(id__in=context_ids, project__deleted=False)
    found = found.only("uid", "project_id", "summary", "origin", "private", "member_id", "timestamp", "superseded_at")
    return found.annotate(time_zone=F("project__workspace__time_zone"))


def of_premise(premise: Premise, origin: Context) -> Cause:
    since = premise.seen_at or origin.timestamp
    assumes = "seems to rest on" if premise.inferred else "assumes"
    change = f"{premise.entity_key} became {premise.seen} on {_local(since, origin):%Y-%m-%d %H:%M %Z}"
    what = f"{assumes} “{one_line(premise.stated)}”, but {one_line(change)}."
    return Cause(FlagKind.PREMISE, origin, what, since, premise.episode, premise)


def of_replacements(superseded: ContextQuerySet) -> Iterator[Cause]:
    decisions = list(superseded.filter(action_type=ActionType.DECISION))
    if not decisions:
        return
    successor_ids = defaultdict(list)
    for newer, older in links.reachable([one.id for one in decisions], [LinkKind.SUPERSEDES], descendants=True):
        successor_ids[older].append(newer)
    kept: dict[int, Context] = {}
    for batch in db.batches({newer for ids in successor_ids.values() for newer in ids}):
        kept |= described(batch).kept().in_bulk()
    for decision in decisions:
        assert decision.superseded_at
        successor = _first_successor(decision.id, successor_ids, kept)
        what = f"was replaced on {_local(decision.superseded_at, decision):%Y-%m-%d}"
        if successor and successor.project_id != decision.project_id:
            what += " by a context in another project"
        elif successor:
            what += f" by {_quoted(successor)}" if _is_quotable(successor) else " by a turn or a personal note"
        yield Cause(FlagKind.REPLACED, decision, f"{what}.", decision.superseded_at, flags_origin=False)


def _deleted_at_source(contexts: ContextQuerySet) -> Iterator[Cause]:
    """The importer notes the day on which it missed a note's file."""
    missed = contexts.filter(origin__in=IMPORTS, metadata__has_key="deleted_at_source")
    for note in missed.annotate(day=KT("metadata__deleted_at_source"), file=KT("files__0")):
        day, path = note.day, note.file  # type: ignore[attr-defined]
        try:
            since = datetime.combine(date.fromisoformat(str(day)), time(), UTC)
        except ValueError:  # anyone can write metadata
            continue
        file = f"the file {one_line(path)}" if path else "a file"
        what = f"was imported from {file}, which had been deleted by {since:%Y-%m-%d}."
        yield Cause(FlagKind.DELETED_AT_SOURCE, note, what, since, f"deleted {day}", flags_descendants=False)


def _deleted_files(context_ids: list[int]) -> Iterator[Cause]:
    """One for each commit that deleted files which a note names."""
    gone = Anchor.objects.filter(context_id__in=context_ids, is_broken=True, file__gone_at__isnull=False)
    by_commit: dict[tuple[int, str], dict[str, BranchFile]] = defaultdict(dict)
    for anchor in gone.select_related("file").order_by("id"):
        assert anchor.file
        by_commit[anchor.context_id, anchor.file.removed_in][anchor.first_path] = anchor.file
    notes = described({context_id for context_id, _ in by_commit}).current().in_bulk() if by_commit else {}
    for (context_id, commit), files in by_commit.items():
        if note := notes.get(context_id):
            names = [path if path == file.path else f"{path} (later {file.path})" for path, file in files.items()]
            file = next(iter(files.values()))
            assert file.removed_at
            subject = clip(file.removal_subject, _QUOTED_CHARS)
            deletion = f"commit {commit[:10]} (“{subject}”) deleted on {_local(file.removed_at, note):%Y-%m-%d}"
            what = one_line(f"names {listed(names)}, which {deletion}.")
            yield Cause(FlagKind.DELETED_FILE, note, what, file.removed_at, commit, flags_descendants=False)


def listed(names: list[str]) -> str:
    if len(names) > _FILES_NAMED:
        names = [*names[: _FILES_NAMED - 1], f"{len(names) - _FILES_NAMED + 1} more files"]
    return get_text_list(names, "and")


def _first_successor(context_id: int, successor_ids: dict[int, list[int]], kept: dict[int, Context]) -> Context | None:
    """One in the trash replaces nothing, but its own successor still does."""
    nearest = set(successor_ids[context_id])
    while nearest and not nearest & kept.keys():
        nearest = {newer for trashed in nearest for newer in successor_ids[trashed]}
    return min((kept[one] for one in nearest if one in kept), key=lambda one: (one.timestamp, one.id), default=None)


def _is_quotable(context: Context) -> bool:
    """A reason is shown to everyone in the project, and a member's own words are not."""
    return context.origin != Origin.CAPTURED and not context.private and context.member_id is None


def _quoted(context: Context) -> str:
    return f"“{clip(one_line(context.summary), _QUOTED_CHARS)}” ({context.uid})"


def _local(moment: datetime, context: Context) -> datetime:
    return moment.astimezone(ZoneInfo(context.time_zone))  # type: ignore[attr-defined]
