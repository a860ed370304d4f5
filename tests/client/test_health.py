"""A hook keeps its failures from the agent, so the person must be shown them."""

import json
import subprocess

import pytest
from bs4 import BeautifulSoup
from django.template.loader import render_to_string

from brain.hooks import health as hook_health
from tests.client.hooks import Hooks
from tests.doors import WAKEIQ
from wakeiq.config import config
from wakeiq.errors import Refused
from wakeiq.management.base import caller_named

BAD_TOKEN = {"WAKEIQ_TOKEN": "wiq_revoked"}


@pytest.fixture
def claude(install, remote, repository):
    wakeiq = install(WAKEIQ_HOOK_TIMEOUT="60")
    wakeiq.run("connect", "claude-code", *remote)
    return Hooks(wakeiq, repository, "claude-code")


def status_line(hooks, title):
    lines = status(hooks.wakeiq).splitlines()
    return next(line for line in lines if line.strip().startswith(title))


def status(wakeiq):
    done = subprocess.run([WAKEIQ, "status"], env=wakeiq.environment, capture_output=True, text=True)
    return done.stdout


def prompt_with_a_bad_token(hooks):
    event = {"hook_event_name": "UserPromptSubmit", "cwd": str(hooks.folder), "prompt": "why"}
    assert hooks.send(event, **BAD_TOKEN) == {}


def page_text(caller):
    return " ".join(
        BeautifulSoup(render_to_string("parts/agents.html", {"caller": caller}), "html.parser").text.split()
    )


def test_status_says_when_no_hook_has_run(claude):
    assert "No hook has run yet" in status(claude.wakeiq)


def test_status_says_when_each_hook_last_worked(claude):
    claude.start()
    assert "worked 20" in status_line(claude, "Session start")
    assert "nothing to do yet" in status_line(claude, "Prompt")
    assert "in 7 days\n  Hooks spoke 1 time and added" in status(claude.wakeiq)


def test_status_says_what_went_wrong(claude):
    prompt_with_a_bad_token(claude)
    assert "FAILED" in (line := status_line(claude, "Prompt"))
    assert "token is not valid" in line


def test_a_failure_stays_on_record_once_the_hook_works_again(claude):
    prompt_with_a_bad_token(claude)
    claude.prompt("why")
    assert "last failed" in status_line(claude, "Prompt")


def test_a_command_with_nothing_to_send_does_not_hide_a_failure(claude):
    claude.send({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"cmd": "a new shape"}})
    claude.command("ls", "README.md")
    assert "FAILED" in status_line(claude, "Command or file")


def test_status_notices_hooks_that_were_taken_out_of_the_settings(claude):
    (claude.wakeiq.home / ".claude/settings.json").write_text("{}")
    assert "Its hooks are no longer in" in status(claude.wakeiq)


def test_status_notices_an_installation_that_has_moved(claude):
    profile = claude.wakeiq.data_dir / "clients/claude-code.json"
    profile.write_text(json.dumps(json.loads(profile.read_text()) | {"python": "/gone/python"}))
    assert "/gone/python, which is gone" in status(claude.wakeiq)


def test_doctor_fails_while_a_hook_does(claude, monkeypatch):
    monkeypatch.setattr(config, "data_dir", claude.wakeiq.data_dir)
    prompt_with_a_bad_token(claude)
    with pytest.raises(Refused, match=r"Claude Code, prompt: .*token is not valid"):
        hook_health.hooks()
    claude.prompt("why")
    assert "Claude Code last worked: prompt 20" in hook_health.hooks()


def test_the_dashboard_shows_this_machines_hooks_to_its_operator_alone(claude, new_team, monkeypatch):
    monkeypatch.setattr(config, "data_dir", claude.wakeiq.data_dir)
    prompt_with_a_bad_token(claude)
    assert "Prompt ✕ Failed just now: The server refused" in page_text(caller_named(None))
    assert page_text(new_team().caller) == ""


def test_a_teams_dashboard_shows_each_member_their_own_hooks(claude, team, new_team):
    claude.start()
    prompt_with_a_bad_token(claude)
    claude.start()
    assert "Session start ✓ just now Prompt ✕ Failed just now" in page_text(team.caller)
    assert page_text(new_team().caller) == ""


def test_status_and_stop_see_a_server_on_postgresql(install, postgres):
    wakeiq = install(DATABASE_URL=postgres.migrated_database())
    wakeiq.start()
    assert f":{wakeiq.port} as process {wakeiq.process.pid}" in wakeiq.run("status")
    assert wakeiq.run("stop") == "Stopped.\n"
    assert "not running" in wakeiq.run("status", succeeds=False)
