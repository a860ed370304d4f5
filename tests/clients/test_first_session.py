"""Each agent's first session after a reboot: `wakeiq connect` has been run, and the server is down."""

from dataclasses import dataclass

import pytest

from tests.clients import agents
from tests.clients.machine import ABOUT_REDIS, ABOUT_ROUNDING, PROJECT, STANDING_NOTE, Machine
from tests.clients.model import Request, Say
from wakeiq.client import agent_status

SAVED = "Credit notes have their own number series"


@dataclass
class Session:
    machine: Machine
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
            agent.shell("node --test"),
            agent.shell("node cache.js"),
            Say("Done."),
        ]
        yield Session(machine, agent.converse("How do invoices round in the billing module?", steps))


def test_the_tools_are_offered(session):
    assert any(tool.endswith("save_context") for request in session.requests for tool in request.tools)


def test_a_save_is_stored(session):
    assert SAVED in session.machine.texts()


def test_the_first_prompt_comes_with_one_briefing(session):
    assert session.requests[0].text.count(STANDING_NOTE) == 1


def test_the_prompt_recalls_its_note(session):
    assert ABOUT_ROUNDING in session.requests[0].text.partition("matching this prompt")[2]


def test_a_failed_command_recalls_its_fix(session):
    *_, before, after = session.requests
    assert ABOUT_REDIS not in before.text
    assert ABOUT_REDIS in after.text


def test_a_commands_output_is_observed(session):
    assert session.machine.observed()["tests passed"] == "2"


def test_the_repositorys_versions_are_observed(session):
    assert session.machine.observed()["node"] == "18.20.4"


def test_the_hooks_are_on_record_as_working(session):
    agent, *_ = agent_status.on_this_machine(str(session.machine.wakeiq.data_dir))
    assert {hook.hook for hook in agent.hooks if hook.worked_at} >= {"prompt", "command"}
    assert [hook.problem for hook in agent.hooks if hook.failed_at] == []
