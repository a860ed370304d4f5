"""What `benchmarks.doors` sends to each operation."""

import random
from datetime import UTC, datetime, timedelta
from typing import Any

from benchmarks import corpus
from benchmarks.corpus import PROJECT
from benchmarks.server import Client
from wakeiq_client.failures import causes

_COMMIT = "c0ffee" * 6 + "0000"


class Scene:
    """Fresh arguments for any operation. What one uses up, such as a context to erase, is made here, untimed."""

    def __init__(self, client: Client) -> None:
        self.client, self.chance = client, random.Random(1)
        self.ids = client.save_all(PROJECT, [{"content": corpus.note(self.chance)} for _ in range(100)])
        self._added(*(corpus.note(self.chance) for _ in range(100)))
        corpus.observe(client, "latency", 2000)
        sessions = client.rest("GET", "/sessions", project=PROJECT, limit=100)["sessions"]
        self.sessions = [one["id"] for one in sessions]
        self.files = [file for one in sessions for file in one["files_changed"]] or ["billing/cache.py"]
        for _ in range(3):  # they teach a lesson
            self.erase_session()
        client.await_index(PROJECT)

    def arguments(self, name: str, required: list[str]) -> dict[str, Any]:
        note, question = corpus.note(self.chance), corpus.question(self.chance)
        point = {"entity": "latency", "observation_type": "metric", "value": self.chance.gauss(100, 5)}
        usual = point | {
            **dict.fromkeys(("project", "context_id"), PROJECT),
            **dict.fromkeys(("content", "summary", "objective", "reason"), note),
            **dict.fromkeys(("query", "task", "text"), question),
            "snapshot_id": self.chance.choice(self.ids),
            "snapshot_ids": self.chance.sample(self.ids, 3),
            "contexts": [{"content": corpus.note(self.chance)} for _ in range(10)],
            "observations": [point] * 10,
            "delta_operations": [{"operation": "ADD", "bullet": note}],
            "session": self._label(),
            "timestamp": datetime.now(UTC).isoformat(),
            "session_id": self.chance.choice(self.sessions),
            "files": [self.chance.choice(self.files)],
            "file": "AGENTS.md",
            "name": "acme/shop",
            "commit": _COMMIT,
            "committed_at": 1_700_000_000,
            "fates": [{"id": self.chance.choice(self.sessions), "fate": "merged"}],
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

    def empty_trash(self) -> dict[str, Any]:
        self.erase_context()
        return {"project": PROJECT}

    def settle_inferred_link(self) -> dict[str, Any]:
        for one in self.ids:
            if inferred := self.client.result("reconstruct_reasoning", snapshot_id=one)["inferred"]:
                return {"snapshot_id": one, "target_id": inferred[0]["id"], "verdict": "dismiss"}
        raise LookupError("No link was inferred.")

    def delete_project(self) -> dict[str, Any]:
        return {"project": self._saved(self._label())["project"]}

    def restore_project(self) -> dict[str, Any]:
        self.client.rest("DELETE", "/projects", **(project := self.delete_project()))
        return project

    def rename_project(self) -> dict[str, Any]:
        return self.delete_project() | {"name": self._label()}

    def merge_projects(self) -> dict[str, Any]:
        return self.delete_project() | {"into": self.delete_project()["project"]}

    def retract_observation(self) -> dict[str, Any]:
        return {"observation_id": self._observed("spare")["id"]}

    correct_observation = retract_observation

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

    def settle_suggestion(self) -> dict[str, Any]:
        return self.dismiss_suggestion() | {"keep": "newer", "other": "drop"}

    def erase_bullet(self) -> dict[str, Any]:
        bullet_id = self._added(self._label())["applied"][0]["bullet_id"]
        deleting = [{"operation": "DELETE", "bullet_id": bullet_id}]
        self.client.tool("ace_update_playbook", context_id=PROJECT, delta_operations=deleting)
        return {"bullet_id": bullet_id}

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

    def capture_session(self) -> dict[str, Any]:
        turns = [{"role": role, "text": corpus.note(self.chance)} for role in ("person", "agent")]
        failure = {
            "at": datetime.now(UTC).isoformat(),
            "command": "python manage.py check",
            "error": "python: command not found",
            "signature": causes.digest("python: command not found"),
            "remedy": "instead",
            "fix": "python3 manage.py check",
        }
        return {"project": PROJECT, "session": self._label(), "client": "codex", "turns": turns, "failures": [failure]}

    def erase_session(self) -> dict[str, Any]:
        self.client.rest("POST", "/sessions/capture", **(captured := self.capture_session()))
        return {"session_id": captured["session"]}

    def keep_turn(self) -> dict[str, Any]:
        turns = self.client.rest("GET", f"/sessions/{self.erase_session()['session_id']}")["contexts"]
        return {"snapshot_id": turns[0]["id"]}

    def get_digest(self) -> dict[str, Any]:
        """Of the week up to the last of the sessions."""
        last = self.client.rest("GET", f"/sessions/{self.sessions[0]}", limit=1)["ended_at"]
        since = datetime.fromisoformat(last) - timedelta(days=7)
        return {"project": PROJECT, "since": since.isoformat(), "until": last}

    def explain_code(self) -> dict[str, Any]:
        return {"changes": [{"file": self.chance.choice(self.files), "lines": ["return nil"], "commit": _COMMIT}]}

    def settle_lesson(self) -> dict[str, Any]:
        lesson = self.client.rest("GET", "/lessons", project=PROJECT)["lessons"][0]
        return {"lesson_id": lesson["id"], "verb": "reword", "text": corpus.note(self.chance)}

    def settle_review_item(self) -> dict[str, Any]:
        self.dismiss_suggestion()
        item = self.client.rest("GET", "/review", project=PROJECT, kind="bullets", limit=1)["items"][0]
        return {"item_id": item["id"], "choice": item["choices"][0]["name"]}

    def undo_review_item(self) -> dict[str, Any]:
        item = self.settle_review_item()
        self.client.rest("POST", f"/review/{item['item_id']}/settle", choice=item["choice"])
        return item

    def cancel_task(self) -> dict[str, Any]:
        return {"task_id": self.client.rest("POST", "/tasks", project=PROJECT, objective=self._label())["id"]}

    reassign_task = cancel_task

    def claim_task(self) -> dict[str, Any]:
        return self.cancel_task() | {"agent": "worker"}

    def complete_task(self) -> dict[str, Any]:
        self.client.rest("POST", "/tasks/claim", **(claimed := self.claim_task()))
        return claimed

    fail_task = complete_task

    def reopen_task(self) -> dict[str, Any]:
        self.client.rest("POST", f"/tasks/{(task := self.cancel_task())['task_id']}/cancel")
        return task

    erase_task = reopen_task
