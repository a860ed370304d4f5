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
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.server import Client, Server
from wakeiq_client.failures import causes

_SAVING, _CAPTURING = 5, 3
_SAID = {"person": "Never push before the tests pass in", "agent": "A turn that holds"}


@dataclass
class Outcome:
    acknowledged: dict[str, str] = field(default_factory=dict)  # each write's word, by its id or by that word
    kills_with_work_pending: int = 0
    faults: list[str] = field(default_factory=list)


def _write_until_it_dies(client: Client, label: str, acknowledged: dict[str, str]) -> None:
    with suppress(OSError, http.client.HTTPException):
        for number in itertools.count():
            word = f"{label}n{number}"
            saved = client.result("save_context", project="kills", content=f"A note that holds {word}")
            acknowledged[saved["id"]] = word


def _capture_until_it_dies(client: Client, label: str, acknowledged: dict[str, str]) -> None:
    """The reply names no ids, so each turn and each failed command is noted under its word."""
    with suppress(OSError, http.client.HTTPException):
        for number in itertools.count():
            words = {kind: f"{label}n{number}{kind}" for kind in (*_SAID, "failure")}
            turns = [{"role": role, "text": f"{text} {words[role]}"} for role, text in _SAID.items()]
            error, now = f"No such file: {words['failure']}", datetime.now(UTC).isoformat()
            failure = {"at": now, "command": "make docs", "error": error, "signature": causes.digest(error)}
            said = {"session": label, "client": "codex", "turns": turns, "failures": [failure]}
            client.rest("POST", "/sessions/capture", project="kills", **said)
            acknowledged |= {word: word for word in words.values()}


def _kill_under_writers(server: Server, label: str, saves: int) -> dict[str, str]:
    """Kill it once it has acknowledged that many saves, while more are on their way."""
    acknowledged: dict[str, str] = {}
    kinds = [_write_until_it_dies] * _SAVING + [_capture_until_it_dies] * _CAPTURING
    with ThreadPoolExecutor(len(kinds)) as pool:
        writers = [
            pool.submit(write, server.client(), f"{label}w{number}", acknowledged) for number, write in enumerate(kinds)
        ]
        while len(acknowledged) < saves and not any(writer.done() for writer in writers):
            time.sleep(0.005)
        server.process.kill()
    server.process.wait()
    for writer in writers:
        writer.result()
    return acknowledged


def _has_pending_work(server: Server) -> bool:
    # Read-only, which leaves the log for the server itself to recover.
    address = f"{(server.folder / 'wakeiq.sqlite3').as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as database:
        return bool(database.execute("SELECT 1 FROM contexts_context WHERE pending").fetchone())


def _faults(server: Server, acknowledged: dict[str, str], latest: dict[str, str]) -> list[str]:
    with closing(sqlite3.connect(server.folder / "wakeiq.sqlite3")) as database:
        stored = dict(database.execute("SELECT uid, content FROM contexts_context WHERE origin != 'captured'"))
        turns = [text for (text,) in database.execute("SELECT content FROM contexts_context WHERE origin = 'captured'")]
        errors = [text for (text,) in database.execute("SELECT error FROM brain_failure")]
        unrecorded = """SELECT DISTINCT session FROM contexts_context
            WHERE origin = 'captured' AND session NOT IN (SELECT label FROM brain_session)"""
        faults = [verdict for (verdict,) in database.execute("PRAGMA quick_check") if verdict != "ok"]
        unfinished = """SELECT uid FROM contexts_context
            WHERE (embedded_with != '') != (id IN (SELECT context_id FROM contexts_passage))"""
        faults += [f"{uid} disagrees with its vectors" for (uid,) in database.execute(unfinished)]
        faults += [f"the session {label} has no record" for (label,) in database.execute(unrecorded)]
    counts = {"total": len(stored), "turns": len(turns)}
    stored |= {text.split()[-1]: text for text in turns + errors}
    faults += [f"{uid} was lost" for uid, word in acknowledged.items() if not stored.get(uid, "").endswith(word)]
    client = server.client()
    if not counts.items() <= client.result("get_memory_stats", project="kills").items():
        faults.append("the index and the database hold different numbers")
    searchable = [(uid, word) for uid, word in latest.items() if not word.endswith("failure")]
    for uid, word in searchable[::5]:
        if uid not in client.tool("search_context", project="kills", query=word, limit=30):
            faults.append(f"{uid} is not found by its word")
    return faults


def _unread_prompts(server: Server) -> list[str]:
    """Once nothing is pending, each must have been read for rules, and only once."""
    with closing(sqlite3.connect(server.folder / "wakeiq.sqlite3")) as database:
        query = """SELECT uid FROM contexts_context c WHERE origin = 'captured' AND author_type = 'human'
            AND (SELECT COUNT(*) FROM brain_remark WHERE turn_id = c.id) != 1"""
        return [f"{uid} was not read for rules, or was read twice" for (uid,) in database.execute(query)]


def run(folder: Path, rounds: int) -> Outcome:
    server, chance, outcome = Server(folder), random.Random(0), Outcome()
    server.start().tool("save_context", project="kills", content="The first note")
    try:
        for number in range(rounds):
            latest = _kill_under_writers(server, f"r{number}", saves=chance.randint(10, 150))
            outcome.acknowledged |= latest
            if _has_pending_work(server):
                outcome.kills_with_work_pending += 1
            server.start()
            outcome.faults += _faults(server, outcome.acknowledged, latest)
        server.client().await_index("kills")
        outcome.faults += _unread_prompts(server)
    finally:
        server.stop()
    if not outcome.kills_with_work_pending:
        outcome.faults.append("no kill came while work was pending, so this run shows nothing")
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    with TemporaryDirectory() as folder:
        outcome = run(Path(folder), rounds)
    print(
        f"{rounds} kills, {outcome.kills_with_work_pending} with work pending, "
        f"{len(outcome.acknowledged)} acknowledged writes, {len(outcome.faults)} faults",
        *outcome.faults[:20],
        sep="\n",
    )
    sys.exit(bool(outcome.faults))


if __name__ == "__main__":
    main()
