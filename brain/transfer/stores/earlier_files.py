"""What earlier imports took from files, and which of it a file with a new name may be."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath

from django.db.models import QuerySet
from django.db.models.fields.json import KT

from brain.transfer.folder import Folder
from brain.transfer.stores.incoming import Incoming, fingerprint_of
from brain.transfer.stores.likeness import LikenessIndex, likeness, word_pairs
from brain.transfer.stores.updates import DELETED_AT_SOURCE
from contexts.models import Context, Origin
from wakeiq.models import Project
from wakeiq.storage import db

_FROM_FILES = (Origin.DOCUMENT, Origin.RULES, Origin.CHANGELOG)
_ALIKE = 0.5  # the share that a renamed file must keep, as in git
_ALIKE_WITH_ONE_NAME = 0.3  # less, if it has kept its name in another folder


@dataclass(slots=True)
class EarlierNote:
    id: int
    files: list[str]
    origin: str
    timestamp: datetime
    fingerprint: str
    file_digest: str
    import_digest: str
    trashed_at: datetime | None
    rule_file: str | None
    deleted_at_source: str | None

    @property
    def name(self) -> str:
        return self.files[0] if self.files else ""


def read_notes(contexts: QuerySet[Context]) -> list[EarlierNote]:
    columns = ("id", "files", "origin", "timestamp", "fingerprint", "file_digest", "import_digest", "trashed_at")
    in_metadata = (KT("metadata__rule_file"), KT(f"metadata__{DELETED_AT_SOURCE}"))
    return [EarlierNote(*row) for row in contexts.values_list(*columns, *in_metadata)]


def from_files(project: Project) -> QuerySet[Context]:
    return project.contexts.filter(origin__in=_FROM_FILES).exclude(fingerprint="")


class EarlierFiles:
    """`found` has the ids of the contexts that this import has come across, and grows as it goes on."""

    def __init__(self, project: Project, folder: Folder, found: set[int], names_read: set[str]) -> None:
        self.notes = read_notes(from_files(project).order_by("id"))
        self._folder, self._found, self._names_read = folder, found, names_read
        self._folder_has_moved = False
        self._by_text: dict[str, list[EarlierNote]] = defaultdict(list)
        for earlier in self.notes:
            self._by_text[earlier.file_digest].append(earlier)

    def is_ours(self, earlier: EarlierNote) -> bool:
        """Whether it came from this folder."""
        return fingerprint_of(self._folder.key_of(earlier.name)) in (earlier.fingerprint, earlier.rule_file)

    def missing(self) -> list[EarlierNote]:
        """Those whose file is no longer in this folder."""
        unfound = (earlier for earlier in self.notes if earlier.id not in self._found)
        return [earlier for earlier in unfound if self.is_ours(earlier) and self._folder.has_lost(earlier.name)]

    def whole_notes_of(self, names: set[str]) -> list[EarlierNote]:
        return [one for one in self.notes if one.name in names and one.origin == Origin.DOCUMENT and self.is_ours(one)]

    def moved_unchanged(self, incoming: Incoming) -> EarlierNote | None:
        unfound = [one for one in self._by_text.get(incoming.file_digest, []) if one.id not in self._found]
        for earlier in sorted(unfound, key=lambda one: one.files != incoming.new.files):
            was_read = earlier.name in self._names_read
            if self.is_ours(earlier) and was_read:
                return earlier
            if self._folder.follows_moves and (was_read or self._folder.has_lost(earlier.name)):
                self._folder_has_moved |= was_read and earlier.origin == Origin.DOCUMENT
                return earlier
        return None

    def copy_of(self, incoming: Incoming) -> EarlierNote | None:
        """One that says the very same, from a file that is still there."""
        for earlier in self._by_text.get(incoming.file_digest, []):
            if earlier.import_digest == incoming.import_digest or earlier.files == incoming.new.files:
                return earlier
        return None

    def moved_and_edited(self, incoming: Incoming) -> EarlierNote | None:
        """Call once every file that has moved unchanged is found."""
        file = incoming.note.file
        if not file or incoming.note.origin != Origin.DOCUMENT or not self._left:
            return None
        pairs = word_pairs(incoming.new.content)
        best, best_margin = None, 0.0
        candidates = Context.objects.filter(id__in=set(self._index.candidates(pairs)) - self._found)
        for context_id, content in candidates.values_list("id", "content"):
            earlier = self._left[context_id]
            has_one_name = PurePosixPath(earlier.name).name == PurePosixPath(file.name).name
            # Two days' notes from one template are alike, and yet two notes.
            if file.is_dated and earlier.timestamp != incoming.new.timestamp and not has_one_name:
                continue
            margin = likeness(pairs, word_pairs(content)) - (_ALIKE_WITH_ONE_NAME if has_one_name else _ALIKE)
            if margin >= best_margin:
                best, best_margin = earlier, margin
        return best

    @cached_property
    def _left(self) -> dict[int, EarlierNote]:
        left = self.missing()
        if self._folder_has_moved:  # so that none of its notes has kept its key
            left += [one for one in self.notes if one.name in self._names_read and one.id not in self._found]
        return {earlier.id: earlier for earlier in left if earlier.origin == Origin.DOCUMENT}

    @cached_property
    def _index(self) -> LikenessIndex:
        index = LikenessIndex()
        for batch in db.batches(self._left, 50):
            for context_id, content in Context.objects.filter(id__in=batch).values_list("id", "content"):
                index.add(context_id, word_pairs(content))
        return index
