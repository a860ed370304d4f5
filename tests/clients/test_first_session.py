"""Each agent's first session after a reboot: `wakeiq connect` has been run, and the server is down."""

import re
from dataclasses import dataclass

import pytest

from tests.clients import agents
from tests.clients.machine import ABOUT_REDIS, ABOUT_ROUNDING, ABOUT_THE_SCHEMA, PROJECT, STANDING_NOTE, Machine
from tests.clients.model import Request, Say
from tests.doors import eventually
from wakeiq_client import agent_status

SAVED = "Credit notes have their own number series"
PROMPT = "How do invoices round in the billing module?"
ANSWER = "I kept the job queue in SQLite, because the hosting plan has no room for a second service."


@dataclass
class Session:
    machine: Machine
    agent: agents.RealAgent
    requests: list[Request]


# A group for each agent keeps its tests with the one process that holds its session.
EACH_AGENT = [pytest.param(kind, id=kind.name, marks=pytest.mark.xdist_group(kind.name)) for kind in agents.ALL]


@pytest.fixture(scope="module", params=EACH_AGENT)
def session(request, new_machine):
    with new_machine() as machine:
        machine.fill()
        machine.wakeiq.stop()
        agent = machine.connect(request.param)
        steps = [
            *agent.tool("save_context", project=PROJECT, content=SAVED),
            agent.read("src/schema.ts"),
            agent.shell("node --test"),
            agent.shell("node cache.js"),
            Say(ANSWER),
        ]
        yield Session(machine, agent, agent.converse(PROMPT, steps))


def test_the_tools_are_offered(session):
    assert any(tool.endswith("save_context") for request in session.requests for tool in request.tools)


def test_a_save_is_stored(session):
    assert SAVED in session.machine.texts()


def test_the_first_prompt_comes_with_one_briefing(session):
    assert session.requests[0].text.count(STANDING_NOTE) == 1


def test_the_prompt_recalls_its_note(session):
    assert re.search(rf"this prompt.*\n+- {ABOUT_ROUNDING}", session.requests[0].text)


def test_a_failed_command_recalls_its_fix(session):
    *_, before, after = session.requests
    assert ABOUT_REDIS not in before.text
    assert ABOUT_REDIS in after.text


def test_a_commands_output_is_observed(session):
    assert eventually(lambda: session.machine.observed().get("tests passed")) == "2"


def test_the_repositorys_versions_are_observed(session):
    assert session.machine.observed()["node"] == "18.20.4"


def test_reading_a_file_brings_its_note(session):
    *_, before, after, _, _ = session.requests
    assert ABOUT_THE_SCHEMA not in before.text
    assert ABOUT_THE_SCHEMA in after.text


@pytest.fixture(scope="module")
def record(session):
    """What WakeIQ has of the session, once its answer is in."""
    machine = session.machine
    return eventually(lambda: next((one for one in machine.sessions() if ANSWER in machine.said_in(one)), None))


def test_the_conversation_is_kept_and_nothing_else(session, record):
    assert session.machine.said_in(record) == [PROMPT, ANSWER]


def test_the_record_says_who_worked_where(session, record):
    assert (record["client"], record["branch"]) == (session.agent.name, "main")


def test_a_run_for_one_prompt_is_known_to_be_headless(session, record):
    assert record["is_headless"]


def test_importing_its_transcript_adds_nothing(session, record):
    printed = session.machine.wakeiq.run("import", "--sessions")
    assert "added nothing; 1 there already." in printed
    assert session.machine.said_in(record) == [PROMPT, ANSWER]


def test_the_hooks_are_on_record_as_working(session, record):
    agent, *_ = agent_status.on_this_machine(str(session.machine.wakeiq.data_dir))
    assert {hook.hook for hook in agent.hooks if hook.worked_at} >= {"prompt", "tool", "stop"}
    assert [hook.problem for hook in agent.hooks if hook.failed_at] == []


def test_another_agent_picks_the_work_up_with_no_tool_call(session, record):
    following = agents.ALL[agents.ALL.index(type(session.agent)) - 1]
    requests = session.machine.connect(following).converse("Pick up where we left off", [Say("I will.")])
    assert "no room for a second service" in requests[0].text
