"""Make the data folder ready for any command: database, migrations and the first owner."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

from wakeiq import accounts, db
from wakeiq.client import local
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.models import Workspace

FIRST_WORKSPACE = "default"


def prepare() -> None:
    with FileLock(config.data_dir / "setup.lock"):
        if db.IS_SQLITE:
            connection.settings_dict["NAME"].touch(mode=0o600)
        if _needs_migrating():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        if not Workspace.objects.exists():
            accounts.create_workspace(FIRST_WORKSPACE, "owner")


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


def _needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    applied, known = set(executor.loader.applied_migrations), set(executor.loader.disk_migrations)
    if any(app == "wakeiq" for app, _ in applied):
        if applied - known:
            raise Refused("This database was written by a newer WakeIQ. Upgrade WakeIQ, or restore a backup.")
    elif [table for table in connection.introspection.table_names() if not table.startswith(("django_", "auth_"))]:
        # DATABASE_URL is a common name, and may be set for the project that the user is working on.
        raise Refused("DATABASE_URL points at another program's database. Unset it, or give WakeIQ an empty one.")
    return bool(known - applied)
