"""Kill the server with SIGKILL under eight writers, again and again, and check that no acknowledged write is lost."""

import argparse
import http.client
import itertools
import random
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.server import Client, Server

_WRITERS = 8


def _write_until_it_dies(client: Client, label: str) -> dict[str, str]:
    acknowledged = {}
    with suppress(OSError, http.client.HTTPException):
        for number in itertools.count():
            word = f"{label}n{number}"
            acknowledged[client.result("save_context", project="kills", content=f"A note that holds {word}")["id"]] = (
                word
            )
    return acknowledged


def _faults(server: Server, acknowledged: dict[str, str], latest: dict[str, str]) -> list[str]:
    with closing(sqlite3.connect(server.folder / "wakeiq.sqlite3")) as database:
        stored = dict(database.execute("SELECT uid, content FROM contexts_context"))
        faults = [verdict for (verdict,) in database.execute("PRAGMA quick_check") if verdict != "ok"]
        unfinished = """SELECT uid FROM contexts_context
            WHERE (embedded_with != '') != (id IN (SELECT context_id FROM contexts_passage))"""
        faults += [f"{uid} disagrees with its vectors" for (uid,) in database.execute(unfinished)]
    faults += [f"{uid} was lost" for uid, word in acknowledged.items() if not stored.get(uid, "").endswith(word)]
    client = server.client()
    if client.result("get_memory_stats", project="kills")["total"] != len(stored):
        faults.append("the index and the database hold different numbers")
    for uid, word in list(latest.items())[::5]:
        if uid not in client.tool("search_context", project="kills", query=word, limit=30):
            faults.append(f"{uid} is not found by its word")
    return faults


def run(folder: Path, rounds: int) -> tuple[int, list[str]]:
    server, chance, faults = Server(folder), random.Random(0), []
    acknowledged: dict[str, str] = {}
    server.start().tool("save_context", project="kills", content="The first note")
    for number in range(rounds):
        with ThreadPoolExecutor(_WRITERS) as pool:
            writers = [
                pool.submit(_write_until_it_dies, server.client(), f"r{number}w{one}") for one in range(_WRITERS)
            ]
            time.sleep(chance.uniform(0.1, 0.5))
            server.process.kill()
        server.process.wait()
        latest = {uid: word for writer in writers for uid, word in writer.result().items()}
        acknowledged |= latest
        server.start()
        faults += _faults(server, acknowledged, latest)
    server.stop()
    return len(acknowledged), faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    with TemporaryDirectory() as folder:
        acknowledged, faults = run(Path(folder), rounds)
    print(f"{rounds} kills, {acknowledged} acknowledged writes, {len(faults)} faults", *faults[:20], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
