"""Seeded, made-up engineering notes, and installations filled with them. Nothing was tuned on these."""

import json
import random
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.server import Client, Server

PROJECT = "bench"
_AREAS = "billing search login checkout export import catalog ledger mail upload report audit profile cart invoice tax"
_PARTS = "queue cache worker schema client parser router scheduler index migration webhook gateway template driver"
_TROUBLES = "timeouts deadlocks retries duplicates leaks drift stalls crashes flakiness overflow latency corruption"
_REMEDIES = "batching locking sharding streaming polling pooling caching throttling paging hashing pinning sampling"
_SHAPES = (
    "Decided on {remedy} for the {area} {part}, because {trouble} rose in {name}.",
    "Fixed {trouble} in the {area} {part}: {name} lacked {remedy}.",
    "The {area} {part} shows {trouble} above {number} requests; {name} is the suspect.",
    "Reviewed {name}. Its {part} needs {remedy} before the {area} release.",
)


def _slots(chance: random.Random) -> dict[str, Any]:
    lists = {"area": _AREAS, "part": _PARTS, "trouble": _TROUBLES, "remedy": _REMEDIES}
    slots = {name: chance.choice(words.split()) for name, words in lists.items()}
    return slots | {
        "name": f"{slots['area']}{int(chance.paretovariate(0.3)) % 9973}",
        "number": chance.randrange(10_000),
    }


def note(chance: random.Random) -> str:
    return " ".join(chance.choice(_SHAPES).format(**_slots(chance)) for _ in range(chance.choice((1, 1, 2))))


def question(chance: random.Random) -> str:
    return "Why does the {area} {part} use {remedy} against {trouble}?".format(**_slots(chance))


def write_notes(path: Path, count: int) -> None:
    """JSON Lines, spread over the last year."""
    chance, now = random.Random(count), datetime.now(UTC)
    with path.open("w") as file:
        for number in range(count):
            moment = now - timedelta(days=365 * (1 - number / count))
            print(json.dumps({"content": note(chance), "timestamp": moment.isoformat()}), file=file)


def observe(client: Client, entity: str, count: int, project: str = PROJECT) -> None:
    """A noisy metric with rare spikes, spread over the last 20 days."""
    chance, now = random.Random(count), datetime.now(UTC)
    for start in range(0, count, 5000):
        points = [
            {
                "entity": entity,
                "observation_type": "metric",
                "value": round(chance.gauss(100, 5) + 400 * (number % 7919 == 7918), 2),
                "observed_at": (now - timedelta(days=20 * (1 - number / count))).isoformat(),
            }
            for number in range(start, min(start + 5000, count))
        ]
        client.rest("POST", "/observations", project=project, observations=points)


def _fill(folder: Path, size: int) -> None:
    server = Server(folder)
    write_notes(notes := folder / "notes.jsonl", size)
    server.command("import", notes, "--project", PROJECT)
    notes.unlink()
    client, chance = server.start(), random.Random(0)
    observe(client, "latency", 2000)
    bullets = [{"operation": "ADD", "bullet": note(chance)} for _ in range(100)]
    client.tool("ace_update_playbook", context_id=PROJECT, delta_operations=bullets)
    client.await_index(PROJECT)
    server.stop()


def prepared(cache: Path, size: int) -> Path:
    """A data folder with this many indexed contexts. It is kept, since embedding them takes minutes."""
    if not (folder := cache / str(size)).exists():
        shutil.rmtree(unfinished := cache / f"{size}.unfinished", ignore_errors=True)
        _fill(unfinished, size)
        unfinished.rename(folder)
    return folder


@contextmanager
def serving(cache: Path, size: int) -> Iterator[Server]:
    with serving_copy(prepared(cache, size)) as server:
        yield server


@contextmanager
def serving_copy(folder: Path) -> Iterator[Server]:
    with TemporaryDirectory() as scratch:
        server = Server(shutil.copytree(folder, Path(scratch, "data")))
        server.start().await_index(PROJECT)
        try:
            yield server
        finally:
            server.stop()
