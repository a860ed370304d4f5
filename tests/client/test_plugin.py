"""The plugin's files, and its hooks as a shell runs them. tests/clients installs it in the real agents."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.client.hooks import choose_port
from tests.doors import WAKEIQ
from wakeiq.api.mcp.tools import tools
from wakeiq_client.setup import plugin_files

ROOT = Path(__file__).parents[2]


def fire(wakeiq, folder, event, *, path=(str(Path(WAKEIQ).parent),), **fields):
    """What Claude Code's hooks for the event print."""
    entries = json.loads((ROOT / "plugin/hooks/claude-code.json").read_text())["hooks"][event]
    sent = json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(folder), **fields})
    environment = wakeiq.environment | {"PATH": os.pathsep.join([*path, os.defpath])}
    commands = [handler["command"] for entry in entries for handler in entry["hooks"]]
    printed = [subprocess.check_output(one, shell=True, input=sent, text=True, env=environment) for one in commands]
    return [json.loads(text) for text in printed if text]


def test_the_files_are_those_that_the_adapters_give():
    stale = [name for name, text in plugin_files.files().items() if (ROOT / name).read_text() != text]
    assert stale == [], "Run: python -m wakeiq_client.setup.plugin_files"


@pytest.mark.parametrize("skill", ["recall", "learn", "handoff"])
def test_a_skill_names_only_tools_and_arguments_that_exist(skill):
    named = set(re.findall(r"`(\w+)`", (ROOT / f"plugin/skills/{skill}/SKILL.md").read_text()))
    called = named & tools().keys()
    assert called
    assert named - called <= {field for tool in called for field in tools()[tool].arguments.model_fields}


def test_without_wakeiq_the_person_is_told_once(install, repository):
    wakeiq = install()
    assert fire(wakeiq, repository, "SessionStart", path=()) == [{"systemMessage": plugin_files.MISSING}]
    assert fire(wakeiq, repository, "UserPromptSubmit", path=(), prompt="Hello") == []


def test_a_first_session_sets_it_up_and_asks_until_the_person_has_chosen(install, repository):
    wakeiq = install()
    choose_port(wakeiq)
    (reply,) = fire(wakeiq, repository, "SessionStart")
    assert "acme/api" in reply["hookSpecificOutput"]["additionalContext"]
    assert "keeps no conversation until you agree" in reply["systemMessage"]
    wakeiq.run("connect", "claude-code", "--plugin", "--no-conversations")
    assert not any(wakeiq.home.glob(".claude*"))
    (reply,) = fire(wakeiq, repository, "SessionStart")
    assert "systemMessage" not in reply


def test_naming_a_server_is_no_consent(connected, agent, repository):
    fire(connected, repository, "UserPromptSubmit", prompt="We will keep the job queue in SQLite")
    assert agent.rest("GET", "/sessions")["sessions"] == []
    connected.run("connect", "claude-code", "--plugin", "--url", connected.environment["WAKEIQ_URL"])
    fire(connected, repository, "UserPromptSubmit", prompt="We will keep the job queue in SQLite")
    assert len(agent.rest("GET", "/sessions")["sessions"]) == 1
