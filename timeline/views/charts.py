"""Sparklines, lanes and the chart of one entity."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any

from django.db.models import QuerySet

from timeline import buckets, series
from timeline.models import Alert, Entity
from wakeiq.accounts.access import Caller
from wakeiq.pages.charts import Figure, plain

_CHART_POINTS = 1000
_SPARK_POINTS = 160
_SPARK_WIDTH = 120
_SPARK_HEIGHT = 26
_MOST_MARKS = 200
_STEPS = {"shape": "hv", "width": 1.5}
_TONES = {
    **dict.fromkeys(("up", "online", "healthy", "green", "passing", "running", "operational", "ok"), "good"),
    **dict.fromkeys(("down", "offline", "unhealthy", "red", "failing", "broken", "unreachable", "crashed"), "bad"),
    **dict.fromkeys(("degraded", "yellow", "amber", "stopped"), "warn"),
}

Trace = dict[str, Any]


def sparkline(entity: Entity, start: datetime, end: datetime) -> dict[str, str]:
    """SVG paths of steps: one through observations, and one through the means of thinned days."""
    observed = series.points(entity, start, end, _SPARK_POINTS)
    means = [(float(day.start), day.mean) for day in series.summaries(entity, start, end, _SPARK_POINTS)]
    if not observed and not means:
        return {}
    numbers = [number for _, number in observed + means]
    low, high, length = min(numbers), max(numbers), (end - start).total_seconds()

    def x(at: float) -> str:
        return f"{min(1, (at - start.timestamp()) / length) * (_SPARK_WIDTH - 2):.1f}"

    def y(number: float) -> str:
        return f"{2 + (_SPARK_HEIGHT - 4) * ((high - number) / (high - low) if high > low else 0.5):.1f}"

    def steps(drawn: list[tuple[float, float]], last_x: object) -> str:
        (first_at, first), *rest = drawn
        return f"M{x(first_at)},{y(first)}{''.join(f'H{x(at)}V{y(number)}' for at, number in rest)}H{last_x}"

    return {
        "observed": steps(observed, _SPARK_WIDTH) if observed else "",
        "summarised": steps(means, x(means[-1][0] + buckets.DAY)) if means else "",
    }


def lane(entity: Entity, start: datetime, end: datetime) -> list[dict[str, Any]]:
    length = (end - start).total_seconds() / 100
    return [
        {
            "band": band,
            "tone": _TONES.get(band.value.lower(), ""),
            "left": f"{min(99.4, (band.start - start).total_seconds() / length):.2f}",
            "width": f"{max(0, (band.end - band.start).total_seconds() / length):.2f}",
        }
        for band in series.bands(entity, start, end)[-_MOST_MARKS:]
    ]


def chart(entity: Entity, start: datetime, end: datetime, caller: Caller) -> Figure | None:
    """Every marker is an observation or an alert, or is labelled as a summary. None if there is nothing to draw."""
    zone = caller.zone
    layout: dict[str, Any] = {"showlegend": True, "xaxis": {"type": "date", "title": {"text": f"Times in {zone}"}}}
    if entity.is_numeric:
        traces, height = _numbers(entity, start, end), 340
        layout["yaxis"] = {"title": {"text": plain(entity.unit)}} | _room_for_a_flat_line(traces)
    else:
        traces = _states(entity, start, end)
        states = len({state for trace in traces for state in trace["y"]})
        layout["yaxis"], height = {"type": "category", "range": [-0.5, states - 0.3]}, min(340, 150 + 35 * states)
    times = [at for trace in traces for at in trace["x"]]
    if not times:
        return None
    if max(times) - min(times) < buckets.MINUTE:
        layout["xaxis"]["range"] = [_local(times[0] - buckets.HOUR, zone), _local(times[0] + buckets.HOUR, zone)]
    if caller.can_destroy:
        layout |= {"meta": {"pick": "correct"}, "hovermode": "closest"}
        _name_the_observations(entity, [trace for trace in traces if "customdata" in trace])
    alerts = entity.alerts.filter(observed_at__range=(start, end))
    traces += _alerts(alerts)
    layout["yaxis2"] = {"overlaying": "y", "range": [0, 1], "visible": False}
    shown = [trace | {"x": [_local(at, zone) for at in trace["x"]]} for trace in traces if trace["x"]]
    return Figure(f"{entity.name} over time", shown, layout, height)


def _name_the_observations(entity: Entity, traces: list[Trace]) -> None:
    """Give each point its observation's id, by which a click opens it for correcting."""
    moments = {buckets.moment(at) for trace in traces for at in trace["x"]}
    rows = entity.values().filter(observed_at__in=moments).values_list("id", "observed_at", "value", "number")
    ids = {(at, _label(value) if number is None else number): row_id for row_id, at, value, number in rows.reverse()}
    for trace in traces:
        trace["customdata"] = [ids.get((buckets.moment(at), y)) for at, y in zip(trace["x"], trace["y"], strict=True)]


def _label(state: str) -> str:
    return plain(state[:40])


def _local(seconds: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(seconds, zone).isoformat(" ", "seconds")[:19]


def _trace(name: str, drawn: Sequence[tuple[float, Any]], mode: str, **style: Any) -> Trace:
    return {"name": name, "x": [at for at, _ in drawn], "y": [value for _, value in drawn], "mode": mode, **style}


def _numbers(entity: Entity, start: datetime, end: datetime) -> list[Trace]:
    observed = series.with_gaps(series.points(entity, start, end, _CHART_POINTS))
    days = series.summaries(entity, start, end, _MOST_MARKS)
    spread = {"array": [day.high - day.mean for day in days], "arrayminus": [day.mean - day.low for day in days]}
    odd = entity.observations.filter(unusual=True, observed_at__range=(start, end))
    unusual = odd.order_by("-observed_at").values_list("observed_at", "number")[:_MOST_MARKS]
    return [
        _trace(
            plain(entity.name), observed, "lines" if len(observed) > 40 else "lines+markers", line=_STEPS, customdata=[]
        ),
        _trace(
            "thinned days: low, mean and high",
            [(day.start, day.mean) for day in days],
            "markers",
            marker={"color": "@muted", "symbol": "diamond-open"},
            error_y=spread | {"symmetric": False, "color": "@muted", "thickness": 1, "width": 0},
        ),
        _trace(
            _legend("unusual", len(unusual), odd),
            [(at.timestamp(), number) for at, number in unusual],
            "markers",
            marker={"color": "@warn", "symbol": "circle-open", "size": 11, "line": {"width": 2}},
            customdata=[],
        ),
    ]


def _room_for_a_flat_line(traces: list[Trace]) -> dict[str, Any]:
    """Plotly would give one value a range of ±1, whether it is 0.002 or 60,000."""
    numbers = {number for trace in traces for number in trace["y"] if number is not None}
    if len(numbers) != 1 or any(traces[1]["error_y"]["array"]):
        return {}
    (number,) = numbers
    return {"range": sorted([0.9 * number, 1.1 * number]) if number else [-0.1, 1]}


def _states(entity: Entity, start: datetime, end: datetime) -> list[Trace]:
    """The line shows what held, and the markers when each state was first seen."""
    bands = series.bands(entity, start, end)
    if not bands:
        return []
    held = [(band.start.timestamp(), _label(band.value)) for band in bands]
    seen = [point for point, band in zip(held, bands, strict=True) if band.observed_at >= start]
    states = entity.observations.filter(retracted=False, observation_type="state")
    left_out = states.filter(observed_at__gte=start, observed_at__lt=bands[0].start).count()
    name = f"held ({left_out:,} earlier observations are not drawn)" if left_out else "held"
    return [
        _trace(name, [*held, (end.timestamp(), held[-1][1])], "lines", line=_STEPS, hoverinfo="skip"),
        _trace(plain(entity.name), seen, "markers", marker={"color": "@accent"}, customdata=[]),
    ]


def _alerts(alerts: QuerySet[Alert]) -> list[Trace]:
    newest = list(alerts.order_by("-observed_at").values_list("observed_at", "text")[:_MOST_MARKS])
    return [
        _trace(
            _legend("alert", len(newest), alerts),
            [(at.timestamp(), 0.97) for at, _ in newest],
            "markers",
            marker={"color": "@bad", "symbol": "triangle-down", "size": 11},
            yaxis="y2",
            hovertext=[plain(text[:150]) for _, text in newest],
            hoverinfo="text",
        )
    ]


def _legend(name: str, drawn: int, marks: QuerySet) -> str:
    return f"{name} (the newest {drawn} of {marks.count():,})" if drawn == _MOST_MARKS else name
