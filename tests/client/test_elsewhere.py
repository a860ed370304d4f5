"""After `connect --url`, a member's commands go where their agents go."""

import subprocess

import pytest

from tests.client.hooks import choose_port
from tests.doors import WAKEIQ, commit, git
from tests.sessions.conftest import Transcript, said
from wakeiq_client import local

PROMPT = "Where should the job queue live?"


@pytest.fixture
def laptop(install, repository, tmp_path):
    """It has two past sessions, one of them in a repository with capture off."""
    wakeiq = install()
    (folder := wakeiq.home / ".claude/projects/work").mkdir(parents=True)
    Transcript(folder / "monday.jsonl", repository).row("user", PROMPT)
    git(closed := commit(tmp_path / "payroll", "Start", {"a.py": ""}), "config", "wakeiq.capture", "false")
    Transcript(folder / "tuesday.jsonl", closed).row("user", "The bid")
    return wakeiq


def run(wakeiq, *arguments, typed=""):
    done = subprocess.run([WAKEIQ, *arguments], input=typed, env=wakeiq.environment, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_sessions_are_imported_shown_and_reviewed_there(laptop, remote, agent):
    laptop.run("connect", "claude-code", *remote)
    assert f"Turns added at {remote[1]}: 1 in `acme/api`." in run(laptop, "import", "--sessions")
    assert said(agent) == [PROMPT]
    shown = run(laptop, "sessions", "show", "monday")
    assert (PROMPT in shown, f"Using {remote[1]}" in shown) == (True, True)
    assert "are shared: 1 so far" in run(laptop, "sessions", "share", "acme/api")
    assert f"Nothing is waiting.\nUsing {remote[1]}" in run(laptop, "review", "list")
    assert f"0 of 0 lessons in `acme/api`.\nUsing {remote[1]}" in run(
        laptop, "lessons", "list", "--project", "acme/api"
    )


def test_a_token_left_over_from_the_shell_does_not_keep_commands_on_this_machine(laptop, remote, agent):
    choose_port(laptop)
    local.write_private(str(laptop.data_dir / "clients/local.json"), '{"token": "wiq_earlier"}')
    laptop.run("connect", "claude-code", *remote)
    agent.save("The job queue lives in SQLite")
    found = run(laptop, "search", "job queue", "--project", "shop")
    assert ("lives in SQLite" in found, f"Using {remote[1]}, as your agents do." in found) == (True, True)


def test_another_machine_gets_them_only_with_consent_and_after_a_list_of_the_projects(laptop, receiver):
    receiver.respond = lambda path, body: (200, {"project": "acme/api", "added": 1})
    url = f"http://127.1:{receiver.start().port}"  # the receiver, by a name that is not known to be this machine's
    laptop.run("connect", "claude-code", "--capture", "--url", url, "--token", "wiq_token")
    assert "add --capture-conversations" in run(laptop, "import", "--sessions", "--yes")
    asked = run(laptop, "import", "--sessions", "--capture-conversations")
    assert ("acme/api: 1" in asked, "payroll" in asked, "Nothing was sent" in asked) == (True, False, True)
    assert not any("turns" in body for body in receiver.bodies)
    run(laptop, "import", "--sessions", "--capture-conversations", typed="y\n")
    assert [turn["text"] for body in receiver.bodies for turn in body.get("turns", [])] == [PROMPT]
