import threading
from datetime import UTC, datetime, time, timedelta
from email import message_from_bytes, policy
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
import time_machine
from aiosmtpd.controller import Controller

from tests.doors import eventually, unused_port
from timeline.alerts import outbox
from timeline.jobs import perceive
from timeline.models import AlertSettings, Message
from wakeiq.config import config


@pytest.fixture
def channel(team, receiver, monkeypatch):
    monkeypatch.setattr(config, "alert_urls", [f"{team.member.workspace.name}=json://127.0.0.1:{receiver.port}"])
    return receiver.start()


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
    assert channel.bodies[3]["title"].startswith("WakeIQ digest: 2 alerts [")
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
    assert [body["title"].partition(" [")[0] for body in channel.bodies] == ["WakeIQ digest: 3 alerts"]


def test_a_name_stays_text_in_a_notification(agent, channel):
    break_down(agent, "<!channel> @everyone {x}")
    message = eventually(lambda: channel.bodies)[0]["message"]
    assert not [word for word in ("<!channel>", "@everyone") if word in message]
    assert "{x}: up → down" in message


def test_the_test_button_sends_without_showing_the_address(person, channel):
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


def test_each_attempt_carries_the_id_that_the_outbox_shows(team, agent, person, channel):
    channel.respond = lambda path, body: (500 if len(channel.bodies) == 1 else 200, {})
    break_down(agent, "api")
    message = Message.objects.filter(workspace=team.member.workspace)
    eventually(lambda: channel.bodies and message.filter(due_at__lt=datetime.now(UTC) + timedelta(seconds=6)))
    message.update(due_at=datetime.now(UTC))
    perceive.function()
    eventually(lambda: len(channel.bodies) == 2)
    (title,) = {body["title"] for body in channel.bodies}
    assert title.removeprefix("WakeIQ alert [").removesuffix("]") in person.get("/settings/alerts").text


def test_a_channel_that_does_not_answer_gets_the_message_once(team, agent, person, channel, monkeypatch):
    monkeypatch.setattr(outbox, "ANSWER_SECONDS", 1)
    released = threading.Event()
    channel.respond = lambda path, body: released.wait(30) and (200, {})
    break_down(agent, "api")
    eventually(lambda: channel.bodies and Message.objects.filter(workspace=team.member.workspace, due_at=None))
    released.set()
    assert len(channel.bodies) == 1
    assert "with no answer" in person.get("/settings/alerts").text


def withdraw(agent, how):
    if how == "muted":
        agent.rest("PATCH", "/entities", project="shop", entity="api", muted=True)
    elif how == "retracted":
        newest = agent.get_entity_history(entity="api")["observations"][0]
        agent.rest("POST", f"/observations/{newest['id']}/retract")
    elif how == "erased":
        agent.rest("DELETE", "/entities", project="shop", entity="api")
    else:
        (alert,) = agent.rest("GET", "/alerts", project="shop", entity="api")["alerts"]
        agent.rest("POST", "/alerts/seen", alert_ids=[alert["id"]])


@pytest.mark.parametrize("how", ["muted", "retracted", "erased", "settled"])
@pytest.mark.parametrize("waits_for", ["the digest", "a retry"])
def test_an_alert_that_no_longer_stands_is_not_sent(team, agent, channel, monkeypatch, how, waits_for):
    settings = AlertSettings.objects.filter(workspace=team.member.workspace)
    settings.create(workspace=team.member.workspace, daily_cap=0 if waits_for == "the digest" else 9)
    channel.respond = lambda path, body: (500, {})
    break_down(agent, "api", "db")
    withdraw(agent, how)
    accepted = []
    channel.respond = lambda path, body: accepted.append(body["message"]) or (200, {})
    settings.update(daily_cap=9)
    waiting = Message.objects.filter(workspace=team.member.workspace).exclude(due_at=None)
    waiting.update(due_at=datetime.now(UTC))
    perceive.function()
    eventually(lambda: accepted and not waiting.exists())
    assert set(accepted) == {"[shop] db: up → down"}


def test_a_digest_says_what_is_over(team, agent, channel):
    settings = AlertSettings.objects.filter(workspace=team.member.workspace)
    settings.create(workspace=team.member.workspace, daily_cap=0)
    agent.observe_all("api", ["up", "down", "up"], "state")
    perceive.function()
    settings.update(daily_cap=1)
    perceive.function()
    down, up = eventually(lambda: channel.bodies)[0]["message"].splitlines()
    assert down.startswith("[shop] api: up → down (over since 20")
    assert up == "[shop] api: down → up"


@pytest.fixture
def inbox(team, monkeypatch):
    mails = []

    async def keep(server, session, envelope):
        mails.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    server = Controller(SimpleNamespace(handle_DATA=keep), hostname="127.0.0.1", port=unused_port())
    server.start()
    address = f"mailto://127.0.0.1:{server.port}?from=wakeiq@example.test&to=ops@example.test&format=text"
    monkeypatch.setattr(config, "alert_urls", [f"{team.member.workspace.name}={address}"])
    yield mails
    server.stop()


def test_an_alert_arrives_by_mail(agent, inbox):
    break_down(agent, "api")
    (mail,) = eventually(lambda: inbox)
    assert (mail["To"], mail["Subject"].partition(" [")[0]) == ("ops@example.test", "WakeIQ alert")
    assert mail.get_body().get_content().strip() == "[shop] api: up → down"


def test_an_llm_can_hold_back_a_move_but_not_a_state(agent, channel, llm, monkeypatch):
    monkeypatch.setattr(config, "llm_timeout", 20)
    llm.replies["Judgement"] = [{"notable": False, "reason": "It does this every day."}]
    agent.observe_all("cpu", [10, 50])
    break_down(agent, "api")
    assert [body["message"] for body in eventually(lambda: channel.bodies)] == ["[shop] api: up → down"]
    (held,) = agent.rest("GET", "/alerts", project="shop", entity="cpu")["alerts"]
    assert (held["delivery"], held["judgement"]) == ("shown", "Not sent, by the LLM: It does this every day.")


def test_an_llm_is_not_asked_about_a_move_that_a_person_wants_to_hear_of(agent, channel, llm):
    llm.replies["Judgement"] = [{"notable": False, "reason": "It does this every day."}]
    agent.observe("cpu", 10)
    agent.rest("PATCH", "/entities", project="shop", entity="cpu", threshold_pct=4)
    agent.observe("cpu", 50)
    perceive.function()
    assert eventually(lambda: channel.bodies)[0]["message"].startswith("[shop] cpu: 10 → 50")
    assert llm.bodies == []


def test_a_move_that_the_llm_fails_to_judge_is_sent(agent, channel, llm):
    agent.observe_all("cpu", [10, 50])
    perceive.function()
    assert eventually(lambda: channel.bodies)[0]["message"].startswith("[shop] cpu: 10 → 50")
