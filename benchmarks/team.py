"""64 clients against one web process and then two, with a worker, on an empty PostgreSQL database and Redis."""

import argparse
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import corpus
from benchmarks.server import PROGRAM, Client, Server, milliseconds

_CLIENTS, _PROJECTS = 64, 8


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
                until = time.monotonic() + options.seconds
                with ThreadPoolExecutor(_CLIENTS) as pool:
                    runs = [pool.submit(_work, started[n % len(started)].client(), n, until) for n in range(_CLIENTS)]
                taken = np.concatenate([run.result() for run in runs])
                rate, (middle, tail) = len(taken) / options.seconds, np.percentile(taken, [50, 99])
                print(f"{len(started)} web: {rate:.0f} calls a second, median {middle:.0f} ms, p99 {tail:.0f} ms")
        finally:
            for process in (worker, *(web.process for web in started)):
                process.terminate()
                process.wait()


if __name__ == "__main__":
    main()
