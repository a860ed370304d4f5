"""What a restore over the same installation leaves as it is now: who has access, and what has been erased.

It waits in a file while the database is replaced, so that the next command finishes a restore that was cut short.
"""

import json
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import DO_NOTHING, F, ManyToOneRel, Max, Model
from django.utils.dateparse import parse_datetime

from wakeiq import app_hooks
from wakeiq.config import config
from wakeiq.models import (
    Change,
    Erasure,
    FormerMember,
    Invitation,
    Member,
    Project,
    SignInLink,
    Token,
    UsedForm,
    Workspace,
)
from wakeiq.projects import erasures, names
from wakeiq.storage import db
from wakeiq_client.shared import local

_FILE = config.data_dir / "restoring.json"
_SPARE = config.data_dir / "access.json"
_BEFORE_ANY_ERASURE = "1970-01-01T00:00:00Z"

Row = dict[str, Any]


@dataclass(frozen=True)
class Carried:
    erased_again: list[str]


def is_waiting() -> bool:
    """A restore was cut short. The database may be the backup by now, and knows less than the file."""
    return _FILE.exists()


def save(*, with_erased: bool) -> None:
    """Before the database is replaced."""
    if state := _read_state(with_erasures=not with_erased, with_record=True):
        _write(state)


def save_again(*, with_erased: bool) -> None:
    """In place of `save`, for a restore that follows one which was cut short."""
    state = json.loads(_FILE.read_text())
    state.pop("since", None)
    if with_erased:
        state["rows"].pop(Erasure._meta.label, None)
    _write(state)


def keep_spare() -> None:
    """For the day on which SQLite's file can no longer be read. Erasures are too many to be copied this often."""
    if db.IS_SQLITE:
        text = json.dumps(_read_state(with_erasures=False, with_record=False), default=str)
        if not _SPARE.exists() or _SPARE.read_text() != text:
            local.write_private(str(_SPARE), text)


def save_from_spare() -> None:
    """In place of `save`, where the database is damaged or gone."""
    if _SPARE.exists():
        _write(json.loads(_SPARE.read_text()))


def discard() -> None:
    _FILE.unlink(missing_ok=True)


def apply() -> Carried | None:
    """Once the restored database is migrated. On another installation the backup's own access stands."""
    if not _FILE.exists():
        return None
    state, carried = json.loads(_FILE.read_text()), None
    if state["installation"] == _installation():
        rows = {apps.get_model(label): stored for label, stored in state["rows"].items()}
        if "since" not in state:
            latest = Erasure.objects.aggregate(latest=Max("at"))["latest"]
            _write(state := state | {"since": str(latest or _BEFORE_ANY_ERASURE)})
        with db.writing():
            _put_back_workspaces(rows)
            _put_back_erasures(rows)
            _put_back_access(rows)
        carried = Carried(app_hooks.call("after_restoring", parse_datetime(state["since"]), rows))
    discard()
    return carried


def _read_state(*, with_erasures: bool, with_record: bool) -> dict[str, Any] | None:
    """The database may be of an older or a newer release."""
    tables = connection.introspection.table_names()
    if Workspace._meta.db_table not in tables:
        return None
    models: list[type[Model]] = [Workspace, *_access_models(), Project]
    columns: dict[type[Model], tuple[str, ...]] = {}
    for app in apps.get_app_configs():
        models += map(app.get_model, getattr(app, "models_of_access", ()))
        if with_record:
            columns |= {app.get_model(name): own for name, own in getattr(app, "columns_of_access", {}).items()}
    if with_erasures:
        models.append(Erasure)
    if with_record:
        models.append(Change)
    with db.snapshot():
        present = [model for model in (*models, *columns) if model._meta.db_table in tables]
        rows = {model._meta.label: _read(model, columns.get(model, ())) for model in present}
    return {"installation": _installation(), "rows": rows}


def _installation() -> str:
    """The microsecond at which the database was first made. Every backup of it has the same, whatever its release."""
    first = MigrationRecorder(connection).migration_qs.filter(app="wakeiq").order_by("id").first()
    return str(first and first.applied)


def _access_models() -> list[type[Model]]:
    oauth = apps.get_app_config("oauth2_provider").get_models() if apps.is_installed("oauth2_provider") else []
    return [User, Member, FormerMember, Token, UsedForm, SignInLink, Invitation, Session, *oauth]


def _write(state: dict[str, Any]) -> None:
    local.write_private(str(_FILE), json.dumps(state, default=str))


def _read(model: type[Model], only: tuple[str, ...]) -> list[Row]:
    with connection.cursor() as cursor:
        stored = {one.name for one in connection.introspection.get_table_description(cursor, model._meta.db_table)}
    fields = [field.attname for field in model._meta.concrete_fields if field.column in stored]
    return list(model._default_manager.values(*(only or fields)))


def _instances(model: type[Model], rows: dict[Any, list[Row]]) -> list[Any]:
    fields = {field.attname: field for field in model._meta.concrete_fields}
    return [
        model(**{name: fields[name].to_python(value) for name, value in row.items()}) for row in rows.get(model, [])
    ]


def _put_back_workspaces(rows: dict[Any, list[Row]]) -> None:
    """One that was made since the backup keeps its members, though nothing else."""
    workspaces = _instances(Workspace, rows)
    Workspace.objects.bulk_create(workspaces, ignore_conflicts=True)
    for workspace in workspaces:
        if workspace.names_in_erasures:
            workspace.save(update_fields=["names_in_erasures"])


def _put_back_erasures(rows: dict[Any, list[Row]]) -> None:
    known = _instances(Erasure, rows)
    erasures.store([Erasure(workspace_id=one.workspace_id, digest=one.digest, at=one.at) for one in known])


def _put_back_access(rows: dict[Any, list[Row]]) -> None:
    models: list[type[Model]] = [*_access_models(), Change]
    wanted = {model: _instances(model, rows) for model in models if model in rows}
    in_backup = {(one.id, one.lasting_ids[0]) for model in (Member, FormerMember) for one in model.objects.all()}
    # By more than their id: an earlier restore may have freed it for someone else.
    people = {(user.id, user.date_joined) for user in wanted[User]}
    for user in User.objects.all():
        if (user.id, user.date_joined) not in people:
            user.delete()
    if not any("lasting_ids" in row for row in rows[Member]):  # they were of format 2, so the migrated ones hold
        restored_ids = dict(Member.objects.values_list("id", "lasting_ids"))
        for member in wanted[Member]:
            member.lasting_ids = restored_ids.get(member.id, member.lasting_ids)
    _disown({member.id for member in wanted[Member] if (member.id, member.lasting_ids[0]) not in in_backup})
    wanted[Token] = [token for token in wanted[Token] if not token.project_id or _find_project_of(token, rows)]
    for model, instances in wanted.items():
        gone = set(model._default_manager.values_list("pk", flat=True)) - {one.pk for one in instances}
        for batch in db.batches(gone):
            model._default_manager.filter(pk__in=batch).delete()
    for instances in wanted.values():
        for one in instances:
            one.save_base(raw=True)
    for statement in connection.ops.sequence_reset_sql(no_style(), [Workspace, *wanted]):
        db.run(statement)


def _disown(member_ids: set[int]) -> None:
    """These ids are of members who came after the backup. What it has under them was someone else's, who has left."""
    for relation in Member._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel) and relation.on_delete is DO_NOTHING:
            model: Any = relation.related_model
            column = relation.field.attname
            model.objects.filter(**{f"{column}__in": member_ids}).update(**{column: -F(column)})


def _find_project_of(token: Token, rows: dict[Any, list[Row]]) -> bool:
    """Point a limited token at its project as restored, which is made, empty, if the backup is from before it."""
    current = next(row for row in rows[Project] if row["id"] == token.project_id)
    projects = Project.objects.filter(workspace_id=current["workspace_id"])
    own_id = current.get("lasting_ids", [None])[0]
    for project in projects:
        if project.lasting_ids[0] == own_id or (not own_id and project.id == current["id"]):
            token.project = project
            return True
    if current["deleted"]:
        return False
    token.project = projects.filter(names__key=names.key_of(current["name"]), deleted=False).first()
    if not token.project:
        token.project = Project.objects.create(workspace_id=current["workspace_id"], name=current["name"])
        names.add_name(token.project, current["name"])
    return True
