import pytest

from tests.doors import ago, ids
from tests.review.conftest import proposed_decision, settle, settled, turns, waiting


def test_a_kept_decision_cites_its_turns(agent):
    item, cited = proposed_decision(agent)
    assert [one["context_id"] for one in waiting(agent)[0]["excerpts"]] == cited
    settle(agent, item, "keep")
    note = agent.get_context(snapshot_id=agent.load()[0])
    assert (note["action_type"], note["rationale"]) == ("decision", "Nobody uses it.")
    assert set(ids(note, "causes")) == set(cited)


def test_a_kept_decision_is_shared_as_its_session_is(team, agent):
    colleague = team.add_member().agent
    settle(agent, proposed_decision(agent)[0], "keep")
    assert colleague.load() == []
    agent.rest("POST", "/sessions/share", project="shop")
    assert colleague.load() == agent.load() != []
    agent.rest("POST", "/sessions/share", project="shop", shared=False)
    assert colleague.load() == colleague.search("Zanzibar") == []


@pytest.mark.parametrize("erased", ["the session", "the first turn", "the second turn"])
def test_a_kept_decision_is_erased_with_what_it_cites(agent, erased):
    item, cited = proposed_decision(agent)
    settle(agent, item, "keep")
    if erased == "the session":
        agent.rest("DELETE", "/sessions/monday")
    else:
        turn = cited["second" in erased]
        agent.update_context(snapshot_id=turn, forget=True)
        agent.rest("DELETE", f"/contexts/{turn}")
    assert agent.load() == []
    assert "Zanzibar is" not in str(settled(agent))


def test_a_kept_turn_is_a_note_that_cites_it(team, agent):
    colleague = team.add_member().agent
    (turn,) = turns(agent, "The staging database is reset on Mondays.")
    note = agent.rest("POST", f"/contexts/{turn}/keep", pinned=True)["id"]
    assert ids(agent.get_context(snapshot_id=note), "causes") == [turn]
    assert ids(colleague.prime_context(), "pinned") == [note]


def test_keeping_a_turn_twice_makes_one_note(agent):
    (turn,) = turns(agent, "The staging database is reset on Mondays.")
    first, second = (agent.rest("POST", f"/contexts/{turn}/keep") for _ in range(2))
    assert (first["repeated"], second["repeated"], agent.load()) == (False, True, [first["id"]])


def test_only_a_turn_can_be_kept(agent):
    assert "a note already" in agent.rest("POST", f"/contexts/{agent.save('A note')}/keep", 422)["detail"]


def test_a_note_that_was_just_kept_from_an_old_turn_is_not_pruned(agent):
    (turn,) = turns(agent, "Zanzibar orders are billed in dollars.", at=ago(days=90))
    kept = agent.rest("POST", f"/contexts/{turn}/keep")["id"]
    agent.save_all([f"Tidied the module number {number}" for number in range(21)])
    agent.prune_expired_contexts()
    assert kept in agent.load()


def test_what_replaced_a_note_about_a_file_comes_up_at_that_file(agent):
    first = agent.save("We parse CSV with pandas.", files=["src/importer.py"])
    agent.save("We parse CSV with polars.", supersedes=[agent.save("We parse CSV by hand.", supersedes=[first])])
    given = agent.rest("POST", "/sessions/files", project="shop", files=["src/importer.py"])["text"]
    assert [word in given for word in ("pandas", "by hand", "polars")] == [False, False, True]
