"""Of two equally alike notes, the inferred cause is the one that the sessions point to."""

import pytest

from tests.doors import ago, eventually
from tests.sessions.conftest import capture

CAUSE, RIVAL = "The export of invoices fails on shard 3", "The export of invoices fails on shard 4"
EFFECT = "The export of invoices now streams its rows"


def guesses(agent):
    effect = agent.save(EFFECT, session="today")
    agent.indexed()
    return agent.reconstruct_reasoning(snapshot_id=effect)["inferred"]


@pytest.fixture
def cause(agent):
    saved = agent.save(CAUSE, timestamp=ago(days=9), session="monday", files=["export.py"])
    agent.save(RIVAL, timestamp=ago(days=2))
    return saved


def test_with_nothing_else_the_nearer_in_time_wins(agent, cause):
    assert guesses(agent)[0]["id"] != cause


@pytest.mark.parametrize(
    ("shared", "reason"),
    [({"branch": "export"}, "same branch"), ({"files_changed": ["export.py"]}, "work on the same files")],
)
def test_an_earlier_session_on_the_same_work_counts(agent, cause, shared, reason):
    capture(agent, "Look at it", at=ago(days=9, minutes=1), **shared)
    capture(agent, "Carry on", session="today", **shared)
    guess = guesses(agent)[0]
    assert (guess["id"], reason in guess["reason"]) == (cause, True)


@pytest.mark.parametrize("is_given", [False, True])
def test_what_the_agent_was_given_beats_a_closer_wording(agent, is_given):
    # The closer one is the earlier. As a later note, it would be given along with the other.
    closer = agent.save("The export of invoices now fails on shard 4", timestamp=ago(days=2, hours=1))
    cause = agent.save(CAUSE, timestamp=ago(days=2), files=["export.py"])
    capture(agent, "Carry on", session="today")
    if is_given:
        agent.rest("POST", "/sessions/files", project="shop", files=["export.py"], session="today")
        eventually(lambda: agent.get_propagation_stats()["briefings"])
    guess = guesses(agent)[0]
    assert (guess["id"], "had been given" in guess["reason"]) == (cause if is_given else closer, is_given)


def test_a_private_session_shapes_no_link_that_a_colleague_reads(agent, colleague, cause):
    capture(agent, "Look at it", at=ago(days=9, minutes=1), branch="export")
    capture(agent, "Carry on", session="today", branch="export")
    assert "same branch" not in guesses(agent)[0]["reason"]
