import pytest

from brain.jobs import settle_contradictions
from tests.doors import ToolRefused, ago, ids
from tests.review.conftest import NEW, OLD, contradiction, correction, pair_up, settle, settled, turns, undo, waiting
from wakeiq.config import config


def later_of(agent, context_id):
    return ids(agent.get_context(snapshot_id=context_id), "later")


def press(person, item, choice):
    return person.post("/review", {"action": "settle_item", "item_id": item["id"], "choice": choice})


def test_a_real_contradiction_arrives_by_itself(agent, needs_model):
    earlier = agent.save("The request timeout is 30 seconds", timestamp=ago(days=9))
    later = agent.save("The request timeout is now 60 seconds")
    agent.indexed()
    (item,) = waiting(agent)
    assert [one["context_id"] for one in item["excerpts"]] == [earlier, later]


def test_replaces_supersedes_the_earlier(agent):
    item, _, later = contradiction(agent)
    settle(agent, item, "replaces")
    assert agent.search("sessions redis") == agent.load() == [later]


def test_the_earlier_may_be_the_right_one(agent):
    item, earlier, _ = contradiction(agent)
    settle(agent, item, "earlier_holds")
    assert agent.search("sessions postgres") == agent.load() == [earlier]


def test_an_agent_says_that_the_earlier_is_right_by_superseding_the_later(agent):
    item, earlier, later = contradiction(agent)
    agent.update_context(snapshot_id=earlier, supersedes=[later])
    assert [(one["id"], one["choice"]) for one in settled(agent)] == [(item["id"], "earlier_holds")]
    agent.update_context(snapshot_id=earlier, supersedes=[])
    assert ([one["id"] for one in waiting(agent)], settled(agent)) == ([item["id"]], [])


def test_a_turn_that_was_wrong_stays_in_its_session(agent):
    item, earlier, turn = correction(agent)
    settle(agent, item, "earlier_holds")
    assert (later_of(agent, earlier), ids(agent.rest("GET", "/sessions/monday"))) == ([], [turn])


def test_both_hold_keeps_them_together(agent):
    item, earlier, later = contradiction(agent)
    settle(agent, item, "both_hold")
    assert (waiting(agent), later_of(agent, earlier)) == ([], [later])


def test_unrelated_parts_them(agent):
    def given_with_the_earlier():
        (found,) = (one for one in agent.search_context(query=OLD)["contexts"] if one["id"] == earlier)
        return [one["id"] for one in found["later"] or ()]

    item, earlier, later = contradiction(agent)
    assert given_with_the_earlier() == [later]
    settle(agent, item, "unrelated")
    assert given_with_the_earlier() == later_of(agent, earlier) == []


def test_a_verdict_outlasts_pairing_again(agent):
    item, _, later = contradiction(agent)
    settle(agent, item, "unrelated")
    agent.update_context(snapshot_id=later, rationale="It was too costly")
    agent.indexed()
    assert waiting(agent) == []


def test_a_pair_lapses_with_either_end(agent):
    _, _, later = contradiction(agent)
    agent.update_context(snapshot_id=later, forget=True)
    assert waiting(agent) == []


def test_undo_takes_back_what_the_later_inherited(agent):
    item, _, later = contradiction(agent)
    before = agent.get_context(snapshot_id=later)
    settle(agent, item, "replaces")
    assert agent.get_context(snapshot_id=later)["pinned"]
    undo(agent, item)
    after = agent.get_context(snapshot_id=later)
    assert all(after[name] == before[name] for name in ("pinned", "action_type", "supersedes", "versions"))
    assert ids(after, "inferred") == ids(before, "inferred")


def test_an_edit_that_supersedes_settles_the_pair(agent):
    item, earlier, later = contradiction(agent)
    assert ids(agent.update_context(snapshot_id=later, supersedes=[earlier]), "supersedes") == [earlier]
    assert [(one["id"], one["choice"]) for one in settled(agent)] == [(item["id"], "replaces")]
    undo(agent, item)
    assert agent.load() == [later, earlier]


def test_clearing_the_link_reopens_the_pair(agent):
    item, _, later = contradiction(agent)
    settle(agent, item, "replaces")
    agent.update_context(snapshot_id=later, supersedes=[])
    assert ([one["id"] for one in waiting(agent)], settled(agent)) == ([item["id"]], [])


def test_a_turn_replaces_a_note_as_a_note(agent):
    item, earlier, turn = correction(agent)
    for _ in range(2):
        notes = agent.update_context(snapshot_id=turn, supersedes=[earlier])["notes"]
    (note,) = agent.load_context()["contexts"]
    assert (note["summary"], note["origin"]) == (NEW, "saved")
    assert note["id"] in notes[0]
    assert ids({"items": settled(agent)}, "items") == [item["id"]]


def test_the_note_outlasts_the_session(agent):
    item, earlier, _ = correction(agent)
    settle(agent, item, "replaces")
    agent.rest("DELETE", "/sessions/monday")
    assert len(agent.load()) == 1
    assert earlier not in agent.load()


def test_a_private_correction_is_in_no_colleagues_queue(team, agent):
    colleague = team.add_member().agent
    item, _, _ = correction(agent)
    assert colleague.rest("GET", "/review")["total"] == 0
    settle(colleague, item, "unrelated", 404)
    settle(agent, item, "unrelated")
    assert settled(colleague) == []
    undo(colleague, item, 404)


def test_an_agent_cannot_publish_a_private_turn(team):
    colleague, agent = team.add_member().agent, team.token("careful", can_destroy=False)
    item, earlier, turn = correction(agent)
    settle(agent, item, "replaces", 403)
    with pytest.raises(ToolRefused, match=f"new context that supersedes `{earlier}`"):
        agent.update_context(snapshot_id=turn, supersedes=[earlier])
    assert colleague.load() == [earlier]


def test_its_owner_is_told_that_replacing_shares_it(team, agent, person):
    colleague = team.add_member().agent
    item, _, _ = correction(agent)
    assert waiting(agent)[0]["choices"][0]["label"] == "Share the later, and replace the earlier"
    press(person, item, "replaces")
    assert [one["summary"] for one in colleague.load_context()["contexts"]] == [NEW]


def test_undo_leaves_colleagues_nothing_of_the_turn(team, agent, person):
    colleague = team.add_member().agent
    item, earlier, _ = correction(agent)
    press(person, item, "replaces")
    undo(agent, item)
    assert colleague.load() == [earlier]
    assert colleague.load(state="trashed") == []


def test_undo_spares_a_note_that_was_built_on(agent):
    item, _, _ = correction(agent)
    settle(agent, item, "replaces")
    (note,) = agent.load()
    follower = agent.save("So the pool grows", caused_by=note)
    assert "built on" in undo(agent, item, 409)["detail"]
    assert agent.load() == [follower, note]


def asked(llm, verdict):
    """All that it has been asked about pairs so far, also those that other tests left open."""
    llm.replies["PairVerdict"] = [{"verdict": verdict}]
    settle_contradictions.function()
    return "".join(str(request) for request in llm.bodies if "PairVerdict" in str(request))


def test_the_llms_verdict_shows(agent, person, llm):
    _, _, later = contradiction(agent)
    asked(llm, "replaces")
    assert agent.load() == [later]
    assert [(one["settled_by"], one["by_llm"]) for one in settled(agent, by_llm=True)] == [("LLM", True)]
    assert "The LLM has settled 1" in person.get("/review").text


def test_what_was_undone_is_left_to_people(agent, llm):
    item, _, _ = contradiction(agent)
    asked(llm, "replaces")
    undo(agent, item)
    asked(llm, "replaces")
    assert len(waiting(agent)) == 1


def test_an_unsure_llm_is_asked_once(agent, llm):
    pair_up(agent, agent.save("Parcels go by Mombasa", timestamp=ago(days=9)), agent.save("Parcels now fly"))
    asked(llm, "unsure")
    assert asked(llm, "replaces").count("Mombasa") == 1
    assert len(waiting(agent)) == 1


def test_turns_reach_the_llm_only_with_leave(agent, llm, monkeypatch):
    earlier = agent.save("We ship to Zanzibar", timestamp=ago(days=9))
    pair_up(agent, earlier, turns(agent, "We no longer ship there, only to Timbuktu")[0])
    assert "Timbuktu" not in asked(llm, "both_hold")
    monkeypatch.setattr(config, "llm_sessions", True)
    assert "Timbuktu" in asked(llm, "both_hold")
    assert waiting(agent) == []


def test_the_llm_shares_no_private_turn(team, agent, llm, monkeypatch):
    monkeypatch.setattr(config, "llm_sessions", True)
    colleague = team.add_member().agent
    _, earlier, _ = correction(agent)
    asked(llm, "replaces")
    assert colleague.load() == [earlier]
    assert len(waiting(agent)) == 1


def test_a_verdict_can_be_undone_after_its_project_is_merged(agent):
    item, earlier, later = contradiction(agent)
    settle(agent, item, "replaces")
    kept = agent.save("The other project", project="store")
    agent.rest("POST", "/projects/merge", project="shop", into="store")
    undo(agent, item)
    assert set(agent.load(project="store")) == {earlier, later, kept}
