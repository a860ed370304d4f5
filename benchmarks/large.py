"""Large projects, filled in a minute or two: all notes, or mostly turns in thousands of sessions.

Embedding and linking them would take a quarter of an hour. So they borrow the vectors of a few hundred texts of their
kind, and are linked to their neighbours. That serves for timing, and says nothing of what is found.
"""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from benchmarks import corpus
from benchmarks.corpus import PROJECT
from benchmarks.server import Server
from wakeiq.index import postings

Shape = Literal["notes", "turns"]

LONG_SESSION = "long"
_EMBEDDED, _TURNS_EACH, _LONG_TURNS, _TASKS = 400, 30, 3000, 200


def turn(chance: random.Random, *, by_agent: bool) -> str:
    return " ".join(corpus.note(chance) for _ in range(6 if by_agent else 1))


def prepared(cache: Path, size: int, shape: Shape) -> Path:
    if not (folder := cache / f"{size}-{shape}").exists():
        shutil.rmtree(unfinished := folder.with_suffix(".unfinished"), ignore_errors=True)
        _fill(unfinished, size, shape)
        unfinished.rename(folder)
    return folder


def _fill(folder: Path, size: int, shape: Shape) -> None:
    server, chance = Server(folder), random.Random(size)
    client = server.start()
    client.save_all(PROJECT, [{"content": corpus.note(chance)} for _ in range(_EMBEDDED)])
    for _ in range(_TASKS):
        client.rest("POST", "/tasks", project=PROJECT, objective=corpus.note(chance))
    client.await_index(PROJECT)
    server.stop()
    (sources := folder / "sources").mkdir()
    notes = size if shape == "notes" else size // 10
    corpus.write_notes(sources / "notes.jsonl", notes - _EMBEDDED)
    server.command("import", sources / "notes.jsonl", "--project", PROJECT)
    if shape == "turns":
        write_transcripts(sources / "sessions", size - notes, chance)
        server.command("import", sources / "sessions", "--project", PROJECT)
    shutil.rmtree(sources)
    _stand_in_for_the_background(folder / "wakeiq.sqlite3", chance)


def write_transcripts(folder: Path, turns: int, chance: random.Random) -> None:
    """As Claude Code writes them, two hours apart."""
    folder.mkdir()
    lengths = {f"s{number}": _TURNS_EACH for number in range((turns - _LONG_TURNS) // _TURNS_EACH)}
    lengths[LONG_SESSION] = _LONG_TURNS
    for place, (label, length) in enumerate(lengths.items()):
        began = datetime.now(UTC) - timedelta(hours=2 * (len(lengths) - place))
        with (folder / f"{label}.jsonl").open("w") as file:
            for number in range(length):
                role = "assistant" if number % 2 else "user"
                content = [{"type": "text", "text": turn(chance, by_agent=role == "assistant")}]
                row = {
                    "type": role,
                    "sessionId": label,
                    "uuid": f"{label}.{number}",
                    "cwd": str(folder),
                    "gitBranch": f"billing-cache-{place % 30}",
                    "timestamp": (began + timedelta(seconds=number)).isoformat(),
                    "message": {"role": role, "content": content},
                }
                print(json.dumps(row), file=file)


def _stand_in_for_the_background(path: Path, chance: random.Random) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        vectors = database.execute("SELECT vector, word_bits FROM contexts_passage").fetchall()
        waiting = database.execute("SELECT id, terms FROM contexts_context WHERE pending").fetchall()
        database.executemany(
            "INSERT INTO contexts_passage (context_id, position, vector, word_bits) VALUES (?, ?, ?, ?)",
            (
                (context_id, position, *chance.choice(vectors))
                for context_id, terms in waiting
                for position in range(postings.passage_count(terms))
            ),
        )
        database.executemany(
            "INSERT INTO contexts_link (context_id, target_id, kind, score, reason) VALUES (?, ?, 'inferred', 1, '')",
            ((context_id, context_id - back) for context_id, _ in waiting for back in range(1, 6)),
        )
        database.executemany(
            """INSERT INTO contexts_laternote
            (earlier_id, later_id, likeness, conflict, verdict, settled_by, seen_by_llm)
            VALUES (?, ?, 0.5, '', '', '', 0)""",
            ((context_id - 99, context_id) for context_id, _ in waiting[::2]),
        )
        model = database.execute("SELECT MAX(embedded_with) FROM contexts_context").fetchone()
        database.execute("UPDATE contexts_context SET pending = 0, embedded_with = ? WHERE pending", model)
        database.execute("UPDATE brain_session SET heard_with = ?", model)
