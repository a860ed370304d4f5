from tests import forms
from tests.doors import ids
from tests.review.conftest import broken_premise, settle, settled, turns, undo, waiting
from timeline.jobs import perceive


def flagged(agent):
    return {one["id"] for one in agent.load_context(limit=100)["contexts"] if one["needs_review"]}


def replaced_decision(agent):
    decision = agent.save("We use Jenkins", action_type="decision")
    followers = agent.save_all([{"content": f"Job {number} runs at night", "caused_by": decision} for number in (1, 2)])
    agent.save("We use Buildkite", supersedes=[decision])
    return waiting(agent, kind="flag")[0], decision, followers


def test_a_cause_and_its_followers_are_one_item(agent):
    item, cause, followers = broken_premise(agent)
    assert (item["context_id"], [one["context_id"] for one in item["excerpts"]]) == (cause, followers)
    assert "node < 20" in item["reason"]
    assert "became 22" in item["reason"]


def test_followers_that_are_not_shown_are_counted(agent):
    item, _, _ = broken_premise(agent, followers=12)
    assert 0 < len(item["excerpts"]) == 12 - item["more_excerpts"] < 12


def test_they_settle_together(agent):
    item, cause, followers = broken_premise(agent)
    settle(agent, item, "stands")
    assert flagged(agent) == set()
    undo(agent, item)
    assert flagged(agent) == {cause, *followers}


def test_a_broken_premises_alert_is_one_item_with_its_flag(agent):
    item, _, _ = broken_premise(agent)
    perceive.function()
    assert [one["kind"] for one in waiting(agent)] == ["flag"]
    settle(agent, item, "stands")
    assert waiting(agent) == []
    assert [one["seen"] for one in agent.rest("GET", "/alerts")["alerts"]] == [True]


def test_the_alert_waits_by_itself_once_the_premise_holds_again(agent):
    broken_premise(agent)
    agent.observe("node", "18", "state")
    perceive.function()
    assert "broke “node < 20”" in " ".join(one["title"] for one in waiting(agent, kind="alert"))


def test_a_replaced_decision_says_what_replaced_it(agent):
    item, decision, _ = replaced_decision(agent)
    assert item["context_id"] == decision
    assert item["reason"].startswith("It was replaced on")
    assert "We use Buildkite" in item["reason"]


def test_undo_spares_an_earlier_review_of_a_follower(agent):
    _, _, (first, second) = replaced_decision(agent)
    agent.update_context(snapshot_id=first, reviewed=True)
    (item,) = waiting(agent, kind="flag")
    settle(agent, item, "stands")
    assert flagged(agent) == set()
    undo(agent, item)
    assert flagged(agent) == {second}


def test_a_stale_click_does_not_settle_newer_news(agent):
    item, cause, _ = broken_premise(agent)
    agent.observe("node", "24", "state")
    assert "news" in settle(agent, item, "stands", 409)["detail"]
    assert cause in flagged(agent)


def test_writing_what_holds_now_supersedes_the_cause(agent):
    item, cause, _ = broken_premise(agent, followers=0)
    settle(agent, item, "replace", 422)
    settle(agent, item, "replace", text="We are on Vite 7")
    assert [one["summary"] for one in agent.get_context(snapshot_id=cause)["superseded_by"]] == ["We are on Vite 7"]


def test_undo_keeps_what_was_written_in_the_trash(team, agent):
    item, cause, _ = broken_premise(agent, followers=0)
    settle(agent, item, "replace", text="We are on Vite 7")
    undo(team.token("connected", can_destroy=False), item)
    assert agent.load() == [cause]
    assert [one["summary"] for one in agent.load_context(state="trashed")["contexts"]] == ["We are on Vite 7"]


def test_undo_after_the_premise_holds_again_reopens_nothing(agent):
    item, _, _ = broken_premise(agent)
    settle(agent, item, "stands")
    agent.observe("node", "18", "state")
    assert undo(agent, item)["item"] is None


def test_a_private_cause_stays_out_of_a_colleagues_item(team, agent):
    colleague = team.add_member().agent
    agent.observe("node", "18", "state")
    (turn,) = turns(agent, "Zanzibar keeps us on Vite 5")
    agent.update_context(snapshot_id=turn, assumes=["node < 20"])
    follower = agent.save("Plugins are held back", caused_by=turn)
    agent.observe("node", "22", "state")
    (item,) = waiting(colleague, kind="flag")
    assert item["context_id"] == follower
    assert "Zanzibar" not in str(settle(colleague, item, "stands")) + str(item)
    assert flagged(colleague) == set()
    assert waiting(agent, kind="flag")[0]["context_id"] == turn


def test_a_review_on_a_contexts_page_is_the_queues_own(agent, person):
    item, cause, followers = broken_premise(agent)
    perceive.function()
    page = forms.send(person, f"/contexts/{cause}", "settle_item")
    assert (waiting(agent), ids({"items": settled(agent)}, "items")) == ([], [item["id"]])
    person.post(f"/contexts/{cause}", forms.values(page, "undo_item"))
    assert (waiting(agent), flagged(agent)) == ([item], {cause, *followers})


def test_an_old_page_does_not_clear_a_premise_that_broke_since(agent, person):
    agent.observe("ci", "green", "state")
    _, cause, _ = broken_premise(agent)
    agent.update_context(snapshot_id=cause, assumes=["node < 20", "ci = green"])
    form = forms.values(person.get(f"/contexts/{cause}"), "settle_item")
    agent.observe("ci", "red", "state")
    assert "ci became red" in forms.texts(person.post(f"/contexts/{cause}", form), ".error")[0]
    assert cause in flagged(agent)


def test_a_followers_page_settles_that_follower_alone(agent, person):
    _, cause, (first, second) = broken_premise(agent)
    forms.send(person, f"/contexts/{first}", "settle_item")
    assert flagged(agent) == {cause, second}
    undo(agent, settled(agent)[0])
    assert flagged(agent) == {cause, first, second}


def test_an_agents_review_is_a_settlement_too(agent):
    item, cause, _ = broken_premise(agent)
    agent.update_context(snapshot_id=cause, reviewed=True)
    perceive.function()
    assert (waiting(agent), ids({"items": settled(agent)}, "items")) == ([], [item["id"]])
    agent.update_context(snapshot_id=cause, reviewed=False)
    assert (waiting(agent), settled(agent)) == ([item], [])
