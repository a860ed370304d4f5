"""Store what a source yields, in batches, and once each however often it is imported."""

from collections import defaultdict
from contextlib import closing
from itertools import groupby

from brain.transfer.items import (
    Bullets,
    Item,
    NoNote,
    Note,
    Notice,
    Options,
    Reading,
    Relation,
    Report,
    RuleFile,
    Skipped,
)
from brain.transfer.sources import Source
from brain.transfer.spool import Spool
from brain.transfer.stores.links import LinkStore
from brain.transfer.stores.notes import NoteStore
from brain.transfer.stores.readings import ReadingStore
from brain.transfer.stores.rules import RuleStore
from playbooks import imports as playbook_imports
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.projects.operations import InProject
from wakeiq.storage import db

_BATCH = 500
# A file may hold a mebibyte.
_BATCH_OF_FILES = 100
_BATCH_OF_LINKS = 100


def store(caller: Caller, source: Source, project: str, options: Options, report: Report) -> None:
    """`project` is for the rows that name none."""
    report.source = source.name
    with closing(_Import(caller, source, project, options, report)) as running:
        for batch in db.write_batches(source.items(), _BATCH_OF_FILES if source.folder else _BATCH):
            running.take(batch)
            report.on_progress(len(batch))
        running.finish()


class _Import:
    def __init__(self, caller: Caller, source: Source, project: str, options: Options, report: Report) -> None:
        self.caller, self.folder, self.options, self.report = caller, source.folder, options, report
        self.project = _checked(project)
        self.notes = NoteStore(caller, source.folder, options, report)
        self.readings = ReadingStore(caller, options, report)
        self.relations = Spool[Relation]()
        self.rule_files: list[RuleFile] = []
        self.no_notes: set[str] = set()

    def close(self) -> None:
        self.notes.close()
        self.relations.close()

    def take(self, batch: list[Item]) -> None:
        notes, readings = defaultdict(list), defaultdict(list)
        for item in batch:
            match item:
                case Skipped():
                    self.report.skip(item.place, item.why)
                case Notice():
                    self.report.notice(item.place, item.what)
                case Note():
                    notes[self._project_of(item)].append(item)
                case Reading():
                    readings[self._project_of(item)].append(item)
                case Relation():
                    self.relations.append(item)
                case RuleFile():
                    self.rule_files.append(item)
                case NoNote():
                    self.no_notes.add(item.name)
                case Bullets():
                    self._take_bullets(item)
        for project, own_notes in notes.items():
            if self._is_usable(project, own_notes):
                self.notes.take(_checked(project), own_notes)
        for project, own_readings in readings.items():
            if self._is_usable(project, own_readings):
                self.readings.take(_checked(project), own_readings)

    def finish(self) -> None:
        if self.folder:
            earlier = self.notes.finish_folder(self.project, self.no_notes)
            rules = RuleStore(self.caller, self.project, self.folder, self.options, self.report)
            rules.take(self.rule_files, earlier, self.notes.found)
        if not self.options.dry_run:
            links = LinkStore(self.caller, self.notes, self.report)
            for batch in db.write_batches(self.relations, _BATCH_OF_LINKS):
                for project, own in groupby(batch, self._project_of):
                    links.take(project, list(own))
            links.drop_unstated()

    def _project_of(self, item: Note | Reading | Relation) -> str:
        return self.project if self.options.project else item.project or self.project

    def _is_usable(self, project: str, rows: list[Note] | list[Reading]) -> bool:
        try:
            _checked(project)
        except Refused as error:
            for row in rows:
                self.report.skip(row.place, error)
            return False
        return True

    def _take_bullets(self, item: Bullets) -> None:
        taken = playbook_imports.take(
            self.caller, self.project, item.entries, dry_run=self.options.dry_run, with_erased=self.options.with_erased
        )
        self.report.add("bullet", taken.added, self.project)
        self.report.known += taken.known
        self.report.updated += taken.updated
        self.report.deleted_here += taken.deleted_here
        for why in taken.skipped:
            self.report.skip(item.place, why)


def _checked(project: str) -> str:
    return InProject.parse({"project": project}).project
