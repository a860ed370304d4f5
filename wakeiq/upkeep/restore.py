"""Put a backup in the database's place."""

import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from django.db import DatabaseError, connection

from wakeiq.errors import Refused
from wakeiq.storage import db
from wakeiq.upkeep import backups, carry_over, installation

_IN_USE = "Another command or server is using the database. Nothing was replaced; try again when it has ended."


@dataclass
class Outcome:
    # Where what was there before has been kept.
    kept: Path | None = None
    was_unreadable: bool = False
    carried: carry_over.Carried | None = None


def run(backup: Path, *, with_erased: bool = False) -> Outcome:
    backups.check(backup)
    outcome = Outcome()
    with installation.setting_up():  # a command that starts now waits for the restored database
        _require_sole_use()
        is_second_attempt = carry_over.is_waiting()
        if is_second_attempt:
            carry_over.save_again(with_erased=with_erased)
        elif not _save_access(with_erased):
            outcome.was_unreadable = True
            carry_over.save_from_spare()
        try:
            outcome.kept = _replace_sqlite(backup) if db.IS_SQLITE else _replace_postgres(backup)
        except (Refused, OSError):
            if not is_second_attempt:
                carry_over.discard()
            raise
        outcome.carried = installation.make_ready()
    return outcome


def _save_access(with_erased: bool) -> bool:
    """Whether there was a database to read it from."""
    if db.IS_SQLITE and not _live_file().exists():
        return False
    try:
        carry_over.save(with_erased=with_erased)
    except DatabaseError:
        return False
    return True


def _live_file() -> Path:
    return Path(connection.settings_dict["NAME"])


def _require_sole_use() -> None:
    """A command such as an import would go on writing to the database that was put aside."""
    if not db.IS_SQLITE:
        others = """SELECT 1 FROM pg_stat_activity
            WHERE datname = current_database() AND pid != pg_backend_pid() AND backend_type = 'client backend'"""
        if db.rows(others):
            raise Refused(_IN_USE)
        return
    connection.close()
    if not _live_file().exists():
        return
    # In WAL mode each open connection holds a shared lock, busy or not.
    with closing(sqlite3.connect(_live_file(), timeout=1)) as probe:
        try:
            probe.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:  # any other error is damage, which a restore mends
                raise Refused(_IN_USE) from None


def _replace_sqlite(backup: Path) -> Path | None:
    live = _live_file()
    incoming = Path(shutil.copyfile(backup, live.with_suffix(".incoming")))
    incoming.chmod(0o600)
    with incoming.open("rb+") as file:
        os.fsync(file.fileno())
    connection.close()
    kept = None
    if live.exists():  # moved, not read: it may be damaged, which is why it is being replaced
        kept = backups.FOLDER / f"replaced-{backups.stamp()}"
        kept.mkdir(0o700, parents=True)
        for part in live.parent.glob(f"{live.name}*"):
            part.rename(kept / part.name)
    incoming.replace(live)
    return kept


def _replace_postgres(backup: Path) -> Path | None:
    tables = connection.introspection.table_names()
    if tables and "wakeiq_workspace" not in tables:
        raise Refused("DATABASE_URL points at another program's database. Nothing was replaced.")
    script = backups.FOLDER / "restoring.sql"
    backups.FOLDER.mkdir(0o700, exist_ok=True)
    try:
        backups.run_postgres("pg_restore", "--no-owner", f"--file={script}", str(backup))
        kept = backups.make("before-restore") if tables else None
        drop = "".join(f'DROP TABLE "{table}" CASCADE;' for table in tables) or "SELECT 1"
        all_or_nothing = ("--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1")
        backups.run_postgres("psql", *all_or_nothing, f"--command={drop}", f"--file={script}")
    finally:
        script.unlink(missing_ok=True)
    return kept
