"""The right to destroy, at the command line and across an upgrade."""

from importlib import import_module
from io import StringIO

from django.apps import apps
from django.core.management import call_command

from tests.doors import Agent
from wakeiq.jobs import background


def token_command(team, monkeypatch, *arguments, given=""):
    monkeypatch.setattr("sys.stdin", StringIO(given))
    monkeypatch.setattr(background, "stop", lambda: None)  # the tests' server shares this process
    printed = StringIO()
    call_command("token", *arguments, "--user", team.caller.name, stdout=printed)
    return printed.getvalue().strip()


def may_destroy(agent):
    agent.save("Something")
    return agent.http("DELETE", "/api/v1/projects?project=shop")[0] == 200


def test_a_kept_token_loses_the_right_when_asked(team, monkeypatch):
    secret = token_command(team, monkeypatch, "create", "codex")
    assert may_destroy(Agent(team.port, secret))
    assert token_command(team, monkeypatch, "create", "codex", "--keep", "--no-destroy", given=secret) == secret
    assert not may_destroy(Agent(team.port, secret))
    listed = token_command(team, monkeypatch, "list").splitlines()
    assert [line.split("\t")[0] for line in listed if "may destroy" in line] == ["agent"]


def test_an_upgrade_takes_the_right_from_the_tokens_that_connect_made(team):
    made_by_connect, script = team.token("claude-code"), team.token("my-script")
    import_module("wakeiq.migrations.0004_agents_destroy_nothing").take_the_right_to_destroy(apps, None)
    assert (may_destroy(made_by_connect), may_destroy(script)) == (False, True)
