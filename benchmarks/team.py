"""On an empty PostgreSQL database and Redis, with a worker: a web process's CPU time for each call, beside SQLite's.

Then 64 clients against one web process, and against two.
"""

import argparse
import random
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psycopg

from benchmarks import corpus
from benchmarks.server import PROGRAM, Client, Server, milliseconds, running

_CLIENTS, _PROJECTS = 64, 8
_NOTES, _BLOCKS, _CALLS_OF_A_BLOCK = 3000, 9, 100
_chance = random.Random(5)
_CALLS: dict[str, Callable[[Client], object]] = {
    "search": lambda client: client.tool("search_context", project=corpus.PROJECT, query=corpus.question(_chance)),
    "list": lambda client: client.tool("load_context", project=corpus.PROJECT, limit=10),
    "prompt hook": lambda client: client.rest(
        "POST", "/sessions/recall", project=corpus.PROJECT, session="new", text=corpus.question(_chance)
    ),
    "briefing": lambda client: client.tool("prime_context", project=corpus.PROJECT),
    "save": lambda client: client.tool("save_context", project=corpus.PROJECT, content=corpus.note(_chance)),
}


def _await_model(client: Client) -> None:
    client.tool("save_context", project=corpus.PROJECT, content=corpus.note(_chance))
    while "words only" in client.tool("search_context", project=corpus.PROJECT, query=corpus.question(_chance)):
        time.sleep(0.1)


def _cpu_ms(server: Server, call: Callable[[Client], object]) -> float:
    """For each call of a block. It is read before SQLite's server begins to embed, which is the worker's job here."""
    client, before = server.client(), server.cpu_seconds()
    for _ in range(_CALLS_OF_A_BLOCK):
        call(client)
    taken = server.cpu_seconds() - before
    client.await_index(corpus.PROJECT)
    return 1000 * taken / _CALLS_OF_A_BLOCK


def _beside_sqlite(web: Server) -> None:
    with running() as laptop:
        notes = [{"content": corpus.note(_chance)} for _ in range(_NOTES)]
        for server in (web, laptop):
            server.client().save_all(corpus.PROJECT, notes)
            server.client().await_index(corpus.PROJECT)
        for name, call in _CALLS.items():
            blocks = [[_cpu_ms(server, call) for server in (web, laptop)] for _ in range(_BLOCKS)]
            ours, sqlite = np.median(blocks, axis=0)
            print(f"{name}: {ours:.2f} ms of CPU, and {sqlite:.2f} ms on SQLite: {ours / sqlite:.2f} times")


def _work(client: Client, number: int, until: float) -> list[float]:
    """Two saves, four searches and four lists in ten. Any error ends the benchmark."""
    chance = random.Random(f"{number} {until}")

    def call(roll: float) -> None:
        project = f"team {number % _PROJECTS}"
        if roll < 0.2:
            client.tool("save_context", project=project, content=corpus.note(chance))
        elif roll < 0.6:
            client.tool("search_context", project=project, query=corpus.question(chance))
        else:
            client.tool("load_context", project=project)

    return milliseconds(call, iter(lambda: chance.random() if time.monotonic() < until else None, None))


def _connections(database_url: str) -> int:
    """Threads keep theirs, so the count after a load is also its highest."""
    others = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
    with psycopg.connect(database_url) as database:
        return database.execute(others).rowcount


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database_url")
    parser.add_argument("redis_url")
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    shared = {"DATABASE_URL": options.database_url, "REDIS_URL": options.redis_url, "WAKEIQ_SECRET_KEY": "b" * 50}
    with TemporaryDirectory() as folder:
        webs = [Server(Path(folder, name), **shared) for name in ("one", "two")]
        worker, started = subprocess.Popen([PROGRAM, "worker"], env=webs[0].environment), []
        try:
            for web in webs:
                web.start()
                started.append(web)
                _await_model(web.client())
                if len(started) == 1:
                    _beside_sqlite(web)
                until = time.monotonic() + options.seconds
                with ThreadPoolExecutor(_CLIENTS) as pool:
                    runs = [pool.submit(_work, started[n % len(started)].client(), n, until) for n in range(_CLIENTS)]
                taken = np.concatenate([run.result() for run in runs])
                rate, (middle, tail) = len(taken) / options.seconds, np.percentile(taken, [50, 99])
                print(f"{len(started)} web: {rate:.0f} calls a second, median {middle:.0f} ms, p99 {tail:.0f} ms")
                print(f"  {_connections(options.database_url)} connections to PostgreSQL, with the worker's")
        finally:
            for process in (worker, *(web.process for web in started)):
                process.terminate()
                process.wait()


if __name__ == "__main__":
    main()
