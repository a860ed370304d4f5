import json
from concurrent.futures import ThreadPoolExecutor
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from tests.review.conftest import alert, broken_premise, contradiction, lookalikes, settle, settled, undo, waiting
from wakeiq.upkeep import installation


def test_kinds_come_in_order_of_urgency(one_of_each):
    assert list(dict.fromkeys(one["kind"] for one in one_of_each)) == ["flag", "pair", "proposal", "bullets", "alert"]


def test_the_counts_are_those_of_the_items(agent, one_of_each):
    found = agent.rest("GET", "/review", limit=1)
    assert found["total"] == len(one_of_each)
    assert found["counts"] == {kind: len(waiting(agent, kind=kind)) for kind in found["counts"]}


def test_a_project_has_only_its_own_items(agent, one_of_each):
    agent.save("Nothing is wrong here", project="blog")
    assert agent.rest("GET", "/review", project="blog")["total"] == 0
    assert waiting(agent, project="shop") == one_of_each


@pytest.mark.parametrize("settling", [False, True])
def test_paging_misses_nothing(agent, one_of_each, settling):
    seen, after = [], {}
    while after is not None:
        found = agent.rest("GET", "/review", limit=2, **after)
        seen += found["items"]
        for item in found["items"] if settling else ():
            settle(agent, item, item["choices"][0]["name"])
        after = {"cursor": found["next_cursor"]} if found["next_cursor"] else None
    assert seen == one_of_each


def test_it_can_end_empty(agent, one_of_each):
    for item in one_of_each:
        settle(agent, item, item["choices"][0]["name"])
    assert waiting(agent) == []
    assert [one["id"] for one in settled(agent)] == [one["id"] for one in reversed(one_of_each)]


def test_every_choice_can_be_undone(agent, one_of_each):
    def stored():
        shown = [(one["id"], one["pinned"], one["action_type"], one["review_reason"]) for one in contexts()]
        return shown, agent.bullets(), waiting(agent), settled(agent)

    def contexts():
        return agent.load_context(limit=100, turns=True)["contexts"]

    before = stored()
    for item in one_of_each:
        for choice in item["choices"]:
            settle(agent, item, choice["name"], text="We are on Vite 7")
            assert item["id"] not in [one["id"] for one in waiting(agent)]
            assert undo(agent, item)["item"] == item
            assert stored() == before, choice


def test_the_same_choice_twice_is_one(agent):
    item = lookalikes(agent)
    assert settle(agent, item, "drop_older") == settle(agent, item, "drop_older")
    assert list(agent.bullets()) == ["Before dawn run the linter"]


def test_of_racing_choices_one_wins(agent):
    item = lookalikes(agent)

    def send(choice):
        return agent.http("POST", f"/api/v1/review/{item['id']}/settle", {"choice": choice})[0]

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(send, ["drop_older", "drop_newer"])) == [200, 409]
    assert len(agent.bullets()) == 1


def test_undoing_twice_is_once(agent):
    item = lookalikes(agent)
    settle(agent, item, "merge_into_older")
    assert undo(agent, item) == undo(agent, item)
    assert len(agent.bullets()) == 2


def test_a_stale_undo_spares_a_newer_verdict(agent):
    item, _, _ = contradiction(agent)
    settle(agent, item, "both_hold")
    assert "Both hold" in undo(agent, item, 409, choice="replaces")["detail"]
    assert waiting(agent) == []


def test_an_alert_that_was_settled_on_its_own_page_has_the_same_undo(agent):
    item = alert(agent)
    agent.rest("POST", "/alerts/seen")
    assert [one["id"] for one in settled(agent)] == [item["id"]]
    assert undo(agent, item)["item"] == item
    settle(agent, item, "settle")
    agent.rest("POST", "/alerts/seen", seen=False)
    assert (waiting(agent), settled(agent)) == ([item], [])


def test_bullets_that_were_settled_in_their_playbook_have_the_same_undo(agent):
    item = lookalikes(agent)
    which = {"context_id": "shop", "suggestion_id": int(item["id"].removeprefix("bullets-"))}
    agent.rest("POST", "/playbook/suggestions/dismiss", **which)
    assert undo(agent, item, choice="keep_both")["item"] == item
    agent.rest("POST", "/playbook/suggestions/settle", keep="newer", other="drop", **which)
    assert undo(agent, item, choice="drop_older")["item"] == item
    revision = agent.rest("POST", "/playbook/suggestions/settle", keep="older", other="merge", **which)["version"]
    agent.rest("POST", "/playbook/undo", context_id="shop", number=revision)
    assert (waiting(agent), settled(agent)) == ([item], [])


def test_a_wrong_choice_names_the_right_ones(agent):
    item, _, _ = contradiction(agent)
    assert "`replaces`, `both_hold`, `unrelated` or `earlier_holds`" in settle(agent, item, "keep", 422)["detail"]


@pytest.mark.parametrize("item_id", ["pair", "pair-x", "task-1", "pair-" + "9" * 30, "pair-999999999"])
def test_an_unknown_item_is_not_found(agent, item_id):
    settle(agent, {"id": item_id}, "replaces", 404)
    undo(agent, {"id": item_id}, 404)


def test_another_workspace_reaches_no_item(agent, new_team, one_of_each):
    outsider = new_team().agent
    for item in one_of_each:
        settle(outsider, item, item["choices"][0]["name"], 404)
        settle(agent, item, item["choices"][0]["name"])
        undo(outsider, item, 404)
    assert waiting(agent) == waiting(outsider) == settled(outsider) == []


def test_what_was_settled_is_paged(agent, one_of_each):
    for item in one_of_each[:3]:
        settle(agent, item, item["choices"][0]["name"])
    first = agent.rest("GET", "/review/settled", limit=2)
    assert first["total"] == 3
    assert first["items"] + settled(agent, cursor=first["next_cursor"]) == settled(agent)


@pytest.fixture
def command(team, monkeypatch):
    # A command's own start and end would stop this process's server.
    monkeypatch.setattr(installation, "prepare", lambda: None)
    monkeypatch.setattr("wakeiq.jobs.background.stop", lambda: None)

    def run(*arguments):
        printed = StringIO()
        call_command("review", *arguments, "--user", team.caller.name, stdout=printed)
        return printed.getvalue()

    return run


def test_the_command_lists_what_the_route_does(command, one_of_each):
    assert json.loads(command("list", "--json"))["items"] == one_of_each
    printed = command("list")
    assert all(item["id"] in printed for item in one_of_each)
    assert "replaces, both_hold, unrelated" in printed


def test_the_command_settles_and_undoes(command, agent):
    item, earlier, later = contradiction(agent)
    assert "replaces the earlier" in command("settle", item["id"], "replaces")
    assert agent.load() == [later]
    assert item["id"] in command("list", "--settled")
    command("undo", item["id"])
    assert agent.load() == [later, earlier]


def test_the_command_explains_a_refusal(command):
    with pytest.raises(CommandError, match="no item of the review queue"):
        command("settle", "12", "replaces")


def test_the_command_names_the_option_for_the_text(command, agent):
    with pytest.raises(CommandError, match="in --text"):
        command("settle", broken_premise(agent)[0]["id"], "replace")
