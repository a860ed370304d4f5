"""Sparklines, lanes and the chart of one entity."""

from datetime import datetime, tzinfo
from typing import Any

from timeline import series
from timeline.models import Alert, Entity
from wakeiq.pages.charts import Figure, plain

_CHART_POINTS = 1000
_SPARK_POINTS, _SPARK_WIDTH, _SPARK_HEIGHT = 160, 120, 26
_MOST_MARKS = 200
_TONES = {
    **dict.fromkeys(("up", "online", "healthy", "green", "passing", "running", "operational", "ok"), "good"),
    **dict.fromkeys(("down", "offline", "unhealthy", "red", "failing", "broken", "unreachable", "crashed"), "bad"),
    **dict.fromkeys(("degraded", "yellow", "amber", "stopped"), "warn"),
}


def sparkline(entity: Entity, start: datetime, end: datetime) -> str:
    """An SVG path of steps."""
    drawn = series.points(entity, start, end, _SPARK_POINTS)
    if not drawn or entity.number is None:
        return ""
    drawn.append((end.timestamp(), entity.number))
    low, high = min(number for _, number in drawn), max(number for _, number in drawn)
    first, length = start.timestamp(), (end - start).total_seconds()
    places = [
        (
            min(1, max(0, (at - first) / length)) * (_SPARK_WIDTH - 2),
            2 + (_SPARK_HEIGHT - 4) * ((high - number) / (high - low) if high > low else 0.5),
        )
        for at, number in drawn
    ]
    return (
        f"M{places[0][0]:.1f},{places[0][1]:.1f}"
        + "".join(f"H{x:.1f}V{y:.1f}" for x, y in places[1:])
        + f"H{_SPARK_WIDTH}"
    )


def lane(entity: Entity, start: datetime, end: datetime) -> list[dict[str, Any]]:
    length = (end - start).total_seconds() / 100
    return [
        {
            "band": band,
            "tone": _TONES.get(band.value.lower(), ""),
            "left": f"{min(99.4, (band.start - start).total_seconds() / length):.2f}",
            "width": f"{max(0, (band.end - band.start).total_seconds() / length):.2f}",
        }
        for band in series.bands(entity, start, end)[-200:]
    ]


def chart(entity: Entity, alerts: list[Alert], start: datetime, end: datetime, zone: tzinfo) -> Figure:
    def local(seconds: float) -> str:
        return datetime.fromtimestamp(seconds, zone).isoformat(" ", "seconds")[:19]

    layout: dict[str, Any] = {"showlegend": True, "xaxis": {"type": "date", "title": {"text": f"Times in {zone}"}}}
    drawn: list[tuple[float, Any]]
    if entity.is_numeric:
        drawn = series.with_gaps(series.points(entity, start, end, _CHART_POINTS))
        layout["yaxis"] = {"title": {"text": plain(entity.unit)}}
    else:
        bands = series.bands(entity, start, end)
        drawn = [(band.start.timestamp(), plain(band.value[:40])) for band in bands]
        drawn += [(end.timestamp(), drawn[-1][1])] if drawn else []
        layout["yaxis"] = {"type": "category", "range": [-0.5, len({value for _, value in drawn}) - 0.3]}
    line = {"name": plain(entity.name), "x": [local(at) for at, _ in drawn], "y": [value for _, value in drawn]}
    traces: list[dict[str, Any]] = [
        line | {"mode": "lines" if len(drawn) > 40 else "lines+markers", "line": {"shape": "hv", "width": 1.5}}
    ]
    odd = entity.observations.filter(unusual=True, observed_at__range=(start, end)).order_by("-observed_at")
    if unusual := list(odd.values_list("observed_at", "number")[:_MOST_MARKS]):
        marker = {"color": "@warn", "symbol": "circle-open", "size": 11, "line": {"width": 2}}
        places = {"x": [local(at.timestamp()) for at, _ in unusual], "y": [number for _, number in unusual]}
        traces.append({"name": "unusual", "mode": "markers", "marker": marker, **places})
    if alerts:
        times = [local(alert.observed_at.timestamp()) for alert in alerts]
        marker = {"color": "@bad", "symbol": "triangle-down", "size": 11}
        texts = {"hovertext": [plain(alert.text[:150]) for alert in alerts], "hoverinfo": "text"}
        traces.append(
            {
                "name": "alert",
                "mode": "markers",
                "marker": marker,
                "yaxis": "y2",
                "x": times,
                "y": [0.97] * len(times),
                **texts,
            }
        )
        layout["yaxis2"] = {"overlaying": "y", "range": [0, 1], "visible": False}
        rule = {
            "type": "line",
            "yref": "paper",
            "y0": 0,
            "y1": 0.95,
            "line": {"color": "@bad", "width": 1, "dash": "dot"},
        }
        layout["shapes"] = [rule | {"x0": at, "x1": at} for at in times]
    height = 340 if entity.is_numeric else min(340, 150 + 35 * len({value for _, value in drawn}))
    return Figure(f"{entity.name} over time", traces, layout, height)
