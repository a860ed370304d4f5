"""The agents that say what their summary is when they compact their context."""

import pytest

from tests.clients.agents import ClaudeCode, Codex, OpenCode
from tests.clients.machine import PROJECT
from tests.clients.model import Say
from tests.doors import eventually

SUMMARY = "We moved the job queue to SQLite, and the retries are still to do."
MORE_THAN_FITS = 2_000_000


def summaries(machine):
    kept = [text for session in machine.sessions() for text in machine.said_in(session)]
    return [text for text in kept if "retries are still to do" in text]


@pytest.fixture
def running(machine):
    machine.wakeiq.start()
    machine.memory.save("A note", project=PROJECT)
    return machine


def test_claude_codes_summary_is_kept_without_its_wrapper(running):
    claude = running.connect(ClaudeCode)
    claude.converse("Move the queue", [Say("Moved.")])
    claude.converse(
        "/compact", [Say(f"<analysis>Scratch notes.</analysis>\n<summary>{SUMMARY}</summary>")], "--continue"
    )
    assert eventually(lambda: summaries(running)) == [SUMMARY]


@pytest.mark.parametrize("kind", [Codex, OpenCode], ids=lambda kind: kind.name)
def test_a_summary_made_in_the_middle_of_the_work_is_kept(running, kind):
    agent, running.model.aside = running.connect(kind), SUMMARY
    command = agent.shell("true")
    command.tokens = MORE_THAN_FITS
    agent.converse("Move the queue", [command, Say("Moved.")])
    assert eventually(lambda: summaries(running)) == [SUMMARY]
