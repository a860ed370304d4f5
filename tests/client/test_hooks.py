import json
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from contexts.models import Context, Origin
from tests.client.hooks import Hooks
from tests.doors import commit, git
from wakeiq_client import local

REFUNDS = "Refunds go through the ledger, never straight to Stripe"
ABOUT_REFUNDS = "add partial refunds to the ledger"
FIX = "Fixed ECONNREFUSED 127.0.0.1:6379 in the tests by starting Redis first"
ERROR = "Error: connect ECONNREFUSED 127.0.0.1:6379"


@pytest.fixture
def notes(agent, needs_model):
    agent.save_all([REFUNDS, FIX], project="acme/api")
    agent.indexed("acme/api")


def observed(agent):
    return {one["name"]: one["value"] for one in agent.get_entity_history(project="acme/api")["matches"]}


def current_texts(team):
    return list(Context.objects.within(team.caller).current().values_list("content", flat=True))


def test_a_prompt_recalls_a_clear_match_once(hooks, notes):
    assert REFUNDS in hooks.prompt(ABOUT_REFUNDS)
    assert hooks.prompt(ABOUT_REFUNDS) == ""


def test_an_unrelated_prompt_recalls_nothing(hooks, notes):
    assert hooks.prompt("make the logo bigger") == ""


def test_a_failed_command_recalls_its_fix(hooks, notes):
    assert FIX in hooks.failed_command("node x", ERROR)


def test_a_prompt_does_not_repeat_the_briefing(hooks, notes):
    assert REFUNDS in hooks.start()
    assert hooks.prompt(ABOUT_REFUNDS) == ""


def test_a_subagent_gets_what_its_parent_was_given(hooks, notes):
    hooks.failed_command("node x", ERROR)
    assert FIX in hooks.failed_command("node x", ERROR, agent_id="helper")


def test_an_id_that_a_note_quotes_does_not_count_as_given(hooks, agent, needs_model):
    refunds = agent.save(REFUNDS, project="acme/api")
    agent.save(f"Deploys run through Jenkins at night (id: {refunds})", project="acme/api")
    agent.indexed("acme/api")
    assert refunds in hooks.prompt("when do deploys run through Jenkins")
    assert REFUNDS in hooks.prompt(ABOUT_REFUNDS)


def test_only_a_version_on_the_default_branch_puts_a_decision_up_for_review(hooks, agent, repository):
    agent.save("Stay on Vite 5", project="acme/api", assumes=["node < 20"])
    git(repository, "checkout", "-b", "trial")
    commit(repository, "Try Node 22", {".nvmrc": "22.1.0\n"})
    assert "22.1.0" not in hooks.start()
    git(repository, "branch", "-f", "main")
    assert "“node < 20”, but node became 22.1.0" in hooks.start()


def test_a_known_commands_output_is_observed(hooks, agent):
    assert hooks.command("cd app && uv run pytest -q 2>&1 | tail", "== 9 passed in 1.00s ==") == ""
    assert observed(agent)["tests passed"] == "9"


def test_an_old_log_is_not_observed(hooks, agent):
    hooks.start()
    hooks.command("cat old.log", "== 7 passed in 1.00s ==")
    assert observed(agent) == {"node": "18.20.4"}


def test_nothing_is_recorded_with_capture_off(hooks, team, agent, repository):
    agent.save("A note", project="acme/api")
    git(repository, "config", "wakeiq.capture", "false")
    assert "A note" in hooks.start()
    hooks.command("pytest", "== 11 passed in 1.00s ==")
    hooks.compact("We fixed the rounding")
    assert (observed(agent), current_texts(team)) == ({}, ["A note"])


def test_a_summary_takes_the_place_of_its_sessions_last(hooks, team):
    hooks.compact("We began")
    hooks.compact("<analysis>Scratch notes</analysis>\n<summary>\nThen we finished\n</summary>")
    assert current_texts(team) == ["Then we finished"]


def test_a_summary_is_marked_as_captured(hooks, team):
    hooks.compact("We began")
    assert Context.objects.within(team.caller).get().origin == Origin.CAPTURED


def test_a_read_only_token_still_recalls_on_a_failed_test_run(hooks, team, notes):
    hooks.wakeiq.environment["WAKEIQ_TOKEN"] = team.token("reader", read_only=True).token
    assert FIX in hooks.failed_command("pytest", f"{ERROR}\n1 failed in 0.10s")


@pytest.fixture(params=["stopped", "hanging", "failing"])
def bad_server(request, receiver):
    receiver.respond = lambda path, body: (500, {})
    if request.param == "failing":
        receiver.start()
    with closing(socket.create_server(("127.0.0.1", receiver.port)) if request.param == "hanging" else socket.socket()):
        timeout = "1.5" if request.param == "hanging" else "60"
        yield {"WAKEIQ_URL": f"http://127.0.0.1:{receiver.port}", "WAKEIQ_HOOK_TIMEOUT": timeout}


def test_a_bad_server_makes_the_briefing_one_line_that_says_so(hooks, bad_server):
    hooks.wakeiq.environment |= bad_server
    (line,) = hooks.start().splitlines()
    assert "`acme/api`" in line
    assert "no briefing" in line


def test_a_bad_server_leaves_other_hooks_silent(hooks, bad_server):
    hooks.wakeiq.environment |= bad_server
    assert [hooks.prompt("why"), hooks.command("pytest", "1 passed"), hooks.compact("We began")] == ["", "", ""]


def test_a_summary_waits_on_disk_masked_until_the_server_takes_it(hooks, team):
    token = hooks.wakeiq.environment["WAKEIQ_TOKEN"]
    hooks.wakeiq.environment["WAKEIQ_TOKEN"] = "wiq_revoked"
    hooks.compact("We moved to redis://:swordfish77@cache")
    assert b"swordfish77" not in hooks.wakeiq.stored_bytes()
    hooks.wakeiq.environment["WAKEIQ_TOKEN"] = token
    hooks.start()
    assert current_texts(team)[0].startswith("We moved to redis")


@pytest.mark.parametrize("sent", ["", "[1", "[]", "{}", '{"hook_event_name": "PostToolUse"}', '{"hook_event_name": 1}'])
def test_a_hook_is_silent_on_what_it_cannot_read(hooks, sent):
    assert hooks.send(sent) == {}


def test_a_hook_gives_up_on_a_pipe_that_stays_open(connected):
    environment = connected.environment | {"WAKEIQ_HOOK_TIMEOUT": ""}
    with subprocess.Popen([*local.program(), "hook"], stdin=subprocess.PIPE, env=environment) as hook:
        assert hook.wait(60) == 0


def test_vs_code_beside_claude_code_gets_one_briefing(install, remote, repository):
    wakeiq = install(WAKEIQ_HOOK_TIMEOUT="60")

    def those_that_brief(*clients):
        event = {"source": "new", "timestamp": "2027-01-02T07:47:16.693Z"}
        return [client for client in clients if Hooks(wakeiq, repository, client).fire("SessionStart", **event)]

    wakeiq.run("connect", "claude-code", *remote)
    wakeiq.run("connect", "copilot", *remote)
    assert those_that_brief("claude-code", "copilot") == ["claude-code"]
    wakeiq.run("connect", "vscode", *remote)
    assert those_that_brief("claude-code", "copilot", "vscode") == ["vscode"]
    assert Hooks(wakeiq, repository, "claude-code").start()


def test_a_prompts_hook_loads_nothing_slow(hooks, repository):
    hooks.prompt("why")  # git's settings are cached from here on
    event = {"hook_event_name": "UserPromptSubmit", "cwd": str(repository), "prompt": "why"}
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "wakeiq", "hook"],
        input=json.dumps(event),
        env=hooks.wakeiq.environment,
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "wakeiq_client.handlers" in loaded
    assert not loaded & {"django", "http.client", "ssl", "dataclasses", "argparse", "platformdirs"}


def test_the_person_is_told_of_a_new_standing_note(hooks, repository):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "cwd": str(repository)}
    assert "standing note" in hooks.send(event | {"prompt": "Remember that we use pnpm"})["systemMessage"]
