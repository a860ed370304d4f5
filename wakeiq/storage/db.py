"""Short write transactions, and plain SQL for the few hot queries."""

import math
import re
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from typing import Any, TypeVar, overload

from django.conf import settings
from django.db import (
    DEFAULT_DB_ALIAS,
    DatabaseError,
    InterfaceError,
    OperationalError,
    connection,
    connections,
    transaction,
)
from django.db.models import IntegerField, QuerySet, Subquery

from wakeiq.config import config
from wakeiq.errors import Unavailable

T = TypeVar("T")

IS_SQLITE = not config.database_url
BATCH_ROWS = 500

# SQLite makes a waiting writer poll with growing sleeps. Writers in one process queue here instead.
_write_turn = threading.Lock()


@contextmanager
def explained_errors() -> Iterator[None]:
    try:
        yield
    except (DatabaseError, InterfaceError) as error:
        # A plain DatabaseError is a damaged file; its other kinds are faults in our own queries.
        if type(error) not in (DatabaseError, OperationalError, InterfaceError):
            raise
        cause = str(error).partition("\n")[0]
        hint = "Restore a backup with `wakeiq restore`" if type(error) is DatabaseError else "Mend that, then try again"
        raise Unavailable(f"The database did not take this call ({cause}). {hint}.") from error


@contextmanager
def writing(patience: float | None = None) -> Iterator[None]:
    """A durable transaction. Keep model and network calls out of it.

    With `patience` it waits only that many seconds for another writer, and is then refused as unavailable.
    """
    with ExitStack() as stack:
        if patience is not None:
            stack.enter_context(explained_errors())
        if IS_SQLITE and not connection.in_atomic_block:
            stack.enter_context(_turn_to_write(patience))
        stack.enter_context(transaction.atomic(savepoint=False))
        if patience is not None and not IS_SQLITE:
            run(f"SET LOCAL lock_timeout = {math.ceil(patience * 1000)}")
        yield


@contextmanager
def _turn_to_write(patience: float | None) -> Iterator[None]:
    if not _write_turn.acquire(timeout=settings.WRITE_TIMEOUT_SECONDS if patience is None else patience):
        raise Unavailable("The database stayed busy with another write. Nothing was stored; try again.")
    try:
        if patience is not None:
            _wait_for_other_processes(patience)
        yield
    finally:
        _write_turn.release()
        if patience is not None:
            _wait_for_other_processes(settings.WRITE_TIMEOUT_SECONDS)


def _wait_for_other_processes(seconds: float) -> None:
    run(f"PRAGMA busy_timeout={math.ceil(seconds * 1000)}")


@contextmanager
def writing_what_can_be_redone() -> Iterator[None]:
    """A transaction that does not wait for the disk. A power cut may lose it, whole, but nothing else."""
    relaxes = IS_SQLITE and not connection.in_atomic_block
    try:
        if relaxes:
            run("PRAGMA synchronous=NORMAL")
        with writing():
            yield
    finally:
        if relaxes:
            run("PRAGMA synchronous=FULL")


@contextmanager
def snapshot() -> Iterator[None]:
    """Long reading that sees one moment, and keeps no writer waiting."""
    if IS_SQLITE:
        run("BEGIN DEFERRED")
        try:
            yield
        finally:
            run("ROLLBACK")
    else:
        with transaction.atomic():
            run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield


@contextmanager
def exclusively(name: str, *, wait: bool = False) -> Iterator[bool]:
    """Whether this process alone holds the name. PostgreSQL lets go of it if the process dies."""
    key = [zlib.crc32(name.encode())]
    is_ours = IS_SQLITE or rows(f"SELECT pg_{'' if wait else 'try_'}advisory_lock(%s)", key)[0][0] or wait
    try:
        yield is_ours
    finally:
        if is_ours and not IS_SQLITE:
            rows("SELECT pg_advisory_unlock(%s)", key)


def lock_until_commit(kind: str, row_id: int) -> None:
    """SQLite has one writer at a time anyway."""
    if not IS_SQLITE:
        rows("SELECT pg_advisory_xact_lock(%s, %s)", [zlib.crc32(kind.encode()) >> 1, row_id])


def batches(items: Iterable[T], size: int = BATCH_ROWS) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def write_batches(items: Iterable[T], size: int = BATCH_ROWS) -> Iterator[list[T]]:
    """Batches for long work that writes, with a pause between them in which waiting saves get their turn."""
    for number, batch in enumerate(batches(items, size)):
        if number:
            time.sleep(0.002)
        yield batch


def rows(sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
    """Run SQL that SQLite and PostgreSQL both read. Building a queryset costs ten times such a query."""
    database = connections[DEFAULT_DB_ALIAS]
    if database.queries_logged:
        with database.cursor() as cursor:
            cursor.execute(sql, parameters)
            return cursor.fetchall()
    # Django's cursor takes as long as the query, and would have PostgreSQL parse and plan every call anew.
    database.close_if_health_check_failed()
    database.ensure_connection()
    with database.wrap_database_errors:
        return _executed(database.connection, sql, parameters).fetchall()


def _executed(driver: Any, sql: str, parameters: Sequence[Any], *, binary: bool = False) -> Any:
    """The driver's own cursor. In `binary`, PostgreSQL's times and bytes are read several times as fast."""
    if IS_SQLITE:
        return driver.execute(sql % (("?",) * len(parameters)), parameters)
    import psycopg

    return psycopg.Cursor(driver).execute(sql, parameters, binary=binary)


def stream(sql: str, parameters: Sequence[Any] = ()) -> Iterator[list[Any]]:
    """As `rows`, a batch at a time, for columns that hold no JSON."""
    connection.ensure_connection()
    with (
        connection.wrap_database_errors,
        closing(_executed(connection.connection, sql, parameters, binary=True)) as cursor,
    ):
        while batch := cursor.fetchmany(BATCH_ROWS):
            yield batch


def run(sql: str, parameters: Sequence[Any] = ()) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)


def run_many(sql: str, parameter_rows: Sequence[Sequence[Any]]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(sql, parameter_rows)


class RowCount(Subquery):
    """How many rows a queryset has, as an expression, so that one query can count several."""

    template = "(SELECT COUNT(*) FROM (%(subquery)s) counted)"
    output_field = IntegerField()


def condition(queryset: QuerySet) -> str:
    """A queryset's filter as SQL, so that a hand-written query shares its rule. It may not join other tables."""
    sql, parameters = queryset.query.get_compiler(connection=connection).compile(queryset.query.where)
    return sql % tuple(map(_literal, parameters))


def _literal(value: object) -> str:
    """For the code's own constants. A caller's text belongs in a parameter."""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, str) and re.fullmatch(r"[\w -]*", value):
        return f"'{value}'"
    raise TypeError("Only numbers and plain words can be written into a condition.")


def numbers(values: Iterable[int]) -> str:
    """Integers as an SQL list for IN."""
    return f"({','.join(str(int(value)) for value in values) or 'NULL'})"


def one_of(column: str, values: Iterable[int]) -> tuple[str, list[Any]]:
    """A condition and its parameters. Unlike `numbers` it always reads the same, so it is compiled once."""
    listed = list(map(int, values))
    if IS_SQLITE:
        return f"{column} IN (SELECT value FROM json_each(%s))", [str(listed)]
    return f"{column} = ANY(%s)", [listed]


@overload
def aware(moment: datetime) -> datetime: ...
@overload
def aware(moment: datetime | None) -> datetime | None: ...
def aware(moment: datetime | None) -> datetime | None:
    """A time from `rows`: SQLite's come without their zone, which is UTC."""
    return moment and datetime.combine(moment, moment.time(), UTC)  # several times faster than `replace`


def stamp(moment: datetime | None) -> Any:
    """A time as a parameter for `rows`."""
    return str(moment.astimezone(UTC).replace(tzinfo=None)) if IS_SQLITE and moment else moment


def checkpoint(patience: float) -> bool:
    """Move SQLite's log into the file and empty it. Writers wait meanwhile, so a reader soon makes it give up."""
    if not IS_SQLITE:
        return True
    try:
        with _turn_to_write(patience):
            was_busy = rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
    except Unavailable:
        return False
    return not was_busy
