"""With leave, an LLM proposes notes from a finished session."""

import json

import pytest

from brain.jobs import tend_sessions
from tests.doors import ago, ids
from tests.sessions.conftest import capture
from wakeiq.config import config

SAID = ("Why not keep the carts in Redis?", "A restart loses them there, so the carts go into PostgreSQL.")
FINDING = "Carts are kept in PostgreSQL"


@pytest.fixture
def read(agent, llm, monkeypatch):
    """Returns what waits for review afterwards."""

    def run(at, has_leave=True, cites_a_turn=True):
        capture(agent, *SAID, at=at)
        cited = ids(agent.rest("GET", "/sessions/monday"))[1:] if cites_a_turn else ["ctx_made_up"]
        llm.replies["Findings"] = [{"findings": [{"kind": "decision", "text": FINDING, "turn_ids": cited}]}]
        monkeypatch.setattr(config, "llm_sessions", has_leave)
        tend_sessions.function()
        return str(agent.rest("GET", "/review", project="shop")["items"])

    return run


def test_a_finding_waits_for_a_person(agent, read):
    assert FINDING in read(ago(hours=1))
    assert agent.load() == []


def test_a_finding_must_cite_a_turn(read):
    assert FINDING not in read(ago(hours=1), cites_a_turn=False)


def test_a_session_that_is_going_on_is_not_read(read):
    assert FINDING not in read(ago(minutes=1))


def test_without_leave_no_turn_reaches_the_llm(read, llm):
    read(ago(hours=1), has_leave=False)
    assert "carts" not in str(llm.bodies)


def test_a_long_session_is_read_whole_in_parts_that_a_small_model_holds(agent, llm, monkeypatch):
    said = [f"Step {number}: " + "the carts go into PostgreSQL. " * 18 + "Done." for number in range(40)]
    capture(agent, *said, at=ago(hours=1))
    llm.replies["Findings"] = [{"findings": []}]
    monkeypatch.setattr(config, "llm_sessions", True)
    tend_sessions.function()
    prompts = [body["messages"][1]["content"] for body in llm.bodies]
    read = [turn["text"] for prompt in prompts for turn in json.loads(prompt)["turns"]]
    assert [text for text in read if text.startswith("Step ")] == said
    assert max(map(len, prompts)) < 10_000
