"""Load an export. A row that the workspace has already is left as it is, so loading again is safe."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from brain.transfer.archive import completion
from brain.transfer.archive.erased import ErasedHere
from brain.transfer.archive.local_changes import LocalChanges
from brain.transfer.archive.reader import Export, Record
from brain.transfer.archive.reader import is_export as is_export
from brain.transfer.archive.tables import BY_NAME, ERASURE, REFERRED_TO, TABLES, Table
from brain.transfer.items import Options, Report
from contexts.models import Context
from playbooks import erasing as bullet_erasing
from playbooks.models import Bullet
from timeline.models import Entity
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.models import Erasure, Project
from wakeiq.storage import db, erasures

_REPORTED = ("context", "observation", "bullet")
_BATCH = 300
# In place of an id: a row that a dry run did not store, and one that stays out because it was erased here.
_NOT_STORED, _LEFT_OUT = 0, -1


def load(caller: Caller, path: Path, options: Options, report: Report) -> None:
    export = Export(path)
    if options.project and export.project_count > 1:
        raise Refused(
            f"{path.name} holds {export.project_count} projects, so --project cannot apply. Merge them afterwards."
        )
    report.source = "WakeIQ export"
    _Loader(caller, export, options, report).run()


class _Loader:
    def __init__(self, caller: Caller, export: Export, options: Options, report: Report) -> None:
        self.caller, self.export, self.options, self.report = caller, export, options, report
        self._changes = LocalChanges(caller, report, copying=bool(options.project))
        self._erased = ErasedHere(caller, export)
        # By a row's number in the export: its id here. Eight bytes a row.
        self._ids: dict[Any, array] = {model: array("q", [0]) for model in REFERRED_TO}
        self._shared_entity_ids: set[int] = set()
        self._last_id_before = {table.model: completion.last_id(table.model) for table in TABLES}
        # Another workspace's settings and erasures must never start to erase what was here before.
        self._takes_over = caller.can_manage and not options.dry_run and not caller.projects().exists()

    def run(self) -> None:
        if self._takes_over:
            completion.adopt_settings(self.caller, self.export.settings)
        for name, entries in groupby(self.export.records(), itemgetter(0)):
            for batch in db.write_batches(map(itemgetter(1), entries), _BATCH):
                with db.writing():
                    projects.lock_workspace(self.caller.workspace_id)
                    self._take(name, batch)
                self.report.on_progress(len(batch))
        if self._changes.differing:
            rows = counted(self._changes.differing, "context or bullet", "contexts or bullets")
            self.report.on_notice(f"{self.export.path.name}: left {rows} as they are here, not as in the file")
        if not self.options.dry_run:
            self._finish(projects.by_ids(set(self._ids[Project])))

    def _finish(self, loaded: list[Project]) -> None:
        if not self.options.with_erased:
            count = bullet_erasing.erase_again(Bullet.objects.filter(playbook__project__in=loaded))
            self.report.erased += count
            self.report.added["bullet"] -= min(count, self.report.added["bullet"])
        if self.export.version == 1:
            completion.keep_events_and_imports(loaded)
        completion.settle(self.caller, loaded, self._shared_entity_ids)

    def _take(self, name: str, records: list[Record]) -> None:
        if name == ERASURE:
            if self._takes_over:
                erasures.store([Erasure(workspace_id=self.caller.workspace_id, **record) for record in records])
        elif name == "project":
            for record in records:
                self._ids[Project].append(self._project_id(record["name"]))
        elif name != "project_name" or not self.options.project:
            self._take_rows(BY_NAME[name], records)

    def _project_id(self, exported_name: str) -> int:
        """One that was renamed since the last import is still the same project."""
        exported_names = [exported_name, *self.export.names[len(self._ids[Project])]]
        if not self.options.with_erased and self._erased.has_project(exported_names):
            self.report.on_notice(f"The project `{exported_name}` was erased here, and stays out")
            return _LEFT_OUT
        names = [self.options.project] if self.options.project else exported_names
        for name in names:
            if project := projects.lookup(self.caller, name, whole_name=True):
                self.report.projects.add(project.name)
                return project.id
        self.report.projects.add(names[0])
        return _NOT_STORED if self.options.dry_run else projects.create(self.caller, names[0]).id

    def _take_rows(self, table: Table, records: list[Record]) -> None:
        rows = [self._row(table, record) for record in records]
        for run in self._distinct_runs(table, rows):
            self._leave_out_erased(table, run)
            self._changes.fit(table, _unplaced(run))
            self._leave_out_erased(table, run)  # again, by the ids that they have here
            self._add(table, _unplaced(run))
        if table.name in _REPORTED:
            self.report.erased += sum(row.id == _LEFT_OUT for row in rows)
        if table.model is Entity:
            self._changes.note_units(rows)
        if table.model in self._ids:
            self._ids[table.model].extend(row.id or _NOT_STORED for row in rows)

    def _row(self, table: Table, record: Record) -> Any:
        """What hangs on a row that stays out, stays out too."""
        values, is_left_out = self._changes.in_local_unit(table, record), False
        for field in table.fields:
            if field.is_relation and (number := values.pop(field.name, None)):
                values[field.attname] = self._ids[field.related_model][number]
                is_left_out |= values[field.attname] == _LEFT_OUT
        for name in table.context_lists:
            context_ids = [self._ids[Context][number] for number in values.get(name, [])]
            values[name] = [context_id for context_id in context_ids if context_id != _LEFT_OUT]
            if _LEFT_OUT in context_ids:
                values = {key: value for key, value in values.items() if key not in table.erased_with_context}
        if is_left_out:
            values["id"] = _LEFT_OUT
        return table.model(**values)

    def _distinct_runs(self, table: Table, rows: list[Any]) -> Iterator[list[Any]]:
        """Where two of the file's projects are one here, a row can come twice. The second must meet the first."""
        run: list[Any] = []
        seen: set[tuple] = set()
        for row in _unplaced(rows):
            if table.identity_of(row) in seen and not table.may_repeat and not self.options.dry_run:
                yield run
                run, seen = [], set()
            run.append(row)
            seen.add(table.identity_of(row))
        yield run

    def _leave_out_erased(self, table: Table, rows: list[Any]) -> None:
        erased = self._erased.among(table, _unplaced(rows))
        if not self.options.with_erased:
            for row in erased:
                row.id = _LEFT_OUT
        elif table.name == "context" and not self.options.dry_run:
            erasures.forget(self.caller.workspace_id, "context", [row.uid for row in erased])

    def _add(self, table: Table, rows: list[Any]) -> None:
        self._match_with_held(table, rows)
        if table.name == "entity":
            self._shared_entity_ids.update(row.id for row in rows if row.id)
        fresh = self._changes.still_to_add(table, rows, _unplaced(rows))
        if not self.options.dry_run:
            fresh = completion.store(table, fresh, self.report)
        if table.name in _REPORTED:
            self.report.added[table.name] += len(fresh)
            self.report.known += len(rows) - len(fresh)

    def _match_with_held(self, table: Table, rows: list[Any]) -> None:
        """Rows that the workspace has get the id that they have here."""
        among = {f"{column}__in": {getattr(row, column) for row in rows} for column in table.identity_columns}
        candidates = table.model.objects.within(self.caller).filter(**among)
        if table.may_repeat:  # or the second of two like rows would be taken for the first
            candidates = candidates.filter(pk__lte=self._last_id_before[table.model])
        held = defaultdict(list)
        for row_id, *identity in candidates.values_list("pk", *table.identity_columns):
            held[tuple(identity)].append(row_id)
        for row in rows:
            if same := held.get(table.identity_of(row)):
                row.id = same.pop() if table.may_repeat else same[0]


def _unplaced(rows: list[Any]) -> list[Any]:
    """Those that are neither held nor left out."""
    return [row for row in rows if not row.id]
