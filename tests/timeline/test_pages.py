import pytest

from tests import forms
from tests.doors import ago
from timeline.jobs import perceive

LATENCY = "/world-model?project=shop&entity=latency"


def send(person, path, action, **typed):
    return person.post(path, forms.values(person.get(path), action) | typed, follow=True)


@pytest.fixture(autouse=True)
def latency(agent):
    agent.observe("latency", "200 ms", observed_at=ago(minutes=5))


@pytest.mark.parametrize(("path", "typed"), [("/world-model", {"entity": "latency"}), (LATENCY, {})])
def test_an_observation_can_be_added_at_a_past_time_in_the_workspaces_zone(team, agent, person, path, typed):
    team.set(time_zone="Asia/Tokyo")
    page = send(person, path, "add", value="0.1 s", observed_at="2026-03-01T09:00", **typed)
    assert "at 2026-03-01 09:00" in page.text
    assert agent.get_entity_history(entity="latency")["observations"][-1]["observed_at"] == "2026-03-01T00:00:00Z"


def test_a_refused_observation_comes_back_as_it_was_typed(person):
    typed = {"entity": "BTC", "observation_type": "price", "value": "$5", "observed_at": "2999-01-01T00:00"}
    page = send(person, "/world-model", "add", **typed)
    assert typed.items() <= forms.values(page, "add").items()
    assert list(forms.errors(page, "add")) == ["observed_at"]


def test_refused_rules_come_back_as_they_were_typed(person):
    page = send(person, LATENCY, "watch", alert_above="10", alert_below="500", muted="on")
    assert {"alert_above": "10", "alert_below": "500", "muted": "on"}.items() <= forms.values(page, "watch").items()
    assert list(forms.errors(page, "watch")) == ["alert_below"]


def test_saving_rules_leaves_what_a_colleague_changed(agent, person):
    shown = forms.values(person.get(LATENCY), "watch")
    agent.rest("PATCH", "/entities", project="shop", entity="latency", muted=True)
    person.post(LATENCY, shown | {"alert_above": "1 s"})
    watched = agent.rest("PATCH", "/entities", project="shop", entity="latency")
    assert (watched["muted"], watched["alert_above"]) == (True, 1000)


def test_a_page_opened_before_a_merge_cannot_delete_the_whole(agent, person):
    agent.observe("p95", "210 ms")
    shown = forms.values(person.get(LATENCY), "delete")
    send(person, LATENCY, "merge", into="p95")
    assert person.post(LATENCY, shown).status_code == 409
    assert len(agent.get_entity_history(entity="p95")["observations"]) == 2


@pytest.mark.parametrize("path", ["/world-model", LATENCY, "/world-model/alerts"])
def test_an_alert_is_settled_where_it_is_shown(agent, person, path):
    agent.observe("latency", "900 ms")
    perceive.function()
    response = person.post("/world-model/alerts", forms.values(person.get(path), "settle"))
    assert response.url == path
    assert agent.rest("GET", "/alerts", unseen_only=True)["alerts"] == []


def test_a_settled_alert_can_be_reopened(agent, person):
    agent.observe("latency", "900 ms")
    perceive.function()
    for action in ("settle", "reopen"):
        send(person, "/world-model/alerts", action)
    assert agent.rest("GET", "/alerts", unseen_only=True)["total"] == 1


def test_cut_lists_say_how_many_there_are(agent, person):
    for name in "abcdefgh":
        agent.observe_all(name, ["up", "down"], "state")
    perceive.function()
    page = person.get("/world-model").text
    assert "All 8 alerts" in page
    assert "2 more changed" in page


def test_what_rests_on_an_entity_is_counted(agent, person):
    decision = agent.save("No cache", assumes=["latency < 100 ms"])
    agent.save_all([{"content": f"Follow-up {number}", "caused_by": decision} for number in range(5)])
    agent.save_all([{"content": f"Choice {number}", "assumes": ["latency < 1 s"]} for number in range(11)])
    panel = person.get("/panels/resting?project=shop&entity=latency").text
    assert "2 more to review" in panel
    assert "1–10 of 12" in panel


def test_refused_limits_come_back_as_they_were_typed(person):
    page = send(person, "/settings/alerts", "save", daily_cap="7", quiet_hours_start_local="22:00")
    assert "need a start and an end" in page.text
    assert forms.values(page, "save")["daily_cap"] == "7"


def test_the_admin_hides_merged_entities(agent, person):
    agent.observe("response time", "210 ms")
    agent.rest("POST", "/entities/merge", project="shop", entity="response time", into="latency")
    page = person.get("/admin/timeline/entity/").text
    assert "latency" in page
    assert "response time" not in page


def test_the_range_of_all_time_reaches_an_entitys_first_value(agent, person):
    agent.observe("release", "first of all", "state", observed_at="2001-02-03T04:05:06Z")
    agent.observe("release", "latest", "state")
    assert "2001-02-03 04:05" in person.get("/world-model?entity=release&range=all").text
