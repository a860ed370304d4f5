"""Load an export. A row that the workspace has already is left as it is, so loading again is safe."""

import json
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError

from brain.transfer.archive import completion
from brain.transfer.archive.local_changes import Held
from brain.transfer.archive.tables import FORMAT, REFERRED_TO, TABLES, VERSION, Table
from brain.transfer.items import Options, Report
from contexts.models import Context
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import storable
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.models import Project, ProjectName
from wakeiq.storage import db
from wakeiq.text.files import open_text

_BY_NAME = {table.name: table for table in TABLES}
_REPORTED = ("context", "observation", "bullet")
_BATCH = 300


def is_export(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() in (".sqlite", ".sqlite3", ".db"):
        return False
    with path.open("rb") as file:
        return f'"format":"{FORMAT}"'.encode() in file.read(200).replace(b"\0", b"").replace(b" ", b"")


def _records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            try:
                yield from [(number, dict(json.loads(line)))] if line.strip() else []
            except (ValueError, TypeError, RecursionError):
                raise Refused(f"Line {number} of {path.name} is damaged. Nothing was imported.") from None


def _check(path: Path, options: Options) -> tuple[dict[str, Any], dict[Any, list[str]]]:
    """Read it all once, so that a cut or damaged file is refused before anything is stored.

    Returns its first line, and each project's names by its number.
    """
    records, names = _records(path), defaultdict(list)
    header, last, counts = next(records)[1], dict[str, Any](), defaultdict[str, int](int)
    if header.get("version") != VERSION:
        raise Refused(f"{path.name} was exported by a newer WakeIQ. Upgrade this one.")
    for number, last in records:
        if last.get("table") not in (*_BY_NAME, "end"):
            raise Refused(f"Line {number} of {path.name} is of no known table. Nothing was imported.")
        counts[last["table"]] += 1
        if last["table"] == "project_name":
            names[str(last.get("project"))].append(str(last.get("key")))
    if last != {"table": "end", "rows": sum(counts.values()) - 1}:
        raise Refused(f"{path.name} is incomplete: it does not end as an export does. Nothing was imported.")
    if options.project and counts["project"] > 1:
        raise Refused(
            f"{path.name} holds {counts['project']} projects, so --project cannot apply. Merge them afterwards."
        )
    return header, names


def load(caller: Caller, path: Path, options: Options, report: Report) -> None:
    header, names = _check(path, options)
    report.source = "WakeIQ export"
    loader = _Loader(caller, options, report, names)
    if not options.dry_run:
        completion.adopt_settings(caller, header.get("settings") or {})
    for name, records in groupby(_records(path), lambda entry: entry[1].get("table")):
        for batch in db.write_batches(records, _BATCH) if name in _BY_NAME else ():
            try:
                with db.writing():
                    loader.take(_BY_NAME[name], [record for _, record in batch])
            except (ValidationError, IntegrityError, DataError, LookupError, TypeError, ValueError) as error:
                raise Refused(
                    f"A {name} from line {batch[0][0]} of {path.name} on is damaged ({type(error).__name__})."
                ) from None
            report.on_progress(len(batch))
    if differing := loader.held.differing:
        rows = counted(differing, "context or bullet", "contexts or bullets")
        report.on_notice(f"{path.name}: left {rows} as they are here, not as in the file")
    if not options.dry_run:
        completion.settle(caller, projects.by_ids(set(loader.ids[Project])), loader.shared_entities)


class _Loader:
    def __init__(self, caller: Caller, options: Options, report: Report, names: dict[Any, list[str]]) -> None:
        self.caller, self.options, self.report, self._names = caller, options, report, names
        self.held = Held(caller, report)
        # By a row's number in the export: its id here. Eight bytes a row.
        self.ids: dict[Any, array] = {model: array("q", [0]) for model in REFERRED_TO}
        self.shared_entities: list[int] = []
        self._last_id_before = {table.model: completion.last_id(table.model) for table in TABLES}

    def take(self, table: Table, records: list[dict[str, Any]]) -> None:
        rows = [self._row(table, storable(record, set())) for record in records]
        if table.model is Project:
            numbered = enumerate(rows, len(self.ids[Project]))
            rows = [self._project(row.name, self._names[str(number)]) for number, row in numbered]
            # A project that was just made holds its own name already.
            self._last_id_before[ProjectName] = completion.last_id(ProjectName)
        elif table.name != "project_name" or not self.options.project:
            self.held.fit(table, rows)
            fresh = self.held.still_to_add(table, rows, self._not_held(table, rows))
            self.shared_entities += [row.id for row in rows if row.id] if table.name == "entity" else []
            if not self.options.dry_run:
                fresh = completion.store(table, fresh, self.report)
            if table.name in _REPORTED:
                self.report.added[table.name] += len(fresh)
                self.report.known += len(rows) - len(fresh)
        if table.model in self.ids:
            self.ids[table.model].extend(row.id or 0 for row in rows)

    def _project(self, name: str, earlier_names: list[str]) -> Project:
        """One that was renamed since the last import is still the same project."""
        name, *others = [self.options.project] if self.options.project else [name, *earlier_names]
        exists = next(
            filter(None, (projects.lookup(self.caller, one, whole_name=True) for one in (name, *others))), None
        )
        self.report.projects.add(exists.name if exists else name)
        return exists or (Project() if self.options.dry_run else projects.create(self.caller, name))

    def _row(self, table: Table, record: dict[str, Any]) -> Any:
        values = {}
        for field in table.fields:
            if field.name not in record:  # it came with a later version of the format
                continue
            value = record[field.name]
            if field.is_relation:
                values[field.attname] = value and self.ids[field.related_model][value]
            elif field.name in table.context_lists:
                values[field.name] = [self.ids[Context][number] for number in value]
            else:
                values[field.name] = field.to_python(value)
        return table.model(**values)

    def _not_held(self, table: Table, rows: list[Any]) -> list[Any]:
        """Rows that are held get the id that they have here."""
        held = defaultdict(list)
        if self._last_id_before[table.model]:
            columns = [table.model._meta.get_field(name).attname for name in table.identity]  # type: ignore[union-attr]
            among = {f"{column}__in": {getattr(row, column) for row in rows} for column in columns}
            earlier = table.model.objects.within(self.caller).filter(**among)
            for row_id, *identity in earlier.filter(pk__lte=self._last_id_before[table.model]).values_list(
                "pk", *columns
            ):
                held[tuple(identity)].append(row_id)
            for row in rows:
                if same := held.get(tuple(getattr(row, column) for column in columns)):
                    row.id = same.pop()
        return [row for row in rows if not row.id]
