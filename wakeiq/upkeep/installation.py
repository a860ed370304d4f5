"""Make the data folder ready for any command: database, migrations and the first owner."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock, Timeout

from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.models import Workspace
from wakeiq.storage import db
from wakeiq.team import members
from wakeiq.upkeep import backups, carry_over
from wakeiq_client.shared import local, permission

FIRST_WORKSPACE = "default"
_FRAMEWORK_TABLES = ("django_", "auth_", "axes_", "oauth2_")  # a first run that was cut short leaves these


def prepare() -> None:
    with setting_up():
        make_ready()


@contextmanager
def setting_up() -> Iterator[None]:
    """One process at a time, and every command waits here as it starts."""
    with FileLock(config.data_dir / "setup.lock"), db.exclusively("setup", wait=True):
        yield


def make_ready() -> carry_over.Carried | None:
    """While setting up. Returns what was carried over, if this finishes a restore."""
    database = Path(connection.settings_dict["NAME"])
    if db.IS_SQLITE and not database.exists():
        database.touch(mode=0o600)
    _migrate()
    if not Workspace.objects.exists():
        permission.begin(str(config.data_dir), is_new=True)
        members.create_workspace(FIRST_WORKSPACE, "owner")
    return carry_over.apply()


@contextmanager
def only_server() -> Iterator[None]:
    """Held by `serve` on SQLite, and by whatever must not run beside it."""
    try:
        held = FileLock(config.data_dir / local.SERVER_LOCK).acquire(timeout=0.3)
    except Timeout:
        raise Refused(
            f"WakeIQ is running already at {local.last_url(str(config.data_dir))}. `wakeiq stop` ends it."
        ) from None
    with held:
        yield


def _migrate() -> None:
    loader = MigrationLoader(connection)
    applied, known = set(loader.applied_migrations), set(loader.disk_migrations)
    is_ours = any(app == "wakeiq" for app, _ in applied)
    if is_ours and applied - known and backups.are_from_a_newer_release(applied):
        raise Refused("This database was written by a newer WakeIQ. Upgrade WakeIQ, or restore a backup.")
    if not is_ours and [
        name for name in connection.introspection.table_names() if not name.startswith(_FRAMEWORK_TABLES)
    ]:
        # DATABASE_URL is a common name, and may be set for the project that the user is working on.
        raise Refused("DATABASE_URL points at another program's database. Unset it, or give WakeIQ an empty one.")
    if known - applied:
        if is_ours:
            backups.make("before-migration")
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
