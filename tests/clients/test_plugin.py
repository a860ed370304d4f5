"""Each agent that has plugins installs ours from a git URL, with no `wakeiq connect` before it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.clients import agents
from tests.clients.machine import PROJECT, STANDING_NOTE
from tests.clients.model import Say
from tests.doors import WAKEIQ, commit, eventually
from wakeiq_client.setup.plugin_files import MISSING

ROOT = Path(__file__).parents[2]
SAVED = "Credit notes have their own number series"
ANSWER = "I kept the job queue in SQLite, because the hosting plan has no room for a second service."


def install_plugin(machine, kind):
    source = machine.wakeiq.folder / "wakeiq.git"
    for name in ("plugin", ".claude-plugin"):
        shutil.copytree(ROOT / name, source / name)
    commit(source, "The plugin", {})
    # Not every agent takes a file:// address, so git is told where this one really is.
    url = "https://git.invalid/wakeiq.git"
    rewrite = ["git", "config", "--file", machine.wakeiq.home / ".gitconfig", f"url.{source.as_uri()}.insteadOf", url]
    subprocess.run(rewrite, check=True)
    agent = machine.install(kind)
    agent.install_plugin(url)
    return agent


def put_wakeiq_on_path(machine, agent):
    """As `uv tool install` does. An agent gives a plugin's server little of its environment."""
    script = machine.wakeiq.home / "bin/wakeiq"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nWAKEIQ_DATA_DIR={machine.wakeiq.data_dir} exec {WAKEIQ} "$@"\n')
    script.chmod(0o755)
    agent.environment["PATH"] += f"{os.pathsep}{script.parent}"


def kept(machine):
    return [machine.said_in(session) for session in machine.sessions()]


def test_claude_code_finds_it_valid(machine):
    agent = machine.install(agents.ClaudeCode)
    for folder in (ROOT, ROOT / "plugin"):
        assert "Validation passed" in agent.run("plugin", "validate", folder)


@pytest.mark.parametrize("kind", [agents.ClaudeCode, agents.Codex, agents.Copilot], ids=lambda kind: kind.name)
def test_from_installing_the_plugin_to_connecting_as_well(machine, kind):
    machine.fill()
    agent = install_plugin(machine, kind)

    # WakeIQ is missing: the agent goes on, and the person is told.
    requests = agent.converse("Hello", [Say("Hello.")], *agent.showing_hooks)
    assert "handoff" in requests[0].text
    if kind is not agents.Codex:  # which shows a hook's message only on its screen
        assert MISSING in agent.printed + requests[0].text

    put_wakeiq_on_path(machine, agent)
    requests = agent.converse("Before I agreed", [Say(ANSWER)])
    assert requests[0].text.count(STANDING_NOTE) == 1

    machine.wakeiq.run("connect", agent.name, "--plugin", "--capture-conversations")
    agent.converse("After I agreed", [*agent.tool("save_context", project=PROJECT, content=SAVED), Say(ANSWER)])
    assert SAVED in machine.texts()
    eventually(lambda: ["After I agreed", ANSWER] in kept(machine))
    assert len(kept(machine)) == 1

    machine.wakeiq.run("connect", agent.name)
    agent.server = "wakeiq"
    requests = agent.converse("With both", [*agent.tool("search_context", query="number series"), Say("Found.")])
    assert requests[0].text.count(STANDING_NOTE) == 1
    assert len({tool for tool in requests[-1].tools if tool.endswith("search_context")}) == 1
    assert "plugin_wakeiq_wakeiq__" not in requests[-1].text
    assert requests[-1].text.count(SAVED) > requests[0].text.count(SAVED)
