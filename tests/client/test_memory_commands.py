"""An agent's tools from a shell."""

import json
import os
import subprocess

import pytest

from tests.doors import commit

NOTE = "Refunds go through the ledger, never straight to Stripe"


def test_save_goes_to_the_repositorys_project(connected, repository, agent):
    assert "Saved in `acme/api`" in connected.run(
        "save", "-", input=f"{NOTE} <private>Zanzibar", cwd=repository / "src"
    )
    assert [card["summary"] for card in agent.load_context(project="acme/api")["contexts"]] == [NOTE]


def test_search_prints_what_an_agent_would_read(connected, repository, agent):
    agent.save(NOTE, project="acme/api")
    assert NOTE in connected.run("search", "refunds", "ledger", cwd=repository)


def test_json_gives_the_whole_result(connected, agent):
    saved = agent.save(NOTE)
    result = json.loads(connected.run("search", "refunds", "--project", "shop", "--json"))
    assert [card["id"] for card in result["contexts"]] == [saved]


def test_brief_has_a_pinned_note(connected, repository):
    connected.run("save", "--pin", NOTE, cwd=repository)
    assert f"Standing notes:\n- {NOTE}" in connected.run("brief", cwd=repository)


def test_a_refusal_names_its_cause(connected, repository):
    assert "`content`" in connected.run("save", " ", cwd=repository, succeeds=False)


def test_save_names_similar_notes_and_no_tool_to_call(connected, repository, agent):
    earlier = agent.save("The export of invoices runs every night at two", project="acme/api")
    agent.indexed("acme/api")
    printed = connected.run("save", "The export of invoices runs every night at three", cwd=repository)
    assert earlier in printed
    assert "update_context" not in printed


def test_save_takes_a_reason_and_what_it_replaces(connected, agent):
    earlier = agent.save("Refunds go straight to Stripe")
    connected.run("save", NOTE, "--project", "shop", "--why", "The books must balance", "--replaces", earlier)
    (note,) = agent.load_context()["contexts"]
    assert (note["summary"], note["rationale"], note["source"]) == (NOTE, "The books must balance", "shell")


def test_show_prints_a_long_note_whole(connected, agent):
    assert "The end" in connected.run("show", agent.save(f"{NOTE}. " * 300 + "The end"))


def test_a_note_is_pinned_and_unpinned(connected, agent):
    saved = agent.save(NOTE)
    for command, is_pinned in (("pin", True), ("unpin", False)):
        assert NOTE in connected.run(command, saved)
        assert agent.get_context(snapshot_id=saved)["pinned"] == is_pinned


def test_forgetting_can_be_undone(connected, agent):
    saved = agent.save(NOTE)
    connected.run("forget", saved)
    assert agent.load() == []
    connected.run("forget", saved, "--undo")
    assert agent.load() == [saved]


@pytest.mark.parametrize("path", ["/mcp", "/mcp/?toolsets=all", "/api/v1"])
def test_the_address_may_be_copied_from_an_agents_settings(connected, agent, path):
    agent.save(NOTE)
    connected.environment["WAKEIQ_URL"] += path
    assert NOTE in connected.run("search", "refunds", "--project", "shop")


@pytest.mark.parametrize("url", ["127.0.0.1:{}", "http://127.0.0.1:{}/memory", "http://127.0.0.1:{}000", "http://"])
def test_a_bad_address_is_named(connected, agent, url):
    connected.environment["WAKEIQ_URL"] = url.format(agent.port)
    assert "is no server's address" in connected.run("search", "refunds", succeeds=False)


def test_a_reader_that_leaves_early_is_no_error(connected, agent):
    gone, unread = os.pipe()
    os.close(gone)
    short, long = agent.save(NOTE), agent.save(f"{NOTE}. " * 3000)
    for command in (["show", short], ["show", long], ["member", "list"], ["observe", "--project", "shop"]):
        options = {"env": connected.environment, "cwd": connected.folder, "input": b"Python 3.11.9\n"}
        done = subprocess.run([connected.program, *command], stdout=unread, stderr=subprocess.PIPE, **options)
        assert done.returncode == 0
        assert b"pipe" not in done.stderr
    os.close(unread)
    assert b"python: 3.11.9" in done.stderr


def test_why_takes_a_file_or_a_line(connected, repository, agent):
    commit(repository, "Book refunds", {"src/refunds.py": "LEDGER = open_the_ledger()\n"})
    (repository / "src/refunds.py").write_text("LEDGER = open_the_ledger()\nSTRIPE = None\n")
    agent.save(NOTE, project="acme/api")
    assert "Book refunds" in connected.run("why", "refunds.py:1", cwd=repository / "src")
    whole = connected.run("why", repository / "src/refunds.py")
    assert "Book refunds" in whole and "Not committed yet." in whole
    assert "has no line 3" in connected.run("why", "src/refunds.py:3", cwd=repository, succeeds=False)
    assert "is not a file" in connected.run("why", "src", cwd=repository, succeeds=False)
