import random
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from brain.transfer.archive import completion
from tests.doors import ago
from timeline import buckets, expiry, recorder, series
from timeline.models import LIFE, Bucket, Entity, Observation
from timeline.schemas import NewObservation
from timeline.views import charts
from wakeiq import projects
from wakeiq.storage import db


def values(agent, entity):
    return [one["value"] for one in agent.get_entity_history(entity=entity)["observations"]]


@pytest.fixture
def thin(team):
    """Runs the daily job for this workspace, so many days from now."""
    workspace = team.member.workspace

    def run(days):
        workspace.refresh_from_db()
        expiry.thin(workspace, datetime.now(UTC) + timedelta(days))

    return run


def test_nothing_is_thinned_for_30_days(agent, thin):
    agent.observe_all("cpu", [10, 90, 20], minutes_apart=12 * 60)
    thin(29)
    assert len(values(agent, "cpu")) == 3


def test_numbers_leave_their_latest_and_daily_summaries(agent, thin):
    agent.observe_all("cpu", [10, 90, 20, 30, 40, 50], minutes_apart=12 * 60)
    thin(31)
    history = agent.get_entity_history(entity="cpu")
    assert values(agent, "cpu") == ["50"]
    assert history["summary"] == {"count": 6, "low": 10, "mean": 40, "high": 90, "unit": ""}
    assert max(day["high"] for day in history["days"]) == 90
    with time_machine.travel(datetime.now(UTC) + timedelta(40)):
        agent.observe("cpu", 75)
        assert agent.detect_change(entity="cpu")["change"]["previous_value"] == "50"


def test_states_leave_their_changes(agent, thin):
    agent.observe_all("api", ["up", "up", "down", "down", "up", "up"], "state")
    thin(31)
    assert values(agent, "api") == ["up", "up", "down", "up"]


@pytest.fixture(params=["now", "from the first release's export"])
def kept(request, team, agent):
    """Three events, and three imported numbers that name their own source."""
    agent.observe_all("deploy", ["a", "b", "c"], "event")
    row = {"entity": "sales", "observation_type": "metric", "source": "ledger"}
    news = [NewObservation.parse(row | {"value": days, "observed_at": ago(days=days)}) for days in (5, 4, 3)]
    with db.writing():
        recorder.record(projects.find(team.caller, "shop"), news, recorder.FROM_IMPORT)
        if request.param != "now":
            stored = Observation.objects.within(team.caller)
            stored.update(recorded_at=None, expires_at=datetime.now(UTC) + LIFE)
            completion.keep_events_and_imports(list(stored))


def test_events_and_imports_are_kept(agent, kept, thin):
    thin(4000)
    assert (values(agent, "deploy"), values(agent, "sales")) == (["c", "b", "a"], ["3", "4", "5"])


def test_retention_thins_events_and_imports(team, agent, kept, thin):
    team.set(retention_days=90)
    thin(80)
    assert len(values(agent, "deploy") + values(agent, "sales")) == 6
    thin(91)
    assert (values(agent, "deploy"), values(agent, "sales")) == (["c"], ["3"])


def test_an_event_with_its_own_expiry_expires(agent, thin):
    agent.observe_all("deploy", ["a", "b"], "event", expires_at=ago(days=-2))
    thin(3)
    assert values(agent, "deploy") == ["b"]


def entity_of(team):
    return Entity.objects.within(team.caller).get()


def test_a_chart_draws_nothing_from_before_its_range(team, agent):
    for hours, number in ((27, 40), (26, 12), (25, 0), (0, 0)):
        agent.observe("errors", number, observed_at=ago(hours=hours))
    now = datetime.now(UTC)
    assert charts.chart(entity_of(team), now - timedelta(1), now, team.caller).traces[0]["y"] == [0]


def test_a_chart_of_one_point_has_room_around_it(team, agent):
    agent.observe("rate", 0.002)
    now = datetime.now(UTC)
    layout = charts.chart(entity_of(team), now - timedelta(30), now, team.caller).layout
    first, last = map(datetime.fromisoformat, layout["xaxis"]["range"])
    assert last - first == timedelta(hours=2)
    assert layout["yaxis"]["range"] == pytest.approx([0.0018, 0.0022])


@pytest.mark.parametrize("seed", range(3))
def test_every_drawn_point_is_an_observation_or_a_summary_of_thinned_days(team, agent, thin, seed):
    chance, now = random.Random(seed), datetime.now(UTC)
    ages = sorted((chance.expovariate(1 / 200) for _ in range(1500)), reverse=True)  # hours
    rows = [
        {"entity": "x", "observation_type": "metric", "value": chance.randrange(1000), "observed_at": ago(hours=age)}
        | ({"expires_at": ago(days=-1)} if 300 < age < 500 else {})
        for age in ages
    ]
    agent.rest("POST", "/observations", project="shop", observations=rows)
    thin(2)
    if seed == 0:  # as the first release left them
        Bucket.objects.within(team.caller).update(low_at=None, high_at=None, thinned=False)
        expiry.complete_summaries()
    entity = entity_of(team)
    stored = {(at.timestamp(), number) for at, number in entity.observations.values_list("observed_at", "number")}
    thinned = {buckets.day_of(datetime.fromisoformat(row["observed_at"])) for row in rows if "expires_at" in row}
    for hours, most in ((5, 10), (24, 1000), (100, 40), (250, 160), (400, 40), (5000, 100), (5000, 2000)):
        start = now - timedelta(hours=hours)
        drawn, inside = series.points(entity, start, now, most), {one for one in stored if one[0] >= start.timestamp()}
        assert set(drawn) <= inside
        assert len(drawn) <= most + 2
        whole_days = [number for at, number in inside if at // buckets.DAY * buckets.DAY not in thinned]
        assert max(number for _, number in drawn) >= max(whole_days)
        summarised = {day.start for day in series.summaries(entity, start, now, 100)}
        assert summarised == {day for day in thinned if day >= start.timestamp()}
