import random
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine

from tests.doors import ago, eventually
from timeline.jobs import perceive
from timeline.models import AlertSettings
from wakeiq.config import config


def alerts(agent):
    perceive.function()
    return [alert["text"] for alert in agent.rest("GET", "/alerts")["alerts"]][::-1]


@pytest.fixture
def channel(team, receiver, monkeypatch):
    monkeypatch.setattr(config, "alert_urls", [f"{team.member.workspace.name}=json://127.0.0.1:{receiver.port}"])
    return receiver.start()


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
    agent.observe_all("cpu", [chance.uniform(30, 60) for _ in range(3000)])
    agent.observe("cpu", 58)
    agent.observe("cpu", 32)
    assert alerts(agent) == []
    agent.observe_all("cpu", [99, 45], minutes_apart=0)
    (alert,) = alerts(agent)
    assert "→ 99 " in alert
    assert "unusual" in alert


def test_states_rules_versions_muting_and_late_points(agent):
    for entity, value, kind in (("api", "up", "state"), ("node", "18.1.0", "state"), ("disk", "79%", "metric")):
        agent.observe(entity, value, kind, observed_at=ago(minutes=9))
    agent.observe("noise", 1, observed_at=ago(minutes=9))
    agent.rest("PATCH", "/entities", project="shop", entity="noise", muted=True)
    agent.rest("PATCH", "/entities", project="shop", entity="disk", alert_above="80%")
    assert alerts(agent) == []
    agent.observe("noise", 500)
    agent.observe("node", "22.0.0", "state")
    agent.observe("api", "down", "state", observed_at=ago(minutes=30))
    agent.observe_all("old", [1, 2], observed_at=ago(days=3))
    assert alerts(agent) == []
    agent.observe("api", "down", "state")
    agent.observe_all("disk", ["80.5%", "81%"], minutes_apart=0)
    assert sorted(alerts(agent)) == ["api: up → down", "disk is 80.5%, above 80%"]


def break_down(agent, *names):
    for name in names:
        agent.observe_all(name, ["up", "down"], "state")
    perceive.function()


def test_the_daily_cap_holds_the_rest_for_a_digest(agent, channel, new_team):
    break_down(new_team().agent, "another workspace's")
    break_down(agent, *"abcde")
    eventually(lambda: len(channel.bodies) == 3)
    with time_machine.travel(datetime.now(UTC) + timedelta(1)):
        perceive.function()
        eventually(lambda: len(channel.bodies) == 4)
    assert channel.bodies[3]["title"] == "WakeIQ digest: 2 alerts"
    assert channel.bodies[3]["message"].splitlines() == ["[shop] d: up → down", "[shop] e: up → down"]


def test_quiet_hours_span_midnight_and_a_clock_change(team, agent, channel):
    berlin = ZoneInfo("Europe/Berlin")
    team.set(time_zone="Europe/Berlin")
    quiet = {"quiet_hours_start_local": time(23), "quiet_hours_end_local": time(8)}
    AlertSettings.objects.create(workspace=team.member.workspace, **quiet)
    for day, hour, minute in ((28, 23, 30), (29, 3, 30), (29, 7, 55), (29, 8, 1)):
        assert channel.bodies == []
        with time_machine.travel(datetime(2026, 3, day, hour, minute, tzinfo=berlin).astimezone(UTC)):
            break_down(agent, *([f"service {hour}"] if hour != 8 else []))
            eventually(lambda hour=hour: hour != 8 or channel.bodies)
    assert [body["title"] for body in channel.bodies] == ["WakeIQ digest: 3 alerts"]


def test_a_name_stays_text_in_a_notification_and_the_test_button_sends(agent, person, channel):
    break_down(agent, "<!channel> @everyone {x}")
    message = eventually(lambda: channel.bodies)[0]["message"]
    assert not [word for word in ("<!channel>", "@everyone") if word in message]
    assert "{x}: up → down" in message
    assert "delivered" in person.post("/settings/alerts", {"action": "test"}, follow=True).text
    assert str(channel.port) not in person.get("/settings/alerts").text


def test_an_alert_outlasts_a_dead_receiver_and_a_killed_server(install, receiver):
    wakeiq = install(WAKEIQ_ALERT_URLS=f"json://127.0.0.1:{receiver.port}")
    agent = wakeiq.start()
    agent.observe_all("api", ["up", "down"], "state")
    eventually(lambda: "onnection" in wakeiq.log.read_text())
    wakeiq.stop(kill=True)
    receiver.start()
    wakeiq.start()
    assert eventually(lambda: receiver.bodies, 60)[0]["message"] == "[shop] api: up → down"
