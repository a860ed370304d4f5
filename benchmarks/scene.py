"""What `benchmarks.doors` sends to each operation."""

import random
from datetime import UTC, datetime
from typing import Any

from benchmarks import corpus
from benchmarks.corpus import PROJECT
from benchmarks.server import Client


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
