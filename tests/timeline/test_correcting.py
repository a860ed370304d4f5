import re

import pytest

from tests import forms
from tests.doors import ago

LATENCY = "/world-model?project=shop&entity=latency"


def correct(agent, observation_id, value, status=200):
    return agent.rest("POST", f"/observations/{observation_id}/correct", status, value=value)


def values(agent, entity="latency"):
    return [(one["value"], one["unit"]) for one in agent.get_entity_history(entity=entity)["observations"]][::-1]


def test_an_agent_corrects_a_value_by_the_id_in_its_history(agent):
    agent.observe_all("latency", ["200 ms", "21 ms", "220 ms"])
    typo = re.search(r" 21 ms .*#(\d+)", agent.text("get_entity_history", entity="latency"))[1]
    reply = agent.rpc(
        "tools/call", {"name": "correct_observation", "arguments": {"observation_id": typo, "value": 210}}
    )
    assert "210 ms, not 21 ms" in reply["result"]["content"][0]["text"]
    summary = agent.get_entity_history(entity="latency")["summary"]
    assert (summary["count"], summary["low"], summary["mean"]) == (3, 200, 210)


def test_a_corrected_value_keeps_its_place_among_those_of_its_moment(agent):
    agent.observe_all("latency", ["21 ms", "220 ms"], minutes_apart=0)
    correct(agent, agent.get_entity_history(entity="latency")["observations"][-1]["id"], 210)
    assert values(agent) == [("210", "ms"), ("220", "ms")]


def test_a_bare_number_is_in_the_unit_of_the_value_that_it_corrects(agent):
    agent.observe("latency", "200 ms")
    correct(agent, agent.observe("latency", "3 s")["id"], "0.3")
    assert agent.get_entity_history(entity="latency")["summary"]["high"] == 300


def test_the_unit_of_a_lone_value_can_be_corrected(agent):
    correct(agent, agent.observe("latency", "200 MB")["id"], "200 ms")
    assert agent.get_entity_history(entity="latency")["summary"]["unit"] == "ms"


@pytest.mark.parametrize(("value", "why"), [("fast", "needs a number"), ("5 MB", "does not convert")])
def test_a_refused_correction_changes_nothing(agent, value, why):
    agent.observe("latency", "200 ms")
    assert why in correct(agent, agent.observe("latency", "21 ms")["id"], value, 422)["detail"]
    assert values(agent) == [("200", "ms"), ("21", "ms")]
    assert agent.get_entity_history(entity="latency")["summary"]["count"] == 2


def test_an_id_of_another_project_than_the_one_named_is_refused(agent):
    agent.observe("latency", "200 ms")
    elsewhere = agent.observe("latency", "21 ms", project="other")["id"]
    agent.rest("POST", f"/observations/{elsewhere}/correct", 404, value=210, project="shop")


def test_a_retracted_value_is_not_corrected(agent):
    wrong = agent.observe("latency", "21 ms")["id"]
    agent.rest("POST", f"/observations/{wrong}/retract")
    correct(agent, wrong, 210, 409)


def test_a_flag_quotes_the_corrected_value(agent):
    agent.save("No cache", assumes=["latency < 250 ms"])
    wrong = agent.observe("latency", "3000 ms")["id"]
    correct(agent, wrong, 300)
    (flag,) = agent.rest("GET", "/review", kind="flag")["items"]
    assert "300 ms" in flag["reason"]
    correct(agent, wrong, 30)
    assert agent.rest("GET", "/review", kind="flag")["items"] == []


def test_a_change_whose_past_was_entered_late_is_a_top_mover(agent, person):
    for value, minutes in ((200, 1), (100, 180), (150, 120)):
        agent.observe("belated", value, observed_at=ago(minutes=minutes))
    assert "100 → 200" in person.get("/world-model").text.partition("Top movers")[2].partition("</section>")[0]


def test_a_correction_from_a_stale_page_is_refused_with_the_news(agent, person):
    wrong = agent.observe("latency", "21 ms")["id"]
    page = f"{LATENCY}&correct={wrong}"
    shown = forms.values(person.get(page), "correct") | {"value": "210"}
    correct(agent, wrong, 211)
    refused = person.post(page, shown)
    assert "The value is now “211 ms”" in refused.text
    assert person.post(page, forms.values(refused, "correct")).url == LATENCY
    assert values(agent) == [("210", "ms")]


def test_rules_typed_before_a_merge_are_not_set_on_the_other_entity(agent, person):
    agent.observe("latency", "200 ms")
    agent.observe("p95", "0.2 s")
    shown = forms.values(person.get(LATENCY), "watch") | {"alert_above": "250"}
    agent.rest("POST", "/entities/merge", project="shop", entity="latency", into="p95")
    assert "part of p95" in person.post(LATENCY, shown).text
    assert agent.rest("PATCH", "/entities", project="shop", entity="p95")["alert_above"] is None
