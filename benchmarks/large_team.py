"""A million turns of 50 members in 20 projects, on an empty PostgreSQL database with Redis and a worker.

One project is imported, and the others are copies of it. As in `large`, that serves for timing only. A database that
this has filled can be measured again.
"""

import argparse
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psycopg

from benchmarks import corpus, large
from benchmarks.server import PROGRAM, Client, Server, cpu_seconds, median_ms, milliseconds, resident_mb

_MEMBERS, _PROJECTS = 50, 20
_EMBEDDED, _CALLS, _CROWD = 400, 200, 30
_chance = random.Random(3)


def _name(number: int) -> str:
    return f"team-{number}"


@contextmanager
def _running(server: Server) -> Iterator[tuple[Client, int]]:
    """With a worker, whose process id comes second."""
    with subprocess.Popen([PROGRAM, "worker"], env=server.environment) as worker:
        try:
            yield server.start(), worker.pid
        finally:
            worker.terminate()
            server.stop()


def _fill(server: Server, database: psycopg.Connection, turns_each: int) -> None:
    with _running(server) as (client, _):
        client.save_all(_name(0), [{"content": corpus.note(_chance)} for _ in range(_EMBEDDED)])
        for number in range(1, _PROJECTS):
            client.tool("save_context", project=_name(number), content=corpus.note(_chance))
        client.await_index(_name(0))
    server.command("member", "add", "first-colleague")
    large.write_transcripts(sessions := server.folder / "sessions", turns_each, _chance)
    server.command("import", sessions, "--project", _name(0))
    _add_members(database)
    projects = [row[0] for row in database.execute("SELECT id FROM wakeiq_project ORDER BY id")]
    for project in projects[1:]:
        for table, label in (("brain_session", "label"), ("contexts_context", "session")):
            changed = {"project_id": str(project), label: f"{label} || '-{project}'", "uid": f"uid || '{project}'"}
            _copy(database, table, f"project_id = {projects[0]} AND {label} != '' ORDER BY id", changed)
    _stand_in_for_the_background(database)


def _copy(database: psycopg.Connection, table: str, where: str, changed: dict[str, str]) -> None:
    columns = [one.name for one in database.execute(f"SELECT * FROM {table} LIMIT 0").description or ()]
    columns.remove("id")
    values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
    names = ", ".join(f'"{column}"' for column in columns)
    database.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} WHERE {where}")


def _add_members(database: psycopg.Connection) -> None:
    """Sessions go to the members in turn, and one in three stays private."""
    for number in range(_MEMBERS - 2):
        _copy(database, "auth_user", "username = 'first-colleague'", {"username": f"'colleague-{number}'"})
        newest = {"user_id": "(SELECT MAX(id) FROM auth_user)", "lasting_ids": f"'[\"member-{number}\"]'"}
        _copy(database, "wakeiq_member", "id = (SELECT MAX(id) FROM wakeiq_member)", newest)
    first = "(SELECT MIN(id) FROM wakeiq_member)"
    database.execute(f"UPDATE brain_session SET member_id = {first} + id % {_MEMBERS}, private = id % 3 = 0")
    database.execute(
        """UPDATE contexts_context SET member_id = s.member_id, private = s.private, pending = FALSE,
        embedded_with = (SELECT MAX(embedded_with) FROM contexts_context)
        FROM brain_session s WHERE s.label = session"""
    )


def _stand_in_for_the_background(database: psycopg.Connection) -> None:
    # The last of a text's packed keys holds the number of its last passage: see `postings.passage_count`.
    last_passage = "(get_byte(terms, length(terms) - 8) >> 4) + (get_byte(terms, length(terms) - 7) << 4)"
    database.execute(
        f"""WITH lent AS (SELECT vector, word_bits, row_number() OVER () - 1 AS place FROM contexts_passage)
        INSERT INTO contexts_passage (context_id, position, vector, word_bits)
        SELECT c.id, position, vector, word_bits
        FROM contexts_context c CROSS JOIN generate_series(0, {last_passage}) position
        JOIN lent ON place = (c.id + position) % {_EMBEDDED} WHERE origin = 'captured' """
    )
    database.execute("UPDATE brain_session SET heard_with = (SELECT MAX(embedded_with) FROM contexts_context)")
    database.execute("UPDATE wakeiq_project SET revision = (SELECT MAX(revision) FROM contexts_context)")
    database.execute("VACUUM ANALYZE")


def _search(client: Client, number: int) -> None:
    client.tool("search_context", project=_name(number), query=corpus.question(_chance))


def _measure(server: Server, client: Client, worker_pid: int) -> None:
    while "words only" in client.tool("search_context", project=_name(0), query=corpus.question(_chance)):
        time.sleep(0.1)
    print(f"with one project loaded: {server.resident_mb()} MB")
    cold = median_ms(lambda number: _search(client, number), range(1, _PROJECTS - 1))
    print(f"cold search: {cold:.0f} ms; after one in each project: {server.resident_mb()} MB")
    warm = _PROJECTS - 2
    calls: dict[str, Callable[[int], object]] = {
        "warm search": lambda _: _search(client, warm),
        "prompt hook": lambda number: client.rest(
            "POST", "/sessions/recall", project=_name(warm), session=f"new-{number}", text=corpus.question(_chance)
        ),
        "briefing": lambda _: client.tool("prime_context", project=_name(warm)),
        "list": lambda _: client.tool("load_context", project=_name(warm)),
        "save": lambda _: client.tool("save_context", project=_name(warm), content=corpus.note(_chance)),
    }
    for name, call in calls.items():
        before, taken = server.cpu_seconds(), median_ms(call, range(_CALLS))
        print(f"{name}: {taken} ms, {1000 * (server.cpu_seconds() - before) / _CALLS:.1f} ms of the server's CPU")
    before = cpu_seconds(worker_pid)
    client.await_index(_name(warm))
    print(f"worker: {resident_mb(worker_pid)} MB, {cpu_seconds(worker_pid) - before:.1f} s of CPU to catch up")
    _search_beside_a_cold_project(server, warm)
    _erase_a_session(client, warm)


def _search_beside_a_cold_project(server: Server, warm: int) -> None:
    client = server.client()
    with ThreadPoolExecutor(_CROWD) as pool:
        crowd = [pool.submit(_search, server.client(), _PROJECTS - 1) for _ in range(_CROWD)]
        while_cold = iter(lambda: None if any(call.done() for call in crowd) else warm, None)
        taken = milliseconds(lambda number: _search(client, number), while_cold)
    print(f"beside {_CROWD} calls to a cold project: median {np.median(taken):.0f} ms, slowest {max(taken):.0f} ms")


def _erase_a_session(client: Client, warm: int) -> None:
    session = client.rest("GET", "/sessions", project=_name(warm), limit=5)["sessions"][-1]["id"]
    erasing = median_ms(lambda one: client.rest("DELETE", f"/sessions/{one}"), [session])
    after = median_ms(lambda number: _search(client, number), [warm])
    print(f"erasing a session: {erasing:.0f} ms, and the next search: {after:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database_url")
    parser.add_argument("redis_url")
    parser.add_argument("--turns", type=int, default=1_000_000)
    options = parser.parse_args()
    shared = {"DATABASE_URL": options.database_url, "REDIS_URL": options.redis_url, "WAKEIQ_SECRET_KEY": "b" * 50}
    with TemporaryDirectory() as folder, psycopg.connect(options.database_url, autocommit=True) as database:
        server = Server(Path(folder), **shared)
        if not database.execute("SELECT 1 FROM wakeiq_project").fetchone():
            _fill(server, database, options.turns // _PROJECTS)
        with _running(server) as (client, worker_pid):
            _measure(server, client, worker_pid)


if __name__ == "__main__":
    main()
