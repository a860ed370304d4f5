"""Premises that are inferred from a decision's reasons."""

import pytest

from brain.reviews import reasons
from tests.doors import ago

DECISION = "We decided to stay on Vite 5, because the build image has Node 18."


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (DECISION, ["node = 18"]),
        ("Since we are on Python 3.9, we keep Django 4.2.", ["python = 3.9"]),
        ("The runners have Node.js v18.20, so we pinned Vite 5.", ["node = 18.20"]),
        ("No match statements, because python is still at 3.9 on the servers", ["python = 3.9"]),
        ("Keep the shim because we use react@17 and webpack 4.", ["react = 17", "webpack = 4"]),
        ("Use fetch, because it only needs Node 18.", ["node >= 18"]),
        ("Use tomllib because we have Python 3.11+", ["python >= 3.11"]),
        ("Keep the polyfill because we are on Node 18.x", ["node = 18"]),
        ("We decided to stay on Vite 5.", []),
        ("Upgrade to Node 22 because Node 18 is at its end of life.", []),
        ("Upgrade this sprint, because Node 18 has reached its end of life.", []),
        ("Stay for now, because Node 18 is not deprecated yet.", ["node = 18"]),
        ("Rewrite the loader because we are moving from Node 18", []),
        ("Freeze deploys because of the next 14 days of sales.", []),
        ("Should we stay because we are on Node 18?", []),
        ("Add the check.\n```\n# because Node 18 lacks it\n```", []),
    ],
)
def test_which_versions_a_text_rests_on(content, expected):
    assert [" ".join(one) for one in reasons.versions_rested_on(content, "")] == expected


def premises(agent, uid):
    return {one["text"]: one["status"] for one in agent.get_context(snapshot_id=uid)["premises"]}


@pytest.fixture
def decision(agent):
    agent.observe("node", "18.20.4", "state", observed_at=ago(days=9))
    return agent.save(DECISION)


def test_it_holds_at_the_precision_written(agent, decision):
    agent.observe("node", "18.21.0", "state")
    assert premises(agent, decision) == {"node = 18": "holds"}
    agent.observe("node", "22.11.0", "state")
    assert "seems to rest on “node = 18”, but node became 22.11.0" in agent.text("get_context", snapshot_id=decision)


def test_it_is_labelled_as_inferred(agent, decision):
    assert "“node = 18” was inferred" in agent.text("get_context", snapshot_id=decision)


def test_a_rationale_is_a_reason_throughout(agent):
    agent.observe("next", "14.2.3", "state")
    saved = agent.save("Keep the pages router", action_type="decision", rationale="We run Next.js 14.")
    assert premises(agent, saved) == {"next.js = 14": "holds"}


@pytest.mark.parametrize(("entity", "version"), [("node", "22.1.0"), ("python", "18.0")])
def test_a_version_that_does_not_hold_or_is_not_watched_gives_none(agent, entity, version):
    agent.observe(entity, version, "state")
    assert premises(agent, agent.save(DECISION)) == {}


def test_an_old_decision_is_held_to_the_version_of_its_day(agent, decision):
    agent.observe("node", "22.11.0", "state")
    assert premises(agent, agent.save(DECISION, timestamp=ago(days=5))) == {"node = 18": "broken"}


def test_a_stated_premise_on_the_same_entity_wins(agent, decision):
    assert premises(agent, agent.save(DECISION, assumes=["nodejs < 20"])) == {"nodejs < 20": "holds"}


def test_once_removed_it_does_not_come_back(agent, decision):
    agent.update_context(snapshot_id=decision, assumes=[])
    agent.update_context(snapshot_id=decision, content=f"{DECISION} Ask again in May.")
    assert premises(agent, decision) == {}


def test_it_goes_with_the_reason_that_gave_it(agent, decision):
    agent.update_context(snapshot_id=decision, content="We decided to stay on Vite 5, because of a plugin.")
    assert premises(agent, decision) == {}
