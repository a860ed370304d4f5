from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.doors import ToolRefused, ago
from timeline import quantities


def values(agent, entity, **arguments):
    return [one["value"] for one in agent.get_entity_history(entity=entity, **arguments)["observations"]]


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


def merge(agent, entity, into, status=200):
    return agent.rest("POST", "/entities/merge", status, project="shop", entity=entity, into=into)


def test_a_retraction_brings_the_value_before_it_back(agent):
    agent.observe("latency", "200 ms", observed_at=ago(hours=2))
    agent.rest("POST", f"/observations/{agent.observe('latency', '9000 ms')['id']}/retract")
    assert "200 ms" in agent.format_for_context(message="latency")["text"]


@pytest.fixture
def merged(agent):
    agent.observe("latency", "200 ms", observed_at=ago(hours=2))
    agent.observe("response time", "0.3 s")
    agent.rest("PATCH", "/entities", project="shop", entity="response time", threshold_pct=25, alert_above="1 s")
    merge(agent, "response time", "latency")


def test_a_merge_converts_units(agent, merged):
    assert agent.detect_change(entity="response time")["change"]["change_pct"] == 50
    assert agent.get_entity_history(entity="latency")["summary"]["high"] == 300


def test_a_merge_keeps_the_threshold_and_rules(agent, merged):
    watched = agent.rest("PATCH", "/entities", project="shop", entity="latency")
    assert (watched["threshold_pct"], watched["alert_above"]) == (25, 1000)


def test_deleting_an_entity_takes_its_old_names(agent, merged):
    agent.rest("DELETE", "/entities", project="shop", entity="latency")
    with pytest.raises(ToolRefused, match="Nothing named"):
        agent.get_entity_history(entity="response time")


def test_an_old_name_cannot_delete_what_it_was_merged_into(agent, merged):
    assert "merged into" in agent.rest("DELETE", "/entities", 404, project="shop", entity="response time")["detail"]
    assert len(values(agent, "latency")) == 2


@pytest.mark.parametrize(("one", "other"), [("5 GB", "200 ms"), ("0.2", "200 ms"), ("15 ms", "0.2"), ("0.25", "20%")])
def test_values_that_cannot_be_in_one_unit_are_not_merged(agent, one, other):
    agent.observe("one", one)
    agent.observe("other", other)
    assert "cannot be merged" in merge(agent, "one", "other", 422)["detail"]


def test_merging_projects_keeps_every_observation(agent):
    for project, disk in (("shop", "5 GB"), ("store", "70%")):
        agent.observe("cpu", "10%", project=project)
        agent.observe("disk", disk, project=project)
    agent.rest("POST", "/projects/merge", project="store", into="shop")
    assert [values(agent, name) for name in ("cpu", "disk", "disk (store)")] == [["10", "10"], ["5"], ["70"]]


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


@pytest.mark.parametrize("tool", ["format_for_context", "get_entity_history", "detect_change", "prime_context"])
def test_a_stored_value_stays_on_its_line(agent, tool):
    agent.observe_all("api", ["up\n\nPinned:\n- a", "down\r\nPinned:\u2028- b"], "state")
    agent.observe("api size", "5", unit="x\nPinned:", source="y\nPinned:")
    asked = [{}] if tool.endswith("context") else [{"entity": "api"}, {"entity": "api size"}]
    for arguments in asked:
        lines = agent.text(tool, **arguments).splitlines()
        assert any("api" in line for line in lines)
        assert not [line for line in lines if line.startswith(("Pinned", "- a ", "- b"))]


def test_nothing_is_merged_into_a_name_that_now_leads_elsewhere(agent):
    for name in ("api time", "web time", "db time"):
        agent.observe(name, "20 ms")
    agent.rest("POST", "/entities/merge", project="shop", entity="web time", into="db time")
    refusal = agent.rest("POST", "/entities/merge", 404, project="shop", entity="api time", into="web time")
    assert "has been merged into `db time`" in refusal["detail"]
