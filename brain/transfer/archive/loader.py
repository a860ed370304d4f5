"""Load an export. A row that the workspace has already is left as it is, so loading again is safe."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from django.db import DataError, IntegrityError

from brain.transfer.archive import completion
from brain.transfer.archive.erased import ErasedHere
from brain.transfer.archive.homes import Homes, take_names_in_erasures
from brain.transfer.archive.local_changes import LocalChanges
from brain.transfer.archive.owners import Owners
from brain.transfer.archive.reader import Export, Record
from brain.transfer.archive.reader import is_export as is_export
from brain.transfer.archive.tables import BY_NAME, ERASURE, REFERRED_TO, TABLES, Table
from brain.transfer.items import Options, Report
from contexts.models import Context, open_to
from playbooks import erasing as bullet_erasing
from playbooks.models import Bullet
from timeline.models import Entity
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.models import Erasure, Project
from wakeiq.projects import erasures
from wakeiq.storage import db

_REPORTED = ("context", "observation", "bullet")
_BATCH = 300
# What reading the file first cannot rule out, such as a name too long for PostgreSQL.
_FAULTS_OF_A_ROW = (IntegrityError, DataError, OverflowError, LookupError, TypeError, ValueError)
# In place of an id: a row that a dry run did not store, one that was erased here, and one of a member whom this
# import cannot speak for.
_NOT_STORED = 0
_ERASED = -1
_NOT_OURS = -2


def load(caller: Caller, path: Path, options: Options, report: Report) -> None:
    export = Export(path)
    if options.project and export.project_count > 1:
        raise Refused(
            f"{path.name} holds {export.project_count} projects, so it cannot go into one. Merge them afterwards."
        )
    report.source = "WakeIQ export"
    _Loader(caller, export, options, report).run()


class _Loader:
    def __init__(self, caller: Caller, export: Export, options: Options, report: Report) -> None:
        self.caller, self.export, self.options, self.report = caller, export, options, report
        self._changes = LocalChanges(caller, report, copying=bool(options.project))
        self._erased = ErasedHere(caller, export)
        # Another workspace's settings, erasures and sharing must never start to act on what was here before.
        self._takes_over = caller.can_manage and not options.dry_run and not Project.objects.within(caller).exists()
        self._homes = Homes(caller, export, options, report)
        self._owners = Owners(caller, export, options, report, takes_over=self._takes_over)
        # By the project's number in the export and the session's label: why it stays out.
        self._sessions_left_out: dict[tuple, int] = {}
        # By a row's number in the export: its id here. Eight bytes a row.
        self._ids: dict[Any, array] = {model: array("q", [0]) for model in REFERRED_TO}
        self._shared_entity_ids: set[int] = set()
        self._last_id_before = {table.model: completion.last_id(table.model) for table in TABLES}

    def run(self) -> None:
        if self._takes_over:
            completion.adopt_settings(self.caller, self.export.settings)
            take_names_in_erasures(self.caller, self.export)
        for name, entries in groupby(self.export.records(), itemgetter(0)):
            for batch in db.write_batches(map(itemgetter(1), entries), _BATCH):
                try:
                    with db.writing():
                        projects.lock_workspace(self.caller.workspace_id)
                        self._take(name, batch)
                except _FAULTS_OF_A_ROW as error:
                    raise Refused(
                        f"A {name} in {self.export.path.name} cannot be stored ({type(error).__name__})."
                    ) from error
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
        completion.settle(self.caller, loaded, self._shared_entity_ids)

    def _take(self, name: str, records: list[Record]) -> None:
        if name == ERASURE:
            if self._takes_over:
                erasures.store([Erasure(workspace_id=self.caller.workspace_id, **record) for record in records])
        elif name == "project":
            for record in records:
                project = self._homes.find(len(self._ids[Project]), record)
                self._ids[Project].append(project.id if project else _ERASED)
        elif name in ("sharing", "project_name"):
            if self._takes_over if name == "sharing" else not self.options.project:
                parts = [{"part": self._homes.part_here(one["project"], one.get("part", ""))} for one in records]
                self._take_rows(BY_NAME[name], [record | part for record, part in zip(records, parts, strict=True)])
        else:
            self._take_rows(BY_NAME[name], records)

    def _take_rows(self, table: Table, records: list[Record]) -> None:
        rows = [self._row(table, record) for record in records]
        for run in self._distinct_runs(table, rows):
            self._leave_out_erased(table, run)
            self._owners.fit(table, _unplaced(run))
            self._changes.fit(table, _unplaced(run))
            self._leave_out_erased(table, run)  # again, by the ids that they have here
            self._add(table, _unplaced(run))
        if table.name in _REPORTED:
            self.report.erased += sum(row.id == _ERASED for row in rows)
        if table.name == "session":
            for record, row in zip(records, rows, strict=True):
                if row.id in (_ERASED, _NOT_OURS):
                    self._sessions_left_out[record["project"], row.label] = row.id
        if table.model is Entity:
            self._changes.note_units(rows)
        if table.model in self._ids:
            self._ids[table.model].extend(row.id or _NOT_STORED for row in rows)

    def _row(self, table: Table, record: Record) -> Any:
        """What hangs on a row that stays out, stays out too, for the same reason."""
        values = self._changes.in_local_unit(table, record)
        leans_on: list[int | None] = []
        if table.of_a_session:
            leans_on.append(self._sessions_left_out.get((record["project"], record.get("session"))))

        def ids_here(name: str, model: Any, numbers: list[int]) -> list[int]:
            ids = [self._ids[model][number] for number in numbers]
            if name in table.dispensable:
                return [one for one in ids if one not in (_ERASED, _NOT_OURS)]
            leans_on.extend(ids)
            return ids

        for field in table.references:
            if number := values.pop(field.name, None):
                values[field.attname] = next(iter(ids_here(field.name, field.related_model, [number])), None)
        for name in table.context_lists:
            values[name] = ids_here(name, Context, values.get(name, []))
        for field in table.members:
            if name := values.pop(field.name, None):
                values[field.attname] = self._owners.id_of(name) or _NOT_OURS
                leans_on.append(values[field.attname])
        for reason in (_ERASED, _NOT_OURS):
            if reason in leans_on:
                values["id"] = reason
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
                row.id = _ERASED
        elif not self.options.dry_run:
            self._erased.forget(table, erased)

    def _add(self, table: Table, rows: list[Any]) -> None:
        self._match_with_held(table, rows)
        if table.name == "context" and not self._owners.is_operator:
            rows = self._leave_out_private(rows)
        if table.name == "entity":
            self._shared_entity_ids.update(row.id for row in rows if row.id)
        fresh = self._changes.still_to_add(table, rows, _unplaced(rows))
        if not self.options.dry_run:
            fresh = completion.store(table, fresh, self.report)
            if table.name == "observation" and self.export.version == 1:
                completion.keep_events_and_imports(fresh)
        if table.name in _REPORTED:
            self.report.added[table.name] += len(fresh)
            self.report.known += len(rows) - len(fresh)

    def _match_with_held(self, table: Table, rows: list[Any]) -> None:
        """Rows that the workspace has get the id that they have here."""
        if table.may_repeat and not self._last_id_before[table.model]:
            return
        candidates = table.of_all_members(self.caller)
        for column in table.identity_columns:
            if None not in (values := {getattr(row, column) for row in rows}):
                candidates = candidates.filter(**{f"{column}__in": values})
        if table.may_repeat:  # or the second of two like rows would be taken for the first
            candidates = candidates.filter(pk__lte=self._last_id_before[table.model])
        if table.made_by_jobs and not self.options.dry_run:
            # A job may have got there first during this import, and knows nothing of the verdict.
            filed = {table.identity_of(row) for row in rows}
            for unsettled in candidates.filter(pk__gt=self._last_id_before[table.model]).exclude(table.only):
                if table.identity_of(unsettled) in filed:
                    unsettled.delete()
        held = defaultdict(list)
        for row_id, *identity in candidates.values_list("pk", *table.identity_columns):
            held[tuple(identity)].append(row_id)
        for row in rows:
            if same := held.get(table.identity_of(row)):
                row.id = same.pop() if table.may_repeat else same[0]

    def _leave_out_private(self, rows: list[Any]) -> list[Any]:
        """Nothing may be hung on a context that another member keeps private here. Returns the other rows."""
        held = Context.objects.filter(id__in=[row.id for row in rows if row.id])
        hidden = set(held.exclude(open_to(self.caller.member_id)).values_list("id", flat=True))
        for row in rows:
            if row.id in hidden:
                row.id = _NOT_OURS
        return [row for row in rows if row.id != _NOT_OURS]


def _unplaced(rows: list[Any]) -> list[Any]:
    """Those that are neither held nor left out."""
    return [row for row in rows if not row.id]
