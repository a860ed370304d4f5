import random
import threading
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.doors import ago
from timeline.alerts import upkeep
from timeline.jobs import perceive
from timeline.models import Entity
from timeline.operations.observations import add_observations


def alerts(agent):
    perceive.function()
    return [alert["text"] for alert in agent.rest("GET", "/alerts")["alerts"]][::-1]


def outcome(agent):
    """Each alert's text, and whether it is over."""
    perceive.function()
    return [(one["text"], bool(one["ended_at"])) for one in agent.rest("GET", "/alerts", limit=100)["alerts"]][::-1]


def watch(agent, entity, first_value, **rules):
    agent.observe(entity, first_value, observed_at=ago(minutes=9))
    agent.rest("PATCH", "/entities", project="shop", entity=entity, **rules)


def retract(agent, observation):
    agent.rest("POST", f"/observations/{observation['id']}/retract")


def test_with_a_short_history_the_threshold_decides_and_one_move_alerts_once(agent):
    agent.observe_all("BTC", ["$100", "$103"], "price")
    assert alerts(agent) == []
    for price in ("$105", "$106", "$105"):
        agent.observe("BTC", price, "price")
        assert alerts(agent) == ["BTC: $100 → $105 (+5.0%)"]
    agent.observe("BTC", "$90", "price")
    assert len(alerts(agent)) == 2


def test_a_much_larger_move_and_one_after_recovery_alert_again(agent):
    for failures, count in ((0, 0), (2, 1), (3, 1), (200, 2), (0, 2), (150, 3)):
        agent.observe("tests failed", failures)
        assert len(alerts(agent)) == count


def test_with_a_long_history_a_move_must_be_unusual_too(agent):
    chance = random.Random(1)
    agent.observe_all("cpu", [chance.uniform(30, 60) for _ in range(3000)], observed_at=ago(hours=30))
    agent.observe("cpu", 58)
    agent.observe("cpu", 32)
    assert alerts(agent) == []
    agent.observe_all("cpu", [99, 45], minutes_apart=0)
    (alert,) = alerts(agent)
    assert "→ 99 " in alert
    assert "unusual" in alert


def test_a_change_of_state_alerts(agent):
    agent.observe_all("api", ["up", "online", "down"], "state")
    assert alerts(agent) == ["api: online → down"]


def test_only_the_crossing_of_a_rule_alerts(agent):
    watch(agent, "disk", "79%", alert_above="80%")
    agent.observe_all("disk", ["80.5%", "81%"], minutes_apart=0)
    assert alerts(agent) == ["disk reached 80.5%, above 80%"]


def test_a_rule_that_is_set_late_alerts_on_the_next_value(agent):
    agent.observe("disk", "90%")
    assert alerts(agent) == []
    agent.rest("PATCH", "/entities", project="shop", entity="disk", alert_above="80%")
    agent.observe("disk", "90.1%")
    assert len(alerts(agent)) == 1


def test_a_muted_entity_raises_nothing(agent):
    watch(agent, "noise", 1, muted=True)
    agent.observe("noise", 500)
    assert alerts(agent) == []


def test_a_version_with_no_premise_raises_nothing(agent):
    agent.observe_all("node", ["18.1.0", "22.0.0"], "state")
    assert alerts(agent) == []


def test_a_late_point_raises_nothing(agent):
    agent.observe("api", "up", "state")
    agent.observe("api", "down", "state", observed_at=ago(minutes=30))
    assert alerts(agent) == []


def test_a_point_older_than_the_window_raises_nothing(agent):
    agent.observe_all("old", [1, 2], observed_at=ago(hours=30))
    assert alerts(agent) == []


def test_bounds_that_every_value_breaks_are_refused(agent):
    watch(agent, "queue", 5, alert_above=10)
    refusal = agent.rest("PATCH", "/entities", 422, project="shop", entity="queue", alert_below=500)
    assert "Every value is above 10 or below 500" in refusal["detail"]
    assert agent.rest("PATCH", "/entities", project="shop", entity="queue")["alert_below"] is None


def test_a_batch_keeps_each_crossing(agent):
    watch(agent, "queue", 100, alert_above=150, alert_below=50, threshold_pct=1000)
    agent.observe_all("queue", [200, 100, 20, 100, 160], minutes_apart=0)
    assert alerts(agent) == [
        "queue reached 200, above 150",
        "queue reached 20, below 50",
        "queue reached 160, above 150",
    ]


def test_an_alert_ends_when_what_it_tells_of_is_over(agent):
    agent.observe("ci", "green", "state", observed_at=ago(hours=1))
    agent.save("Deploy on merge", assumes=["ci = green"])
    agent.observe("ci", "red", "state")
    assert outcome(agent) == [("ci became red, which broke “ci = green”", False)]
    agent.observe("ci", "green", "state")
    assert outcome(agent) == [("ci became red, which broke “ci = green”", True), ("ci: red → green", False)]


def test_a_premise_stated_after_the_value_raises_nothing(agent):
    agent.observe_all("node", ["18.1.0", "22.0.0"], "state")
    agent.save("Stay on Vite 5", assumes=["node < 20"])
    assert not [text for text in alerts(agent) if "broke" in text]


def test_a_retraction_withdraws_the_alerts_about_that_value(agent):
    _, wrong, _ = [agent.observe("ci", state, "state") for state in ("green", "red", "green")]
    assert len(alerts(agent)) == 2
    retract(agent, wrong)
    assert alerts(agent) == []


def test_a_real_breach_behind_a_retracted_one_alerts_once(agent):
    watch(agent, "p95", "200 ms", alert_above=250)
    wrong = agent.observe("p95", "3000 ms")
    agent.observe("p95", "300 ms")
    alerts(agent)
    retract(agent, wrong)
    agent.observe("p95", "310 ms")
    assert alerts(agent) == ["p95 reached 300 ms, above 250 ms"]


def test_a_settled_alert_stays_settled_through_a_correction(agent):
    wrong = agent.observe("api", "up", "state", observed_at=ago(hours=2))
    agent.observe_all("api", ["up", "down"], "state")
    alerts(agent)
    agent.rest("POST", "/alerts/seen")
    retract(agent, wrong)
    assert [alert["seen"] for alert in agent.rest("GET", "/alerts")["alerts"]] == [True]


def test_a_retracted_spike_no_longer_hides_a_real_one(agent):
    chance = random.Random(2)
    agent.observe_all("cpu", [chance.gauss(50, 1) for _ in range(500)], observed_at=ago(hours=30))
    wrong = agent.observe("cpu", 50_000)
    assert not agent.observe("cpu", 90)["unusual"]
    retract(agent, wrong)
    (alert,) = alerts(agent)
    assert "→ 90 " in alert


@pytest.mark.parametrize("correction", ["retraction", "merge", "none"])
@pytest.mark.parametrize(("kind", "choices"), [("metric", [100, 103, 130, 200, 20]), ("state", ["up", "down", "slow"])])
@pytest.mark.parametrize("seed", range(2))
def test_alerts_are_what_the_corrected_history_would_have_raised(new_team, seed, kind, choices, correction):
    chance = random.Random(seed)
    history = [(chance.choice(choices), ago(minutes=60 - place)) for place in range(12)]
    clean, corrected = new_team().agent, new_team().agent
    for agent in (clean, corrected):
        agent.observe("x", choices[0], kind, observed_at=ago(days=2))
        agent.rest("PATCH", "/entities", project="shop", entity="x", **{"alert_above": 150} if kind == "metric" else {})
    rows = [{"entity": "x", "observation_type": kind, "value": value, "observed_at": at} for value, at in history]
    clean.rest("POST", "/observations", project="shop", observations=rows)
    wrong = []
    for place, (value, at) in enumerate(history):
        corrected.observe("y" if correction == "merge" and place % 3 == 1 else "x", value, kind, observed_at=at)
        if correction == "retraction" and place % 5 == 2:
            later = datetime.fromisoformat(at) + timedelta(seconds=9)
            wrong.append(corrected.observe("x", 999, kind, observed_at=later.isoformat()))
        perceive.function()
    for observation in wrong:
        retract(corrected, observation)
    if correction == "merge":
        corrected.rest("POST", "/entities/merge", project="shop", entity="y", into="x")
    assert outcome(corrected) == outcome(clean) != []


def test_the_job_takes_short_turns_and_stops_when_told(team, agent, monkeypatch):
    rows = [{"entity": f"e{n}", "observation_type": "state", "value": v} for v in ("up", "down") for n in range(30)]
    monkeypatch.setattr(upkeep, "background", SimpleNamespace(stopping=(stopping := threading.Event())))
    stopping.set()
    agent.rest("POST", "/observations", project="shop", observations=rows)
    upkeep.examine_all(datetime.now(UTC))
    assert agent.rest("GET", "/alerts")["total"] == 0
    stopping.clear()
    upkeep.examine_all(datetime.now(UTC))
    assert agent.rest("GET", "/alerts")["total"] == 30


def test_many_new_entities_take_few_queries(team):
    rows = [{"entity": f"e{number}", "observation_type": "metric", "value": number} for number in range(2000)]
    with CaptureQueriesContext(connection) as queries:
        add_observations(team.caller, project="shop", observations=rows)
        upkeep.examine_all(datetime.now(UTC))
    assert len(queries) < 150
    assert not Entity.objects.within(team.caller).filter(unexamined=True).exists()
