"""Time every tool, REST route, page and command at several sizes. Prints a Markdown table of median milliseconds."""

import argparse
import json
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote

from benchmarks import corpus, embedded, large
from benchmarks.corpus import PROJECT
from benchmarks.scene import Scene
from benchmarks.server import PROGRAM, Server, milliseconds

_SECONDS_EACH, _MOST_CALLS = 0.25, 40
# These start a long job on the whole project, which would slow whatever is timed after them.
_LAST = ("prune_expired_contexts", "reindex_project")
_PAGES = "/ /contexts /contexts?q={query} /contexts/{snapshot_id} /recall?text={query} /cognitive /world-model"
_PAGES += f" /world-model?entity=latency /playbooks /playbooks/{PROJECT} /settings /settings/alerts /settings/data"
_PAGES += " /settings/members /sessions /sessions?q={query} /sessions/{session_id} /review /tasks"


def _typical(call: Callable[[Any], object], fresh_input: Callable[[], Any]) -> float:
    """The median after one call that warms up. A slow call is repeated less often."""
    call(fresh_input())
    taken: list[float] = []
    while len(taken) < _MOST_CALLS and (len(taken) < 3 or sum(taken) < 1000 * _SECONDS_EACH):
        taken += milliseconds(call, [fresh_input()])
    return median(taken)


def _operation(scene: Scene, operation: Any) -> Iterator[tuple[str, float]]:
    required = [name for name, field in operation.arguments.model_fields.items() if field.is_required()]
    fresh = partial(scene.arguments, operation.name, required)

    def over_rest(arguments: dict[str, Any]) -> None:
        scene.client.rest(operation.method, operation.path.format(**arguments), **arguments)

    def over_mcp(arguments: dict[str, Any]) -> None:
        scene.client.tool(operation.name, **arguments)

    for door, call in [("MCP", over_mcp)] * bool(operation.toolset) + [("REST", over_rest)]:
        yield f"{door} `{operation.name}`", _typical(call, fresh)
        if operation.effect != "reads" and operation.name not in _LAST:
            scene.client.await_index(PROJECT)


def _pages(server: Server, scene: Scene) -> Iterator[tuple[str, float]]:
    browser = server.browser()

    def address(page: str) -> str:
        path = page.format(
            query=quote(corpus.question(scene.chance)), snapshot_id=scene.ids[0], session_id=scene.sessions[0]
        )
        return f"{path}{'&' if '?' in path else '?'}project={PROJECT}"

    for page in _PAGES.split():
        yield f"page `{page}`", _typical(partial(browser.send, "GET"), partial(address, page))


def _commands(server: Server, scene: Scene) -> Iterator[tuple[str, float]]:
    corpus.write_notes(notes := server.folder / "notes.jsonl", 100)
    (home := server.folder / "home").mkdir()
    (repository := home / PROJECT).mkdir()
    environment = server.environment | {"HOME": str(home), "XDG_CONFIG_HOME": str(home), "CLAUDE_CONFIG_DIR": str(home)}
    prompt = {"hook_event_name": "UserPromptSubmit", "cwd": str(repository), "prompt": corpus.question(scene.chance)}
    commands = {
        "status": "",
        "connect claude-code": "",
        "hook --client claude-code": json.dumps(prompt),
        f"observe --project {PROJECT}": "=== 41 passed in 1.20s ===",
        **dict.fromkeys(("search timeouts", "save 'Carts are kept for a week'", "brief", "digest"), ""),
        **dict.fromkeys(("sessions list", "lessons list", "rules list", "review list"), ""),
        **dict.fromkeys(("login", "token list", "member list", "doctor", "backup", "export ../export.jsonl"), ""),
        **dict.fromkeys((f"import ../../{notes.name} --project imported", "demo"), ""),
    }
    for command, given in commands.items():
        began = time.perf_counter()
        subprocess.run(
            [PROGRAM, *shlex.split(command)],
            input=given.encode(),
            env=environment,
            cwd=repository,
            capture_output=True,
            check=True,
        )
        yield f"command `{command.split()[0]}`", 1000 * (time.perf_counter() - began)


def measure(server: Server, only: list[str]) -> Iterator[tuple[str, float]]:
    from wakeiq.api.operations import all_operations

    scene = Scene(server.client())
    chosen = [one for one in all_operations().values() if not only or one.name in only]
    if not only or "pages" in only:
        yield from _pages(server, scene)
    for operation in sorted(chosen, key=lambda one: one.effect != "reads"):
        if operation.name not in _LAST:
            yield from _operation(scene, operation)
    if not only or "commands" in only:
        yield from _commands(server, scene)
    for name in _LAST:
        if all_operations()[name] in chosen:
            yield from _operation(scene, all_operations()[name])


def _with_transcripts(cache: Path, transcripts: Path) -> Path:
    if not (folder := cache / "transcripts").exists():
        server = Server(unfinished := cache / "transcripts.unfinished")
        server.command("import", transcripts, "--project", PROJECT)
        server.start().await_index(PROJECT)
        server.stop()
        unfinished.rename(folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder that keeps the filled installations between runs")
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000], help="of projects of made-up turns")
    parser.add_argument("--transcripts", type=Path, help="a folder of real ones, for one more column")
    parser.add_argument("--only", nargs="+", default=[], help="names of operations, `pages` or `commands`")
    options = parser.parse_args()
    embedded.start()
    table: dict[str, list[str]] = {}
    folders = {f"{size:,}": large.prepared(options.cache, size, "turns") for size in options.sizes}
    if options.transcripts:
        folders["Real"] = _with_transcripts(options.cache, options.transcripts)
    for size, folder in folders.items():
        with corpus.serving_copy(folder) as server:
            for name, taken in measure(server, options.only):
                table.setdefault(name, []).append(f"{taken:,.{int(taken < 100)}f}")
                print(size, name, table[name][-1], file=sys.stderr)
    print("| Call |", " | ".join(folders), "|\n|---|" + "--:|" * len(folders))
    for name, cells in table.items():
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
