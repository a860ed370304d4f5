"""The lossless export: JSON Lines from one snapshot. Rows refer to each other by their number within their table."""

import base64
import json
from collections.abc import Callable, Iterator
from datetime import datetime, time
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from brain.models import Session
from brain.sessions.identity import Speaker
from brain.transfer.archive.tables import (
    BY_NAME,
    END,
    ERASURE,
    EXPORTER,
    FORMAT,
    REFERRED_TO,
    SETTINGS,
    TABLES,
    VERSION,
    Table,
)
from contexts.models import Context, open_to
from timeline.alerts import outbox
from wakeiq.accounts.access import Caller
from wakeiq.models import Erasure, Project, Workspace
from wakeiq.storage import db
from wakeiq.team import members

Record = dict[str, Any]
# For each model that others refer to: a row's number in the export, by its id.
Numbers = dict[Any, dict[int, int]]


def lines(
    caller: Caller, project: Project | None, on_progress: Callable[[int], object], *, all_members: bool = False
) -> Iterator[str]:
    with db.snapshot():
        withheld = 0 if all_members else withheld_sessions(caller, project).count()
        member_names = dict(members.of(caller).values_list("id", "user__username"))
        if not all_members:
            member_names[caller.member_id] = EXPORTER
        own = member_names if all_members else [caller.member_id]
        header = {"format": FORMAT, "version": VERSION, "settings": _settings(caller), "withheld_sessions": withheld}
        header["members"] = {member_names[member_id]: Speaker.of(member_id).ids for member_id in own}
        if _has_erasures(caller, project):
            header["names_in_erasures"] = _names_in_erasures(caller, all_members)
        yield _line(header)
        count = 0
        for record in _records(caller, project, member_names, all_members):
            yield _line(record)
            count += 1
            on_progress(1)
        yield _line({"table": END, "rows": count})


def withheld_sessions(caller: Caller, project: Project | None) -> QuerySet[Session]:
    """Those that other members keep private."""
    sessions = BY_NAME["session"].of_all_members(caller).exclude(open_to(caller.member_id))
    return sessions.filter(project=project) if project else sessions


def _settings(caller: Caller) -> Record:
    workspace = Workspace.objects.get(id=caller.workspace_id)
    settings: Record = {}
    for holder in (workspace, outbox.settings_of(workspace)):
        settings |= {name: getattr(holder, name) for name in SETTINGS[type(holder)]}
    return settings


def _names_in_erasures(caller: Caller, all_members: bool) -> list[str]:
    """Without those of projects that are not named to the caller."""
    names = Workspace.objects.get(id=caller.workspace_id).names_in_erasures
    unlisted = Project.objects.within(caller).exclude(id__in=caller.projects())
    hidden = {one for project in unlisted for one in project.lasting_ids}
    return names if all_members else [name for name in names if name not in hidden]


def _has_erasures(caller: Caller, project: Project | None) -> bool:
    return not project and not caller.only_project_id


def _records(
    caller: Caller, project: Project | None, member_names: dict[int, str], all_members: bool
) -> Iterator[Record]:
    if _has_erasures(caller, project):
        erasures = Erasure.objects.filter(workspace_id=caller.workspace_id).order_by("digest")
        for digest, at in erasures.values_list("digest", "at").iterator():
            yield {"table": ERASURE, "digest": digest, "at": at}
    numbers: Numbers = {model: {} for model in REFERRED_TO}
    for table in TABLES:
        rows = table.of_all_members(caller) if all_members else _within_reach(table, caller)
        if project:
            rows = rows.filter(**{f"{table.model.path_to_project()}id": project.id})
        yield from _records_of(table, rows.filter(table.only).order_by(*table.order), numbers, member_names)


def _within_reach(table: Table, caller: Caller) -> QuerySet:
    rows: QuerySet = caller.projects() if table.model is Project else table.model.objects.within(caller)
    if table.is_personal:
        rows = rows.filter(Q(member=None) | Q(member=caller.member_id))
    if not table.of_a_session:
        return rows
    withheld = withheld_sessions(caller, None).filter(project=OuterRef("project"), label=OuterRef("session"))
    return rows.exclude(Exists(withheld))


def _records_of(table: Table, rows: QuerySet, numbers: Numbers, member_names: dict[int, str]) -> Iterator[Record]:
    names = [field.name for field in table.fields]
    references = {field.name: numbers[field.related_model] for field in table.references}
    needed = references.keys() - set(table.dispensable)
    for row_id, *values in rows.values_list("id", *(field.attname for field in table.fields)).iterator(200):
        record = dict(zip(names, values, strict=True))
        if any(record[name] and record[name] not in references[name] for name in needed):
            continue  # it leads to a row that is not being exported
        is_private = record.get("private") or (table.is_personal and record["member"])
        if is_private and record["member"] not in member_names:
            continue  # its member has left, and it must not fall to everyone
        for name, known in references.items():
            record[name] = known.get(record[name])
        for field in table.members:
            record[field.name] = member_names.get(record[field.name])
        for name in table.context_lists:
            record[name] = [numbers[Context][one] for one in record[name] if one in numbers[Context]]
        if table.model in numbers:
            own = numbers[table.model]
            own[row_id] = record["number_in_export"] = len(own) + 1
        yield {"table": table.name} | record


def _line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False, default=_plain, sort_keys=True) + "\n"


def _plain(value: datetime | time | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime | time) else base64.b64encode(value).decode()
