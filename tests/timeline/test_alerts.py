import random
import threading
from datetime import UTC, datetime
from types import SimpleNamespace

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.doors import ago
from timeline import expiry, recorder
from timeline.alerts import upkeep
from timeline.jobs import perceive
from timeline.models import Entity
from timeline.operations.observations import add_observations
from timeline.schemas import NewObservation
from wakeiq import projects
from wakeiq.storage import db

CPU = {"entity": "cpu", "observation_type": "metric", "value": "51"}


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


def test_a_rule_that_is_set_late_alerts_once(agent):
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


def test_a_late_point_adds_only_to_the_history(agent):
    agent.observe("api", "up", "state")
    assert alerts(agent) == []
    agent.observe("api", "down", "state", observed_at=ago(minutes=30))
    assert alerts(agent) == ["api: down → up"]
    assert [(one["delivery"], one["seen"]) for one in agent.rest("GET", "/alerts")["alerts"]] == [("past", True)]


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


def correct(agent, observation, value, status=200):
    return agent.rest("POST", f"/observations/{observation['id']}/correct", status, value=value)


def waiting(agent):
    perceive.function()
    return [alert["text"] for alert in agent.rest("GET", "/alerts", unseen_only=True)["alerts"]][::-1]


def test_the_crossing_that_a_typo_hid_needs_attention_once_that_is_corrected(agent):
    watch(agent, "p95", "200 ms", alert_above=250, threshold_pct=5000)
    _, typo, _ = [agent.observe("p95", value) for value in (300, 2100, 320)]
    alerts(agent)
    agent.rest("POST", "/alerts/seen")
    correct(agent, typo, 210)
    assert outcome(agent) == [("p95 reached 300 ms, above 250 ms", True), ("p95 reached 320 ms, above 250 ms", False)]
    assert waiting(agent) == ["p95 reached 320 ms, above 250 ms"]


def test_an_incident_that_began_earlier_than_was_known_stays_settled(agent):
    watch(agent, "p95", "200 ms", alert_above=250)
    agent.observe("p95", 320)
    alerts(agent)
    agent.rest("POST", "/alerts/seen")
    agent.observe("p95", 310, observed_at=ago(minutes=2))
    assert (alerts(agent), waiting(agent)) == (["p95 reached 310 ms, above 250 ms"], [])
    agent.observe("p95", 200, observed_at=ago(minutes=1))
    assert (len(alerts(agent)), waiting(agent)) == (2, [])


def test_raising_a_bound_leaves_an_alert_that_still_holds(agent):
    watch(agent, "p95", "200 ms", alert_above=250)
    agent.observe("p95", 400)
    alerts(agent)
    (before,) = agent.rest("GET", "/alerts")["alerts"]
    agent.rest("PATCH", "/entities", project="shop", entity="p95", alert_above=300)
    agent.observe("p95", 410)
    assert outcome(agent) == [("p95 reached 400 ms, above 300 ms", False)]
    assert agent.rest("GET", "/alerts")["alerts"][0]["id"] == before["id"]


def test_a_value_on_the_bound_is_not_above_it_in_any_unit(agent):
    watch(agent, "p95", "1099 ms", alert_above=1100)
    agent.observe("p95", "1.1 s")
    assert alerts(agent) == []


def test_a_threshold_that_a_person_set_alerts_on_every_such_move(agent):
    chance = random.Random(3)
    usual = [chance.choice([100, 115]) for _ in range(300)] + [100] * 30
    agent.observe_all("cpu", usual, minutes_apart=60)
    assert alerts(agent) == []
    agent.rest("PATCH", "/entities", project="shop", entity="cpu", threshold_pct=10)
    assert not agent.observe("cpu", 115)["unusual"]
    agent.observe("cpu", 116)
    assert waiting(agent) == ["cpu: 100 → 115 (+15.0%)"]
    cleared = agent.rest("PATCH", "/entities", project="shop", entity="cpu", threshold_pct="")
    assert (cleared["threshold_pct"], cleared["alerts_on_every_move"]) == (4, False)


def test_a_bound_keeps_its_unit_when_the_only_value_is_retracted(agent):
    only = agent.observe("p95", "200 ms")
    agent.rest("PATCH", "/entities", project="shop", entity="p95", alert_above=250)
    retract(agent, only)
    agent.observe("p95", "0.3 s")
    assert alerts(agent) == ["p95 reached 300 ms, above 250 ms"]


def test_fixing_a_failing_test_raises_nothing_and_breaking_it_again_does(agent):
    agent.observe_all("tests failed", [5, 0])
    assert alerts(agent) == []
    agent.observe("tests failed", 1)
    assert alerts(agent) == ["tests failed: 0 → 1"]


def test_an_alert_outlasts_its_value_through_a_change_of_rules(team, agent):
    watch(agent, "p95", "200 ms", alert_above=250)
    agent.observe("p95", 300, expires_at=ago(seconds=1))
    agent.observe("p95", 310)
    before = outcome(agent)
    expiry.thin(team.member.workspace, datetime.now(UTC))
    assert len(agent.get_entity_history(entity="p95")["observations"]) == 2
    agent.rest("PATCH", "/entities", project="shop", entity="p95", alert_below=10)
    assert outcome(agent) == before == [("p95 reached 300 ms, above 250 ms", False)]


def test_a_value_at_the_end_of_a_long_series_is_examined_alone(team, agent):
    agent.observe_all("cpu", [50 + place % 7 for place in range(3000)])
    upkeep.examine_all(datetime.now(UTC))
    upkeep.examine_all(datetime.now(UTC))
    with db.writing():  # so that the job does not get there first
        (point,) = recorder.record(projects.find(team.caller, "shop"), [NewObservation(**CPU)], "test")
        assert (point.entity.examine_from, point.entity.judge_from) == (point.at, None)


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
    assert not Entity.objects.within(team.caller).filter(examine_from__isnull=False).exists()
