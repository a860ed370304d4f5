"""Measure what must stay fast and small as things grow. Each part prints its own figures."""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import get_args

from benchmarks import corpus, large
from benchmarks.corpus import PROJECT
from benchmarks.server import PROGRAM, Client, Server, median_ms, milliseconds, running

_chance = random.Random(2)


def footprint(cache: Path) -> None:
    with corpus.serving(cache, 6000) as server:
        server.stop()
        began = time.perf_counter()
        client = server.start()
        while "words only" in client.tool("search_context", project=PROJECT, query=corpus.question(_chance)):
            pass
        print(f"restart to the first full search: {time.perf_counter() - began:.2f} s")
        for _ in range(200):
            client.tool("search_context", project=PROJECT, query=corpus.question(_chance))
            client.tool("save_context", project=PROJECT, content=corpus.note(_chance))
        client.await_index(PROJECT)
        before = server.cpu_seconds()
        time.sleep(20)
        print(
            f"6,000 contexts: {server.resident_mb()} MB resident, {5 * (server.cpu_seconds() - before):.2f}% CPU idle"
        )


def chains(cache: Path) -> None:
    with corpus.serving(cache, 100_000) as server:
        server.stop()
        with closing(sqlite3.connect(server.folder / "wakeiq.sqlite3")) as database, database:
            # Undo the daily job, so that the pruning below has work to do.
            database.execute("UPDATE contexts_context SET pruned_at = NULL")
            database.execute("UPDATE wakeiq_jobrun SET succeeded_at = datetime('now')")
        client, steps = server.start(), list[str]()
        for _ in range(1000):
            cause = {"caused_by": steps[-1]} if steps else {}
            steps.append(client.result("save_context", project=PROJECT, content=corpus.note(_chance), **cause)["id"])
        client.await_index(PROJECT)
        print(
            "one-row call:", median_ms(lambda _: client.tool("load_context", project=PROJECT, limit=1), range(50)), "ms"
        )
        for length in (10, 1000):
            taken = median_ms(
                lambda last: client.tool("build_causal_chain", snapshot_id=last), [steps[length - 1]] * 30
            )
            print(f"chain of {length}: {taken} ms")
        with ThreadPoolExecutor() as pool:
            pruning = pool.submit(server.client().tool, "prune_expired_contexts", project=PROJECT, dry_run=False)
            notes = iter(lambda: None if pruning.done() else corpus.note(_chance), None)
            waits = milliseconds(lambda text: client.tool("save_context", project="other", content=text), notes)
        print(f"slowest of {len(waits)} saves during pruning: {max(waits):.0f} ms;", pruning.result().splitlines()[0])


def growth(cache: Path) -> None:
    for shape in get_args(large.Shape):
        for size in (10_000, 100_000):
            with corpus.serving_copy(large.prepared(cache, size, shape)) as server:
                print(f"{size:,} contexts, {'all notes' if shape == 'notes' else 'mostly turns'}:")
                _time_calls(server.client())
                _time_pages(server)
                _time_the_background(server)


def _time_calls(client: Client) -> None:
    """With the trip to the server and back."""
    tool, hook = partial(client.tool, project=PROJECT), partial(client.rest, "POST", project=PROJECT, session="new")
    calls: dict[str, Callable[[str], object]] = {
        "search_context": lambda text: tool("search_context", query=text),
        "prime_context": lambda text: tool("prime_context", task=text),
        "/sessions/start": lambda _: hook("/sessions/start", branch="billing-cache-7", files=["billing/cache.py"]),
        "/sessions/recall": lambda text: hook("/sessions/recall", text=text),
        "get_causality_stats": lambda _: tool("get_causality_stats"),
        "detect_patterns": lambda _: tool("detect_patterns"),
        "save_context": lambda text: tool("save_context", content=text),
    }
    for name, call in calls.items():
        taken = milliseconds(call, [corpus.question(_chance) for _ in range(60)])
        print(f"  {name}: {median(taken):.1f} ms ({taken[0]:.0f} ms the first time)")
    client.await_index(PROJECT)


def _time_pages(server: Server) -> None:
    browser, asked = server.browser(), "billing+cache+timeouts"
    paths = ["/", "/review", "/sessions", f"/sessions?q={asked}", "/tasks", f"/recall?text={asked}"]
    paths += ["/contexts", f"/contexts?q={asked}", "/cognitive"]
    if server.client().result("get_memory_stats", project=PROJECT)["turns"]:
        paths.append(f"/sessions/{large.LONG_SESSION}")
    for path in paths:
        print(f"  the page {path}: {median_ms(lambda own: browser.send('GET', own), [path] * 7):.0f} ms")


def _time_the_background(server: Server) -> None:
    client, count = server.client(), 250
    notes = [{"content": f"{corpus.note(_chance)} See billing/cache{number}.py."} for number in range(count)]
    before = server.cpu_seconds()
    client.save_all(PROJECT, notes)
    client.await_index(PROJECT)
    taken = 1000 * (server.cpu_seconds() - before) / count
    print(f"  a note, with its background work: {taken:.1f} ms of CPU; {server.resident_mb()} MB resident")


def timeline(cache: Path) -> None:
    with running() as server:
        client, browser = server.client(), server.browser()
        for count in (10_000, 1_000_000):
            began = time.perf_counter()
            corpus.observe(client, entity := f"points{count}", count)
            print(
                f"{count:,} points: {count / (time.perf_counter() - began):,.0f} a second, with the client's own work"
            )
            for tool in ("get_entity_history", "detect_change"):
                calls = [(tool, entity)] * 30
                print(f"  {tool}:", median_ms(lambda c: client.tool(c[0], project=PROJECT, entity=c[1]), calls), "ms")
            page = f"/world-model?project={PROJECT}&entity={entity}"
            print("  chart page:", median_ms(lambda path: browser.send("GET", path), [page] * 10), "ms")


def importing(cache: Path) -> None:
    for count in (10_000, 100_000):
        with TemporaryDirectory() as folder:
            server = Server(Path(folder, "data"))
            corpus.write_notes(notes := Path(folder, "notes.jsonl"), count)
            began = time.perf_counter()
            process = subprocess.Popen([PROGRAM, "import", notes], env=server.environment, stdout=subprocess.DEVNULL)
            peak = os.wait4(process.pid, 0)[2].ru_maxrss // 1024
            rate = count / (time.perf_counter() - began)
            found = server.start().result("search_context", query="billing cache")["contexts"]
            server.stop()
            print(f"import of {count:,}: {rate:,.0f} a second, {peak} MB at most; a search then finds {len(found)}")


def hook(cache: Path) -> None:
    with corpus.serving(cache, 6000) as server, TemporaryDirectory() as home:
        (repository := Path(home, PROJECT)).mkdir()
        environment = server.environment | dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR"), home)
        environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": home}

        def run(command: str, given: str = "") -> None:
            subprocess.run(command, shell=True, input=given.encode(), env=environment, check=True, capture_output=True)

        run(f"{PROGRAM} connect claude-code")
        settings = json.loads(Path(home, "settings.json").read_text())
        command = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
        event = {"hook_event_name": "UserPromptSubmit", "cwd": str(repository), "session_id": "benchmark"}
        questions, client = [corpus.question(_chance) for _ in range(30)], server.client()
        whole = median_ms(lambda prompt: run(command, json.dumps(event | {"prompt": prompt})), questions)
        bare = median_ms(run, [f'{sys.executable} -c "import json, http.client"'] * 30)
        others = [corpus.question(_chance) for _ in range(30)]
        search = median_ms(lambda query: client.tool("search_context", project=PROJECT, query=query), others)
        print(f"prompt hook: {whole} ms; bare Python: {bare} ms; one search: {search} ms")


def projects(cache: Path) -> None:
    with running(WAKEIQ_INDEX_CACHE_MB="16", WAKEIQ_METRICS_TOKEN="benchmark") as server:
        client, names = server.client(), [f"project {number}" for number in range(1000)]
        for name in names:
            client.save_all(name, [{"content": corpus.note(_chance)} for _ in range(10)])
        client.await_index(names[-1])
        for sweep in (1, 2):
            taken = median_ms(
                lambda name: client.tool("search_context", project=name, query=corpus.question(_chance)), names
            )
            print(f"sweep {sweep} over 1,000 projects: {taken} ms a search, {server.resident_mb()} MB resident")
        client.headers["Authorization"] = "Bearer benchmark"
        print(
            *(line for line in client.send("GET", "/metrics").decode().splitlines() if line.startswith("wakeiq_index"))
        )


def main() -> None:
    parts = {part.__name__: part for part in (footprint, growth, chains, timeline, importing, hook, projects)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder that keeps the filled installations between runs")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    for name in options.only:
        parts[name](options.cache)


if __name__ == "__main__":
    main()
