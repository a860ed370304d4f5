"""Time every tool, REST route, page and command at several sizes. Prints a Markdown table of median milliseconds."""

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import quote

from benchmarks import corpus, embedded
from benchmarks.corpus import PROJECT
from benchmarks.server import PROGRAM, Client, Server, milliseconds

_SECONDS_EACH, _MOST_CALLS = 0.25, 40
# These start a long job on the whole project, which would slow whatever is timed after them.
_LAST = ("prune_expired_contexts", "reindex_project")
_PAGES = "/ /contexts /contexts?q={query} /contexts/{snapshot_id} /recall?text={query} /cognitive /world-model"
_PAGES += f" /world-model?entity=latency /playbooks /playbooks/{PROJECT} /settings /settings/alerts /settings/data"
_PAGES += " /settings/members"


class Scene:
    """Fresh arguments for any operation. What one uses up, such as a context to erase, is made here, untimed."""

    def __init__(self, client: Client) -> None:
        self.client, self.chance = client, random.Random(1)
        self.ids = [one["id"] for one in client.result("load_context", project=PROJECT, limit=100)["contexts"]]

    def arguments(self, name: str, required: list[str]) -> dict[str, Any]:
        note, question = corpus.note(self.chance), corpus.question(self.chance)
        point = {"entity": "latency", "observation_type": "metric", "value": self.chance.gauss(100, 5)}
        usual = point | {
            **dict.fromkeys(("project", "context_id"), PROJECT),
            **dict.fromkeys(("content", "summary"), note),
            **dict.fromkeys(("query", "task", "text"), question),
            "snapshot_id": self.chance.choice(self.ids),
            "snapshot_ids": self.chance.sample(self.ids, 3),
            "contexts": [{"content": corpus.note(self.chance)} for _ in range(10)],
            "observations": [point] * 10,
            "delta_operations": [{"operation": "ADD", "bullet": note}],
            "session": self._label(),
            "timestamp": datetime.now(UTC).isoformat(),
            "command": "pytest",
            "output": "=== 41 passed in 1.20s ===",
        }
        special = getattr(self, name)() if hasattr(self, name) else {}
        return {field: usual[field] for field in required if field not in special} | special

    def _label(self) -> str:
        return f"x{self.chance.getrandbits(48):x}"

    def _saved(self, project: str = PROJECT, **more: Any) -> Any:
        return self.client.result("save_context", project=project, content=corpus.note(self.chance), **more)

    def _observed(self, entity: str) -> Any:
        return self.client.result("add_observation", project=PROJECT, entity=entity, observation_type="metric", value=1)

    def _added(self, *texts: str) -> Any:
        deltas = [{"operation": "ADD", "bullet": text} for text in texts]
        return self.client.result("ace_update_playbook", context_id=PROJECT, delta_operations=deltas)

    def search_context(self) -> dict[str, Any]:
        return {"project": PROJECT}

    get_causal_graph = search_context

    def load_context(self) -> dict[str, Any]:
        return {"limit": 10}

    def prime_context(self) -> dict[str, Any]:
        return {"task": corpus.question(self.chance)}

    def update_context(self) -> dict[str, Any]:
        return {"rationale": corpus.note(self.chance)}

    def get_context_version(self) -> dict[str, Any]:
        self.client.tool("update_context", snapshot_id=(saved := self._saved()["id"]), content=self._label())
        return {"snapshot_id": saved, "number": 1}

    def erase_context(self) -> dict[str, Any]:
        self.client.tool("update_context", snapshot_id=(saved := self._saved()["id"]), forget=True)
        return {"snapshot_id": saved}

    def settle_inferred_link(self) -> dict[str, Any]:
        for one in self.ids:
            if inferred := self.client.result("reconstruct_reasoning", snapshot_id=one)["inferred"]:
                return {"snapshot_id": one, "target_id": inferred[0]["id"], "verdict": "dismiss"}
        raise LookupError("No link was inferred.")

    def delete_project(self) -> dict[str, Any]:
        return {"project": self._saved(self._label())["project"]}

    def rename_project(self) -> dict[str, Any]:
        return self.delete_project() | {"name": self._label()}

    def merge_projects(self) -> dict[str, Any]:
        return self.delete_project() | {"into": self.delete_project()["project"]}

    def retract_observation(self) -> dict[str, Any]:
        return {"observation_id": self._observed("spare")["id"]}

    def delete_entity(self) -> dict[str, Any]:
        self._observed(entity := self._label())
        return {"entity": entity}

    def merge_entities(self) -> dict[str, Any]:
        return self.delete_entity() | {"into": self.delete_entity()["entity"]}

    def watch_entity(self) -> dict[str, Any]:
        return {"alert_above": 900}

    def extract_observations(self) -> dict[str, Any]:
        return {"text": f"Coverage is {self.chance.randrange(100)}% and we are on Node 22.1.0"}

    def undo_revision(self) -> dict[str, Any]:
        return {"number": self._added(self._label())["version"]}

    def dismiss_suggestion(self) -> dict[str, Any]:
        one, other = self._label(), self._label()
        return {
            "suggestion_id": self._added(f"Prefer {one} to {other}", f"Prefer {other} to {one}")["suggestions"][0]["id"]
        }

    def import_playbook(self) -> dict[str, Any]:
        return {"text": f"## Rules\n[{self._label()}-00001] helpful=1 harmful=0 :: {corpus.note(self.chance)}"}

    def ace_reflect(self) -> dict[str, Any]:
        begun = self.client.result("ace_generate", context_id=PROJECT, query=corpus.question(self.chance))
        return {"trajectory_id": begun["trajectory_id"], "outcome": "success", "lessons": [corpus.note(self.chance)]}

    def ace_curate(self) -> dict[str, Any]:
        return {"insights": [corpus.note(self.chance)]}

    def dismiss_pattern(self) -> dict[str, Any]:
        project, cycle = self._label(), ("decision", "file_edit", "research") * 20
        self.client.save_all(project, [{"content": self._label(), "action_type": action} for action in cycle])
        self.client.await_index(project)
        found = self.client.result("detect_patterns", project=project)["patterns"]
        return {"project": project, "pattern_id": found[0]["id"]}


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
        path = page.format(query=quote(corpus.question(scene.chance)), snapshot_id=scene.ids[0])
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
        **dict.fromkeys(("login", "token list", "member list", "doctor", "backup", "export ../export.jsonl"), ""),
        **dict.fromkeys((f"import ../../{notes.name} --project imported", "demo"), ""),
    }
    for command, given in commands.items():
        began = time.perf_counter()
        subprocess.run(
            [PROGRAM, *command.split()],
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder that keeps the filled installations between runs")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--only", nargs="+", default=[], help="names of operations, `pages` or `commands`")
    options = parser.parse_args()
    embedded.start()
    table: dict[str, list[str]] = {}
    for size in options.sizes:
        with corpus.serving(options.cache, size) as server:
            for name, taken in measure(server, options.only):
                table.setdefault(name, []).append(f"{taken:,.{int(taken < 100)}f}")
                print(size, name, table[name][-1], file=sys.stderr)
    print("| Call |", " | ".join(f"{size:,}" for size in options.sizes), "|\n|---|" + "--:|" * len(options.sizes))
    for name, cells in table.items():
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
