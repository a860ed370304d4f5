"""The shapes that things have on Windows. Nothing here has run there."""

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.client.hooks import Hooks
from tests.doors import eventually
from wakeiq_client import adapters
from wakeiq_client.setup import settings_files

PLAIN = r"C:\Users\ann\AppData\Roaming\uv\tools\wakeiq\Scripts\python.exe"
AWKWARD = r"C:\Users\Ann O'Neil\$tools\python.exe"
DATA = r"C:\Users\ann\AppData\Local\wakeiq"


@pytest.fixture
def connect(monkeypatch, tmp_path):
    """Gives the new text of the agent's hooks file, and writes nothing."""
    monkeypatch.setattr(settings_files.sys, "platform", "win32")

    def edited(client, python, text="", route=True):
        adapter = adapters.BY_NAME[client]
        monkeypatch.setattr(sys, "executable", python)
        path, way = Path(adapter.hooks_file()), settings_files.Route(DATA, None, "") if route else None
        return settings_files.edited(adapter, {path: text}, way)[path]

    return edited


def first_handler(text):
    entry = next(iter(json.loads(text)["hooks"].values()))[0]
    return entry.get("hooks", [entry])[0]


def test_claude_code_runs_the_hook_without_a_shell(connect):
    handler = first_handler(connect("claude-code", AWKWARD))
    assert (handler["command"], handler["args"][-2:]) == (AWKWARD, ["--data-dir", DATA])


@pytest.mark.parametrize("client", ["codex", "gemini", "copilot", "cursor", "vscode"])
def test_a_hooks_line_has_no_backslash_for_a_shell_to_eat(connect, client):
    line = first_handler(connect(client, PLAIN))["command"]
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {line}"], text=True).splitlines()
    assert (words[0], words[-1]) == (PLAIN.replace("\\", "/"), DATA.replace("\\", "/"))
    quoted = first_handler(connect(client, AWKWARD))["command"]
    assert quoted.startswith("& 'C:/Users/Ann O''Neil/$tools/python.exe' -P -m wakeiq hook ")


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_such_hooks_are_replaced_and_removed(connect, client):
    moved = connect(client, PLAIN, connect(client, AWKWARD))
    assert ("Neil" in moved, "wakeiq" in moved) == (False, True)
    assert "wakeiq" not in connect(client, PLAIN, moved, route=False)


def test_what_powershell_prints_is_read(hooks, agent):
    claude = adapters.BY_NAME["claude-code"]
    for event in ("PostToolUse", "PostToolUseFailure"):
        assert any("PowerShell" in entry["matcher"].split("|") for entry in claude.hook_entries({}, event))
    call = {"tool_name": "PowerShell", "tool_input": {"command": "pytest"}}
    hooks.fire("PostToolUse", **call, tool_response={"stdout": "== 41 passed in 1.20s ==\r\n", "stderr": ""})
    assert "41" in [one["value"] for one in agent.get_entity_history(project="acme/api")["matches"]]


@pytest.mark.parametrize(("root", "folder"), [("/c:/src/shop", "C:/src/shop"), ("/home/c:/shop", "/home/c:/shop")])
def test_cursors_root_is_a_folder(root, folder):
    event = adapters.BY_NAME["cursor"].read({"hook_event_name": "sessionStart", "workspace_roots": [root]})
    assert event.folder == folder


def test_without_fork_an_answer_is_still_sent_after_its_hook_has_ended(install, receiver, repository, tmp_path):
    has_ended = threading.Event()
    receiver.respond = lambda path, body: has_ended.wait(60) and (200, {"project": "acme/api", "added": 1})
    wakeiq = install(WAKEIQ_URL=f"http://127.0.0.1:{receiver.start().port}", WAKEIQ_TOKEN="wiq_token")
    (tmp_path / "sitecustomize.py").write_text("import os; del os.fork")
    stop = {"hook_event_name": "Stop", "session_id": "s1", "cwd": str(repository), "last_assistant_message": "Done."}
    Hooks(wakeiq, repository).send(stop, PYTHONPATH=str(tmp_path))
    eventually(lambda: receiver.bodies)
    assert list(wakeiq.data_dir.glob("spool/*/*.json"))
    has_ended.set()
    eventually(lambda: not list(wakeiq.data_dir.glob("spool/*/*.json")))
    assert receiver.bodies[0]["turns"][0]["text"] == "Done."


@pytest.mark.parametrize(("mode", "is_typed"), [("interactive", True), ("non-interactive", False)])
def test_without_ps_copilots_transcript_says_whether_a_person_types(connected, repository, mode, is_typed):
    (only_git := connected.folder / "bin").mkdir()
    (only_git / "git").symlink_to(shutil.which("git"))

    def prompt(text):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": str(repository), "prompt": text}
        return Hooks(connected, repository, "copilot").send(event, PATH=str(only_git)).get("additionalContext", "")

    assert "standing note" not in prompt("Remember that we use Node 22")
    (transcript := connected.home / ".copilot/session-state/s1/events.jsonl").parent.mkdir(parents=True)
    row = {"type": "system.message", "data": {"content": f"You are running in {mode} mode."}}
    transcript.write_text(json.dumps(row) + "\n")
    assert ("standing note" in prompt("Remember that we use pnpm")) == is_typed
