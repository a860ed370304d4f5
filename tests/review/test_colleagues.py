"""What is one member's own never costs a colleague a note, and is not theirs to change."""

import pytest

from tests.doors import ago, ids
from tests.review.conftest import proposed_decision, settle, turns, waiting


@pytest.fixture
def colleague(team):
    return team.add_member().agent


def share(agent, shared=True):
    agent.rest("POST", "/sessions/share", project="shop", shared=shared)


def shared_proposal(agent):
    settle(agent, proposed_decision(agent)[0], "keep")
    share(agent)
    return agent.load()[0]


def test_a_colleagues_note_takes_nothing_from_a_personal_one(agent, colleague):
    personal = agent.save("Answer briefly", everywhere=True)
    theirs = colleague.save("Answers cite their sources")
    agent.update_context(snapshot_id=theirs, supersedes=[personal])
    assert colleague.get_context(snapshot_id=theirs)["pinned"] is False


def test_a_new_note_is_as_personal_as_the_one_it_replaces(agent, colleague):
    newer = agent.save("Answer at length", supersedes=[agent.save("Answer briefly", everywhere=True)])
    assert (ids(agent.prime_context(), "pinned"), colleague.load()) == ([newer], [])


def test_a_note_that_turns_personal_cannot_replace_a_shared_one(agent, colleague):
    theirs = colleague.save("Answers cite their sources")
    replaced = [theirs, agent.save("Answer briefly", everywhere=True)]
    agent.rest("POST", "/contexts", 422, project="shop", content="Answer at length", supersedes=replaced)
    assert colleague.load() == [theirs]


def test_what_a_kept_proposal_replaced_has_a_successor_after_unsharing(agent, colleague):
    kept = shared_proposal(agent)
    theirs = colleague.save("We support Zanzibar", timestamp=ago(days=9))
    agent.update_context(snapshot_id=kept, supersedes=[theirs])
    share(agent, False)
    assert [colleague.get_context(snapshot_id=one)["content"] for one in colleague.load()] == [
        "Zanzibar is no longer supported."
    ]


def test_a_reason_does_not_quote_a_kept_proposal(agent, colleague):
    kept = shared_proposal(agent)
    theirs = colleague.save("Remove the old locale", caused_by=kept)
    agent.save("Every region is supported", supersedes=[kept])
    reason = colleague.get_context(snapshot_id=theirs)["review_reason"]
    assert reason == "It follows from a turn or a personal note that no longer holds."


@pytest.mark.parametrize("change", [{"content": "Use yarn."}, {"pinned": True}])
def test_only_its_member_rewords_or_pins_a_turn(agent, colleague, change):
    (turn,) = turns(agent, "No, always use pnpm in this repo.")
    agent.indexed()
    share(agent)
    assert "only they" in colleague.rest("PATCH", f"/contexts/{turn}", 403, **change)["detail"]
    assert (len(waiting(agent)), waiting(colleague)) == (1, [])
    assert change.items() <= agent.update_context(snapshot_id=turn, **change).items()
