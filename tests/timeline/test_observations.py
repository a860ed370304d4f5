import random
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.doors import ToolRefused, ago
from timeline import entities, expiry, quantities, series
from timeline.alerts.novelty import Detector
from wakeiq import projects


def values(agent, entity, **arguments):
    return [one["value"] for one in agent.get_entity_history(entity=entity, **arguments)["observations"]]


def entity_of(team, name):
    return entities.find(projects.find(team.caller, "shop"), name)


def test_rows_are_only_added_and_names_match_whole(agent):
    moment = ago(seconds=5)
    for state in ("up", "down", "up"):
        agent.observe("api", state, "state", observed_at=moment)
    agent.observe("ETH", "3,500 USD", "price")
    agent.observe("method", "GET", "state")
    assert (values(agent, "API"), values(agent, "eth")) == (["up", "down", "up"], ["3500"])
    assert [match["name"] for match in agent.get_entity_history(entity="et")["matches"]] == ["ETH", "method"]
    assert agent.detect_change(entity="api")["change"]["previous_value"] == "down"
    assert "method" not in agent.format_for_context(message="how is eth doing")["text"]


def test_change_is_measured_in_like_units_from_the_windows_start(agent):
    agent.observe("latency", "100 ms", observed_at=ago(days=3))
    agent.observe("latency", "230", unit="ms", observed_at=ago(days=2))
    assert agent.detect_change(entity="latency")["change"] is None
    agent.observe("latency", "0.25 s")
    agent.observe("latency", "900 ms", observed_at=ago(hours=1))
    change = agent.detect_change(entity="latency")["change"]
    assert (change["previous_value"], change["current_value"], change["unit"], change["trend"]) == (
        "230",
        "250",
        "ms",
        "up",
    )
    assert round(change["change_pct"], 1) == 8.7
    assert agent.detect_change(entity="latency", threshold_pct=9)["change"] is None
    assert values(agent, "latency", as_of=ago(days=1)) == ["230", "100"]
    agent.observe_all("errors", [0, 3])
    assert agent.detect_change(entity="errors", threshold_pct=500)["change"]["change_pct"] is None


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"value": "NaN"}, "needs a number"),
        ({"value": "1e999"}, "too large"),
        ({"value": "fast"}, "needs a number"),
        ({"value": "1.2.3"}, "not a number"),
        ({"value": "5 MB"}, "measured in ms"),
        ({"value": "5 s", "unit": "ms"}, "give the unit once"),
        ({"observed_at": "2999-01-01T00:00:00Z"}, "future"),
        ({"observation_type": "state"}, "is a metric"),
        ({"value": "1" * 1001}, "1000"),
    ],
    ids=range(9),
)
def test_a_bad_row_is_named_and_its_batch_is_not_stored(agent, row, cause):
    good = {"entity": "latency", "observation_type": "metric", "value": "230 ms"}
    detail = agent.rest("POST", "/observations", 422, project="shop", observations=[good, good | row])["detail"]
    assert "`observations[1]" in detail
    assert cause in detail
    assert agent.rest("GET", "/projects")["projects"] == []


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("$1.2M", ("1200000", "USD")),
        ("-$5", ("-5", "USD")),
        ("65k", ("65000", "")),
        ("54.320,50 €", ("54320.5", "EUR")),
        ("1 234,5 kB", ("1234.5", "kB")),
        ("1,5 s", ("1.5", "s")),
        ("1.234", ("1.234", "")),
        ("0,125", ("0.125", "")),
        ("5m", ("5", "min")),
        ("−18.5 °C", ("-18.5", "°C")),
        ("1.5e-3", ("0.0015", "")),
        ("12 widgets", ("12", "widgets")),
    ],
)
def test_signs_scales_and_separators(text, read):
    assert quantities.read(text) == read


@settings(max_examples=12)
@given(st.lists(st.tuples(st.integers(0, 400_000), st.integers(-99, 99)), min_size=1, max_size=40), st.data())
def test_a_summary_agrees_with_the_rows_even_after_a_retraction(new_team, points, data):
    agent, base = new_team().agent, datetime(2026, 1, 1, tzinfo=UTC)

    def at(seconds):
        return (base + timedelta(seconds=seconds)).isoformat()

    rows = [{"entity": "x", "observation_type": "metric", "value": n, "observed_at": at(s)} for s, n in points]
    agent.rest("POST", "/observations", project="shop", observations=rows)
    wrong = agent.observe("x", 1000, observed_at=at(points[0][0]))
    agent.rest("POST", f"/observations/{wrong['id']}/retract")
    since, until = sorted(data.draw(st.sampled_from(points))[0] for _ in range(2))
    inside = [number for seconds, number in points if since <= seconds <= until]
    summary = agent.get_entity_history(entity="x", since=at(since), until=at(until))["summary"]
    assert (summary["count"], summary["low"], summary["high"]) == (len(inside), min(inside), max(inside))
    assert summary["mean"] == pytest.approx(sum(inside) / len(inside))
    assert agent.get_entity_history(entity="x")["summary"]["count"] == len(points)


def test_retracting_merging_and_deleting(agent):
    agent.observe("latency", "200 ms", observed_at=ago(hours=2))
    agent.rest("POST", f"/observations/{agent.observe('latency', '9000 ms')['id']}/retract")
    assert "200 ms" in agent.format_for_context(message="latency")["text"]
    agent.observe("response time", "0.3 s")
    agent.observe("disk", "5 GB")
    assert (
        "cannot be merged"
        in agent.rest("POST", "/entities/merge", 422, project="shop", entity="disk", into="latency")["detail"]
    )
    agent.rest("POST", "/entities/merge", project="shop", entity="response time", into="latency")
    assert agent.detect_change(entity="response time")["change"]["change_pct"] == 50
    assert agent.get_entity_history(entity="latency")["summary"]["high"] == 300
    agent.rest("DELETE", "/entities", project="shop", entity="latency")
    with pytest.raises(ToolRefused, match="nearest is `disk`"):
        agent.get_entity_history(entity="response time")


def test_merging_projects_keeps_every_observation(agent):
    for project, disk in (("shop", "5 GB"), ("store", "70%")):
        agent.observe("cpu", "10%", project=project)
        agent.observe("disk", disk, project=project)
    agent.rest("POST", "/projects/merge", project="store", into="shop")
    assert [values(agent, name) for name in ("cpu", "disk", "disk (store)")] == [["10", "10"], ["5"], ["70"]]


def test_expiry_thins_and_never_blanks(team, agent):
    agent.observe_all("cpu", [10, 90, 20, 30, 40, 50], minutes_apart=12 * 60)
    agent.observe_all("api", ["up", "up", "down", "down", "up", "up"], "state")
    for days, cpu, api in ((29, 6, 6), (31, 1, 4)):
        for name in ("cpu", "api"):
            expiry.thin(entity_of(team, name), datetime.now(UTC) + timedelta(days))
        assert (len(values(agent, "cpu")), len(values(agent, "api"))) == (cpu, api)
    history = agent.get_entity_history(entity="cpu")
    assert history["summary"] == {"count": 6, "low": 10, "mean": 40, "high": 90, "unit": ""}
    assert max(day["high"] for day in history["days"]) == 90
    with time_machine.travel(datetime.now(UTC) + timedelta(40)):
        agent.observe("cpu", 75)
        assert agent.detect_change(entity="cpu")["change"]["previous_value"] == "50"


def test_a_thinned_chart_keeps_its_spike(team, agent):
    agent.observe_all("cpu", [999 if number == 4321 else 50 for number in range(9000)])
    now = datetime.now(UTC)
    for most in (40, 1000):
        drawn = series.points(entity_of(team, "cpu"), now - timedelta(30), now, most)
        assert len(drawn) <= most + 4
        assert max(number for _, number in drawn) == 999


@pytest.mark.parametrize("seed", range(5))
def test_unusual_is_judged_from_earlier_points_alone_with_bounded_state(seed):
    chance = random.Random(seed)
    numbers = [90 if place in (900, 1500) else chance.gauss(50, 2) + 15 * (place > 3000) for place in range(20_000)]
    detector, verdicts = Detector({}), []
    for place, number in enumerate(numbers):
        detector = Detector(detector.state()) if place % 7 else detector
        verdicts.append(detector.is_unusual(number))
    unusual = [place for place, verdict in enumerate(verdicts) if verdict]
    assert 900 in unusual
    assert 1500 not in unusual
    assert any(3000 < place < 3020 for place in unusual)
    assert len(unusual) < 25
    assert len(detector.state()["values"][0]) < 600


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ("how is BTC doing", "- BTC: $43,250 (+2.1% in 24h)"),
        ("¿Cómo está el BTC hoy?", "(+2.1% en 24h)"),
        ("Wie steht der BTC?", "(+2.1% in 24 Std.)"),
        ("Quel est le prix du BTC ?", "(+2.1% en 24 h)"),
        ("BTC现在多少钱", "(24小时内+2.1%)"),
    ],
)
def test_the_block_holds_what_the_message_is_about_in_its_language(agent, message, line):
    agent.observe_all("BTC", ["$42,360", "$43,250"], "price", minutes_apart=1500)
    agent.observe("CPU", "45%", chat_id="7")
    block = agent.text("format_for_context", message=message)
    assert block.splitlines() == ["[Temporal Observations]", block.splitlines()[1]]
    assert line in block
    assert agent.extract_observations(text=block)["observations"] == []
    assert agent.format_for_context(chat_id=7)["text"].splitlines()[1:] == ["- CPU: 45% (1m ago)"]


@pytest.mark.parametrize(
    ("value", "when", "cause"),
    [("1:30", None, "not a number"), ("0.25 s", None, "no unit"), ("5", ago(hours=-9), "time zone")],
    ids=["clock", "unit", "future"],
)
def test_what_would_spoil_a_series_is_refused(agent, value, when, cause):
    agent.observe("latency", "230")
    with pytest.raises(ToolRefused, match=cause):
        agent.observe("latency", value, observed_at=when)


def test_a_retracted_first_value_takes_its_unit_with_it(agent):
    agent.rest("POST", f"/observations/{agent.observe('cpu', '500m')['id']}/retract")
    assert agent.observe("cpu", "45%")["unit"] == "%"


def test_a_state_is_compared_with_the_one_at_the_windows_start(agent):
    for hours, version in ((30, "18.0.0"), (5, "20.0.0"), (1, "22.0.0")):
        agent.observe("node", version, "state", observed_at=ago(hours=hours))
    assert agent.detect_change(entity="node")["change"]["previous_value"] == "18.0.0"
