"""Online, verified backups. A file's name ends in the start of its SHA-256."""

import hashlib
import os
import re
import shutil
import sqlite3
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Literal, get_args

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
# A backup, or the folder in which a restore keeps the SQLite database that it replaced.
_NAME = re.compile(rf"(wakeiq|replaced)-(?P<stamp>\d{{8}}T[\d.]+Z)($|-(?P<occasion>{'|'.join(get_args(Occasion))}))")


def existing() -> list[Path]:
    """The newest first."""
    return sorted(FOLDER.glob(f"wakeiq-*{SUFFIX}"), key=_recency, reverse=True)


def make(occasion: Occasion, folder: Path | None = None) -> Path:
    """Only WakeIQ's own folder is rotated."""
    (folder or FOLDER).mkdir(0o700, parents=True, exist_ok=True)
    stem = f"wakeiq-{stamp()}-{occasion}"
    unfinished = (folder or FOLDER) / f"{stem}.unfinished"
    try:
        unfinished.touch(0o600)
        if db.IS_SQLITE:
            db.run("VACUUM INTO %s", [str(unfinished)])
        else:
            run_postgres("pg_dump", "--format=custom", "--no-owner", "--no-privileges", f"--file={unfinished}")
        _migrations_in(unfinished)
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        made = unfinished.rename(unfinished.with_name(f"{stem}-{_checksum(unfinished)}{SUFFIX}"))
    finally:
        unfinished.unlink(missing_ok=True)
    if not folder:
        rotate()
    return made


def rotate() -> None:
    """Keep seven of each kind. What WakeIQ set aside by itself also goes once seven daily backups are newer."""
    by_kind: dict[str, list[Path]] = defaultdict(list)
    copies = [path for path in FOLDER.glob("*") if _NAME.match(path.name)]
    for path in sorted(copies, key=_recency, reverse=True):
        kind = _kind(path)
        is_outlived = kind != "manual" and len(by_kind["daily"]) >= _KEPT_OF_EACH
        if not is_outlived and len(by_kind[kind]) < _KEPT_OF_EACH:
            by_kind[kind].append(path)
        elif path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def stamp() -> str:
    return f"{timezone.now():%Y%m%dT%H%M%S.%fZ}"


def is_dated_ahead(backup: Path) -> bool:
    return _stamp_of(backup) > stamp()


def _stamp_of(copy: Path) -> str:
    named = _NAME.match(copy.name)
    return named["stamp"] if named else ""


def _recency(copy: Path) -> tuple[bool, str]:
    """One that was made while the clock ran ahead counts as old, or it would push out every later one."""
    return not is_dated_ahead(copy), _stamp_of(copy)


def _kind(copy: Path) -> str:
    named = _NAME.match(copy.name)
    if not named or not named["occasion"]:
        return "replaced"
    return "unfinished" if copy.suffix == ".unfinished" else named["occasion"]


def check(backup: Path) -> None:
    """Refuse a file that must not be restored."""
    if not backup.is_file():
        raise Refused(f"{backup} does not exist. Backups are in {FOLDER}.")
    if (named := re.search(r"Z-[a-z-]+-([0-9a-f]{12})$", backup.stem)) and named[1] != _checksum(backup):
        raise Refused(f"{backup.name} is damaged: it does not match the checksum in its name. Nothing was replaced.")
    if are_from_a_newer_release(_migrations_in(backup)):
        raise Refused(f"{backup.name} was written by a newer WakeIQ. Upgrade first. Nothing was replaced.")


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
            run_postgres("pg_restore", f"--file={os.devnull}", str(path))
            listing = run_postgres("pg_restore", "--data-only", "--table=django_migrations", "--file=-", str(path))
            applied = re.findall(r"^\d+\t(\w+)\t(\w+)\t", listing, re.MULTILINE)
    except (sqlite3.DatabaseError, Unavailable) as error:
        raise Refused(
            f"{path.name} is damaged, or no backup of this kind of database ({error}). Nothing was replaced."
        ) from None
    if not any(app == "wakeiq" for app, _ in applied):
        raise Refused(f"{path.name} is not a WakeIQ backup. Nothing was replaced.")
    return applied


def run_postgres(program: str, *arguments: str) -> str:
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
