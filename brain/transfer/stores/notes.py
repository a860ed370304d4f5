"""Store imported notes as contexts: once each, and in step with their source."""

from collections.abc import Iterable

from brain.indexing import follow_up
from brain.reviews import changes
from brain.transfer.folder import Folder
from brain.transfer.items import Note, Options, Report
from brain.transfer.spool import Spool
from brain.transfer.stores import earlier_files, updates
from brain.transfer.stores.earlier_files import EarlierFiles, EarlierNote
from brain.transfer.stores.incoming import Incoming
from contexts import saves
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.models import Project
from wakeiq.projects import erasures
from wakeiq.storage import db

_WAITING_BATCH = 100


class NoteStore:
    """Call `take` for each batch. Notes from a folder all go to one project, and end with `finish_folder`."""

    def __init__(self, caller: Caller, folder: Folder | None, options: Options, report: Report) -> None:
        self.caller, self.folder, self.options, self.report = caller, folder, options, report
        self.found: set[int] = set()  # the contexts of the files that were read
        self.copies: dict[str, str] = {}  # for a note that only repeats another, the other's fingerprint
        self._names_read: set[str] = set()
        self._added_texts: dict[tuple[str, str], str] = {}
        self._has_earlier_files: bool | None = None
        # A file with a new name may be an earlier one, which shows only once all the others are accounted for.
        self._unplaced = Spool[Incoming]()

    def close(self) -> None:
        self._unplaced.close()

    def take(self, project_name: str, notes: list[Note]) -> None:
        project = projects.lookup(self.caller, project_name)
        checked = self._checked(notes)
        stored = self._stored(project, checked) if project else {}
        fresh = []
        for incoming in checked:
            if incoming.note.file:
                self._names_read.add(incoming.note.file.name)
            marks = (incoming.fingerprint, *incoming.fingerprints)
            if earlier := next((stored[mark] for mark in marks if mark in stored), None):
                self._keep_in_step(earlier, incoming)
            elif incoming.note.file and self._may_have_moved(project):
                self._unplaced.append(incoming)
            else:
                fresh.append(incoming)
        self._add(project_name, fresh)

    def finish_folder(self, project_name: str, no_notes: set[str]) -> EarlierFiles | None:
        project = projects.lookup(self.caller, project_name)
        if not project or not self.folder or not self._may_have_moved(project):
            return None
        files = EarlierFiles(project, self.folder, self.found, self._names_read)
        unchanged = {incoming.fingerprint for incoming in self._unplaced if self._place_unchanged(files, incoming)}
        others = (incoming for incoming in self._unplaced if incoming.fingerprint not in unchanged)
        for batch in db.write_batches(others, _WAITING_BATCH):
            fresh = []
            for incoming in batch:
                if earlier := files.moved_and_edited(incoming):
                    self._keep_in_step(earlier, incoming)
                else:
                    fresh.append(incoming)
            self._add(project_name, fresh)
        self._mark_deleted(files.missing(), self.folder)
        for earlier in files.whole_notes_of(no_notes):
            if not earlier.trashed_at and not updates.is_reworded_here(earlier.id):
                self.report.withdrawn += 1
                if not self.options.dry_run:
                    updates.withdraw(self.caller, earlier.id)
        return files

    def _checked(self, notes: list[Note]) -> list[Incoming]:
        checked = []
        for note in notes:
            try:
                checked.append(Incoming.parse(self.caller, note, self.folder))
            except Refused as error:
                self.report.skip(note.place, error)
        return checked

    def _stored(self, project: Project, notes: list[Incoming]) -> dict[str, EarlierNote]:
        contexts = project.contexts.filter(fingerprint__in=_fingerprints(notes))
        return {earlier.fingerprint: earlier for earlier in earlier_files.read_notes(contexts)}

    def _may_have_moved(self, project: Project | None) -> bool:
        if self._has_earlier_files is None:
            self._has_earlier_files = project is not None and earlier_files.from_files(project).exists()
        return self._has_earlier_files

    def _place_unchanged(self, files: EarlierFiles, incoming: Incoming) -> bool:
        if moved := files.moved_unchanged(incoming):
            self._keep_in_step(moved, incoming)
        elif copy := files.copy_of(incoming):
            self.found.add(copy.id)
            self.copies[incoming.fingerprint] = copy.fingerprint
            self._count_unchanged(copy)
        else:
            return False
        return True

    def _keep_in_step(self, earlier: EarlierNote, incoming: Incoming) -> None:
        if incoming.note.file:
            self.found.add(earlier.id)
        has_changed = earlier.import_digest != incoming.import_digest or earlier.file_digest != incoming.file_digest
        is_back = earlier.deleted_at_source is not None
        conflicts = []
        if has_changed or is_back or earlier.fingerprint != incoming.fingerprint:
            conflicts = updates.follow_source(self.caller, earlier.id, incoming, dry_run=self.options.dry_run)
            earlier.fingerprint = incoming.fingerprint
        if conflicts:
            what = " and ".join(conflicts)
            self.report.notice(incoming.note.place, f"its {what} changed here and at the source; the edit here stays")
        if (has_changed or is_back) and "content" not in conflicts:
            self.report.updated += 1
        else:
            self._count_unchanged(earlier)

    def _count_unchanged(self, earlier: EarlierNote) -> None:
        if earlier.trashed_at:
            self.report.deleted_here += 1
        else:
            self.report.known += 1

    def _add(self, project_name: str, notes: list[Incoming]) -> None:
        project = projects.lookup(self.caller, project_name)
        project = project or Project(workspace_id=self.caller.workspace_id, name=project_name)
        drafts: dict[str, saves.Draft] = {}
        for incoming in self._not_erased(project, notes):
            if incoming.fingerprint in drafts or self._repeats_a_file(incoming):
                self.report.known += 1
            else:
                drafts[incoming.fingerprint] = self._draft(incoming)
        if drafts and not self.options.dry_run:
            with db.writing():
                project = projects.find_or_create(self.caller, project_name)[0]
                saves.store(self.caller, project, list(drafts.values()))
                changes.after_saving(project, list(drafts.values()), [()] * len(drafts))
            follow_up()
            self.found.update(
                drafts[one.fingerprint].context.id for one in notes if one.note.file and one.fingerprint in drafts
            )
        self.report.add("context", len(drafts), project.name)

    def _not_erased(self, project: Project, notes: list[Incoming]) -> list[Incoming]:
        if self.options.with_erased or not notes:
            return notes
        keys = erasures.times_in(project, "import", _fingerprints(notes))
        texts = erasures.times_in(project, "file", {one.file_digest for one in notes if one.note.file})
        kept = [one for one in notes if one.fingerprints.isdisjoint(keys) and one.file_digest not in texts]
        self.report.erased += len(notes) - len(kept)
        return kept

    def _repeats_a_file(self, incoming: Incoming) -> bool:
        """As CLAUDE.md does, where it is a copy of AGENTS.md."""
        if not incoming.note.file:
            return False
        first = self._added_texts.setdefault((incoming.file_digest, incoming.import_digest), incoming.fingerprint)
        if first != incoming.fingerprint:
            self.copies[incoming.fingerprint] = first
        return first != incoming.fingerprint

    def _draft(self, incoming: Incoming) -> saves.Draft:
        draft = saves.draft(self.caller, incoming.new)
        for name, value in (incoming.note.usage | incoming.marks).items():
            setattr(draft.context, name, value)
        draft.context.origin = incoming.note.origin
        draft.context.enrichment = ""  # thousands of old notes are not worth as many LLM calls
        return draft

    def _mark_deleted(self, missing: list[EarlierNote], folder: Folder) -> None:
        """A note may be the only record of something, so it stays. Sections of rule files are withdrawn instead."""
        for earlier in missing:
            if folder.covers(earlier.name) and not (
                earlier.rule_file or earlier.deleted_at_source or earlier.trashed_at
            ):
                self.report.deleted_at_source += 1
                self.report.notice(earlier.name, "it was deleted at its source, so its context needs review")
                if not self.options.dry_run:
                    updates.mark_deleted_at_source(self.caller, earlier.id)


def _fingerprints(notes: Iterable[Incoming]) -> set[str]:
    return {mark for incoming in notes for mark in incoming.fingerprints}
