"""Import real transcripts beside a running server: how soon they are searchable, and what that takes in memory."""

import argparse
import os
import re
import sqlite3
import subprocess
import tarfile
import time
import uuid
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import PROJECT
from benchmarks.server import PROGRAM, Server, running

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_QUESTIONS = ("Why did the test fail?", "How are hooks installed?", "What did we decide about the commit format?")
_SETTLING_SECONDS = 7  # freed memory is handed back a little after a job


def _import(server: Server, folder: Path) -> str:
    began = time.perf_counter()
    command = [PROGRAM, "import", str(folder), "--project", PROJECT]
    process = subprocess.Popen(command, env=server.environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError("The import failed.")
    cpu = usage.ru_utime + usage.ru_stime
    return f"{time.perf_counter() - began:.1f} s ({cpu:.1f} s of CPU), {usage.ru_maxrss // 1024} MB at most"


def _take_in(server: Server, folder: Path, *, wholly: bool = True) -> None:
    began, client = time.perf_counter(), server.client()
    print(f"{len(list(folder.rglob('*.jsonl'))):,} transcripts, searchable by words: {_import(server, folder)}")
    if wholly:
        client.await_index(PROJECT)
        print(f"  wholly: {time.perf_counter() - began:.1f} s ({server.cpu_seconds():.1f} s of the server's CPU)")
    print(f"  a second import: {_import(server, folder)}")


def _run_every_job(server: Server) -> None:
    """A server that knows of no earlier run starts them all. Bullets and uses give work to those that would idle."""
    client = server.client()
    for number in range(30):
        task = f"{_QUESTIONS[number % len(_QUESTIONS)]} Part {number}."
        note = client.result("save_context", project=PROJECT, content=f"A note on this: {task}")
        client.tool("prime_context", project=PROJECT, task=task, session=f"task {number}")
        client.tool("record_use", project=PROJECT, snapshot_ids=[note["id"]], session=f"task {number}")
    server.stop()
    with closing(sqlite3.connect(server.folder / "wakeiq.sqlite3")) as database, database:
        database.execute("DELETE FROM wakeiq_jobrun")
    client = server.start()
    bullets = [{"operation": "ADD", "bullet": f"Check step {number} before a release"} for number in range(60)]
    client.tool("ace_update_playbook", context_id=PROJECT, delta_operations=bullets)
    client.await_index(PROJECT)
    for question in _QUESTIONS * 10:
        client.tool("search_context", project=PROJECT, query=question)
        client.rest("POST", "/sessions/recall", project=PROJECT, text=question)
        client.rest("POST", "/sessions/start", project=PROJECT)
    time.sleep(2 * _SETTLING_SECONDS)
    with closing(sqlite3.connect(server.folder / "wakeiq.sqlite3")) as database:
        ran = [name for (name,) in database.execute("SELECT name FROM wakeiq_jobrun WHERE succeeded_at IS NOT NULL")]
    print(f"  after {len(ran)} jobs ({', '.join(sorted(ran))}): {server.resident_mb()} MB resident")


def _copy_under_new_ids(folder: Path, into: Path, number: int) -> None:
    def renamed(text: str) -> str:
        return _UUID.sub(lambda found: str(uuid.uuid5(uuid.UUID(found[0]), str(number))), text)

    for file in folder.rglob("*.jsonl"):
        copy = into / str(number) / renamed(str(file.relative_to(folder)))
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(renamed(file.read_text(errors="surrogateescape")), errors="surrogateescape")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with sessions/*.tar.xz")
    parser.add_argument("--copies", type=int, default=10, help="for the second part; 0 leaves it out")
    parser.add_argument("--embed-copies", action="store_true", help="wait for their vectors too, which takes minutes")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        real, copies = Path(scratch, "real"), Path(scratch, "copies")
        for archive in sorted((options.data / "sessions").glob("*.tar.xz")):
            with tarfile.open(archive) as packed:
                packed.extractall(real / archive.name, filter="data")
        with running() as server:
            _take_in(server, real)
            time.sleep(_SETTLING_SECONDS)
            print(f"  then: {server.resident_mb()} MB resident")
            _run_every_job(server)
        if options.copies:
            for number in range(options.copies):
                _copy_under_new_ids(real, copies, number)
            with running() as server:
                _take_in(server, copies, wholly=options.embed_copies)


if __name__ == "__main__":
    main()
