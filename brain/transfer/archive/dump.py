"""The lossless export: JSON Lines from one snapshot. Rows refer to each other by their number within their table."""

import base64
import json
from collections.abc import Callable, Iterator
from datetime import datetime, time
from typing import Any

from django.db.models import QuerySet

from brain.transfer.archive.tables import FORMAT, REFERRED_TO, SETTINGS, TABLES, VERSION, Table
from contexts.models import Context
from timeline.alerts import outbox
from wakeiq.accounts.access import Caller
from wakeiq.models import Project, Workspace
from wakeiq.storage import db


def lines(caller: Caller, project: Project | None, on_progress: Callable[[int], object]) -> Iterator[str]:
    with db.snapshot():
        workspace = Workspace.objects.get(id=caller.workspace_id)
        holders = zip(SETTINGS.values(), (workspace, outbox.settings_of(workspace)), strict=True)
        settings = {name: getattr(holder, name) for names, holder in holders for name in names}
        yield _line({"format": FORMAT, "version": VERSION, "settings": settings})
        numbers: dict[Any, dict[int, int]] = {model: {} for model in REFERRED_TO}
        count = 0
        for table in TABLES:
            rows = table.model.objects.within(caller).filter(table.only)
            for record in _records(
                table, rows.filter(**{f"{table.model.path_to_project()}id": project.id}) if project else rows, numbers
            ):
                yield _line(record)
                count += 1
                on_progress(1)
        yield _line({"table": "end", "rows": count})


def _records(table: Table, rows: QuerySet, numbers: dict[Any, dict[int, int]]) -> Iterator[dict[str, Any]]:
    names, own = [one.name for one in table.fields], numbers.get(table.model)
    references = {one.name: numbers[one.related_model] for one in table.fields if one.is_relation}
    for row_id, *values in (
        rows.order_by(*table.order).values_list("id", *(one.attname for one in table.fields)).iterator(200)
    ):
        record = dict(zip(names, values, strict=True))
        if any(record[name] and record[name] not in known for name, known in references.items()):
            continue  # it leads into a project that is not being exported
        record |= {name: known.get(record[name]) for name, known in references.items()}
        for name in table.context_lists:
            record[name] = [numbers[Context][one] for one in record[name] if one in numbers[Context]]
        if own is not None:
            own[row_id] = record["number_in_export"] = len(own) + 1
        yield {"table": table.name} | record


def _line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False, default=_plain, sort_keys=True) + "\n"


def _plain(value: datetime | time | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime | time) else base64.b64encode(value).decode()
