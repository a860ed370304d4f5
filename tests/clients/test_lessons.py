"""A mistake that one agent makes in two sessions is in the briefing of another."""

import pytest

from tests.clients import agents
from tests.clients.machine import PROJECT
from tests.clients.model import Say
from tests.doors import commit, eventually

TOOL = """
if (process.argv.includes("--stat")) { console.error("error: unknown option '--stat'"); process.exit(2); }
console.log("3 files");
"""
TOLD = (
    "`node report.js --stat` failed in 2 sessions: “error: unknown option '--stat'” "
    "Instead, `node report.js --names` worked."
)


@pytest.mark.parametrize("kind", agents.ALL, ids=lambda kind: kind.name)
def test_a_mistake_made_twice_is_told_to_another_agent(machine, kind):
    commit(machine.repository, "Add a report", {"report.js": TOOL})
    machine.fill()
    agent = machine.connect(kind)
    # The second time, a pipe hides the exit status.
    for part, pipe in (("footer", ""), ("header", " 2>&1 | tail -5")):
        steps = [agent.shell(f"node report.js --stat{pipe}"), agent.shell("node report.js --names")]
        agent.converse(f"Report on the {part}", [*steps, Say(f"The {part} has three files.")])

    def learned():
        return [one["text"] for one in machine.memory.rest("GET", "/lessons", project=PROJECT)["lessons"]]

    eventually(lambda: TOLD in learned(), 60)
    machine.wakeiq.run("import", "--sessions")
    assert machine.wakeiq.sql("SELECT count(*) FROM brain_failure") == [(2,)]
    other = machine.connect(agents.ALL[agents.ALL.index(kind) - 1])
    assert TOLD in other.converse("Tidy the sidebar", [Say("I will.")])[0].text
