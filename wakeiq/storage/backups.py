"""Online, verified backups, and restoring from one. A file's name ends in the start of its SHA-256."""

import hashlib
import os
import re
import shutil
import sqlite3
import subprocess
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Literal

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from wakeiq.config import config
from wakeiq.errors import Refused, Unavailable
from wakeiq.storage import db

Occasion = Literal["daily", "manual", "before-migration", "before-restore"]

FOLDER = config.data_dir / "backups"
SUFFIX = ".sqlite3" if db.IS_SQLITE else ".dump"
_KEPT_OF_EACH = 7


def existing() -> list[Path]:
    return sorted(FOLDER.glob(f"wakeiq-*{SUFFIX}"), reverse=True)


def make(occasion: Occasion, folder: Path | None = None) -> Path:
    """Only WakeIQ's own folder is rotated."""
    (folder or FOLDER).mkdir(0o700, parents=True, exist_ok=True)
    stem = f"wakeiq-{timezone.now():%Y%m%dT%H%M%S.%fZ}-{occasion}"
    unfinished = (folder or FOLDER) / f"{stem}.unfinished"
    try:
        unfinished.touch(0o600)
        if db.IS_SQLITE:
            db.run("VACUUM INTO %s", [str(unfinished)])
        else:
            _postgres("pg_dump", "--format=custom", "--no-owner", "--no-privileges", f"--file={unfinished}")
        _migrations_in(unfinished)
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        made = unfinished.rename(unfinished.with_name(f"{stem}-{_checksum(unfinished)}{SUFFIX}"))
    finally:
        unfinished.unlink(missing_ok=True)
    if not folder:
        for old in [path for path in existing() if f"Z-{occasion}-" in path.name][_KEPT_OF_EACH:]:
            old.unlink()
    return made


def restore(backup: Path) -> Path | None:
    """Returns where what was there before has been kept."""
    if not backup.is_file():
        raise Refused(f"{backup} does not exist. Backups are in {FOLDER}.")
    if (named := re.search(r"Z-[a-z-]+-([0-9a-f]{12})$", backup.stem)) and named[1] != _checksum(backup):
        raise Refused(f"{backup.name} is damaged: it does not match the checksum in its name. Nothing was replaced.")
    if are_from_a_newer_release(_migrations_in(backup)):
        raise Refused(f"{backup.name} was written by a newer WakeIQ. Upgrade first. Nothing was replaced.")
    return _restore_sqlite(backup) if db.IS_SQLITE else _restore_postgres(backup)


def are_from_a_newer_release(applied: Iterable[tuple[str, str]]) -> bool:
    loader = MigrationLoader(None)
    return any(app in loader.migrated_apps and (app, name) not in loader.disk_migrations for app, name in applied)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def _migrations_in(path: Path) -> list[tuple[str, str]]:
    """Reads the whole file, and refuses one that is damaged or not ours."""
    try:
        if db.IS_SQLITE:
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as copy:
                if (verdict := copy.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(verdict)
                applied = copy.execute("SELECT app, name FROM django_migrations").fetchall()
        else:
            _postgres("pg_restore", f"--file={os.devnull}", str(path))
            listing = _postgres("pg_restore", "--data-only", "--table=django_migrations", "--file=-", str(path))
            applied = re.findall(r"^\d+\t(\w+)\t(\w+)\t", listing, re.MULTILINE)
    except (sqlite3.DatabaseError, Unavailable) as error:
        raise Refused(
            f"{path.name} is damaged, or no backup of this kind of database ({error}). Nothing was replaced."
        ) from None
    if not any(app == "wakeiq" for app, _ in applied):
        raise Refused(f"{path.name} is not a WakeIQ backup. Nothing was replaced.")
    return applied


def _restore_sqlite(backup: Path) -> Path | None:
    live = Path(connection.settings_dict["NAME"])
    incoming = Path(shutil.copyfile(backup, live.with_suffix(".incoming")))
    incoming.chmod(0o600)
    with incoming.open("rb+") as file:
        os.fsync(file.fileno())
    connection.close()
    kept = None
    if live.exists():  # moved, not read: it may be damaged, which is why it is being replaced
        kept = FOLDER / f"replaced-{timezone.now():%Y%m%dT%H%M%S.%fZ}"
        kept.mkdir(0o700, parents=True)
        for part in live.parent.glob(f"{live.name}*"):
            part.rename(kept / part.name)
    incoming.rename(live)
    return kept


def _restore_postgres(backup: Path) -> Path | None:
    others = """SELECT 1 FROM pg_stat_activity
        WHERE datname = current_database() AND pid != pg_backend_pid() AND backend_type = 'client backend'"""
    if db.rows(others):
        raise Refused("Something is connected to the database. Stop every web process, worker and beat first.")
    tables = connection.introspection.table_names()
    if tables and "wakeiq_workspace" not in tables:
        raise Refused("DATABASE_URL points at another program's database. Nothing was replaced.")
    script = FOLDER / "restoring.sql"
    FOLDER.mkdir(0o700, exist_ok=True)
    try:
        _postgres("pg_restore", "--no-owner", f"--file={script}", str(backup))
        kept = make("before-restore") if tables else None
        connection.close()
        drop = "".join(f'DROP TABLE "{table}" CASCADE;' for table in tables) or "SELECT 1"
        _postgres(
            "psql",
            "--no-psqlrc",
            "--single-transaction",
            "--set=ON_ERROR_STOP=1",
            f"--command={drop}",
            f"--file={script}",
        )
    finally:
        script.unlink(missing_ok=True)
    return kept


def _postgres(program: str, *arguments: str) -> str:
    """The address goes in the environment, where other users cannot read the password."""
    if not shutil.which(program):
        raise Unavailable(f"{program} is not installed. Backups of PostgreSQL need its client programs.")
    settings = connection.settings_dict
    address = {
        "PGDATABASE": settings["NAME"],
        **{f"PG{name}": settings[name] for name in ("HOST", "PORT", "USER", "PASSWORD")},
    }
    address["PGSSLMODE"] = settings["OPTIONS"].get("sslmode")
    environment = os.environ | {name: str(value) for name, value in address.items() if value}
    done = subprocess.run([program, *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"{program} failed: {done.stderr.strip().splitlines()[0]}")
    return done.stdout
