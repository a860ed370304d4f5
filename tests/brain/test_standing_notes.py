"""No standing note leaves the briefing without its owner being told."""

import pytest

from tests import forms
from tests.doors import ago

OLDEST = "Never deploy on a Friday"
LEFT_OUT = f"has no room for 1 standing note: “{OLDEST}”"


def rules(count, words="", **more):
    return [
        {"content": f"Service {number} keeps its own ledger{words}", "pinned": True} | more for number in range(count)
    ]


def start(agent, project="shop"):
    return agent.rest("POST", "/sessions/start", project=project, session="today")


@pytest.fixture
def full(agent):
    agent.save_all([{"content": OLDEST, "pinned": True, "timestamp": ago(days=9)}, *rules(19)])


def test_twenty_all_stand_and_nobody_is_bothered(agent, full):
    reply = start(agent)
    assert (OLDEST in reply["text"], len(reply["given"]), reply["announcement"]) == (True, 20, "")


def test_the_one_that_is_pushed_out_is_named_on_saving_and_to_each_member_at_the_start(team, agent, full):
    colleague = team.add_member().agent
    assert LEFT_OUT in colleague.text("save_context", content="Use pnpm", pinned=True)
    assert LEFT_OUT in start(agent)["announcement"]
    assert LEFT_OUT in agent.text("prime_context")


def test_it_is_named_to_whoever_types_an_order(agent, full):
    agent.update_context(snapshot_id=agent.search("Friday")[0], pinned=False)
    typed = {"project": "shop", "session": "today", "is_typed": True}
    first = agent.rest("POST", "/sessions/recall", text="Remember that we use pnpm for installs.", **typed)
    second = agent.rest("POST", "/sessions/recall", text="Remember that we use tabs in Makefiles.", **typed)
    assert "no room" not in first["announcement"]
    assert "has no room for 1 standing note: “Remember that we use pnpm" in second["announcement"]


def test_it_is_named_to_whoever_pins_on_a_page(agent, person, full):
    path = f"/contexts/{agent.save('Use pnpm')}"
    assert LEFT_OUT in person.post(path, forms.values(person.get(path), "pin"), follow=True).text


def test_notes_that_are_too_long_to_fit_are_named_too(agent):
    saved = agent.save_all(rules(20, " and checks it against the bank" * 12, rationale="Auditors ask for it. " * 9))
    reply = start(agent)
    missing = [one for one in saved if f"id: {one}" not in reply["text"]]
    assert f"has no room for {len(missing)} standing notes" in reply["announcement"]
    assert f"{reply['announcement']} Tell the user so." in reply["text"]
    assert len(reply["text"]) < 10_000


def test_so_are_notes_that_stand_everywhere(agent):
    agent.save_all([{"content": OLDEST, "everywhere": True}, *rules(9, everywhere=True)])
    assert f"other projects {LEFT_OUT}" in agent.text("save_context", content="Use pnpm", everywhere=True)
    agent.save("Posts are in Markdown", project="blog")
    assert LEFT_OUT in start(agent, "blog")["announcement"]


def test_a_colleagues_personal_note_is_not_named(team, agent, full):
    team.add_member().agent.save("Answer in German", everywhere=True, timestamp=ago(days=30))
    assert start(agent)["announcement"] == ""
