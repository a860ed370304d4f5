"""Sessions and their test runs over time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from brain.activity.figures import Period
from brain.models import SuiteResult
from brain.sessions.models import Fate
from wakeiq.pages.charts import Figure, plain

_FATES = {
    Fate.MERGED: ("merged", "@accent"),
    Fate.NOT_MERGED: ("not merged", "@warn"),
    Fate.REVERTED: ("reverted", "@bad"),
    "": ("other", "@edge"),
}
_MOST_DAYS = 120  # beyond them, a bar is a week
_FEWEST_DAYS = 7
_DAY_MILLISECONDS = 86_400_000
_FEWEST_TICKS = 4
_MOST_RUNNERS = 3

Trace = dict[str, Any]


def sessions_by_day(period: Period, zone: tzinfo) -> Figure:
    ends = {fate: [one.ended_at for one in period.sessions if one.fate == fate] for fate in _FATES}
    if len(ends[""]) == len(period.sessions):
        return _bars("Sessions", [("sessions", "@accent", ends[""])], zone)
    return _bars("Sessions", [(*_FATES[fate], times) for fate, times in ends.items()], zone)


def runs_by_day(runs: Sequence[SuiteResult], zone: tzinfo) -> Figure:
    passed, failed = ([run.at for run in runs if run.is_clean == clean] for clean in (True, False))
    return _bars("Test runs", [("failed", "@bad", failed), ("passed", "@good", passed)], zone)


def of_whole_runs(runs: Sequence[SuiteResult], figure: str, label: str, zone: tzinfo) -> Figure | None:
    """`figure` is a field of theirs. These are points and no line, since runs may be on different branches."""
    by_runner = defaultdict(list)
    for run in runs:
        if run.is_whole and getattr(run, figure) is not None:
            by_runner[run.runner].append(run)
    drawn = sorted((own for own in by_runner.values() if len(own) > 1), key=len, reverse=True)[:_MOST_RUNNERS]
    traces = [_points(plain(own[0].runner), [run for run in own if run.is_clean], figure, zone) for own in drawn]
    failed = _points("failed", [run for own in drawn for run in own if not run.is_clean], figure, zone)
    traces.append(failed | {"marker": {"color": "@bad", "symbol": "x", "size": 8}})
    layout = {"showlegend": True, "xaxis": {"type": "date", "nticks": 6}, "yaxis": {"rangemode": "tozero"}}
    return Figure(label, [trace for trace in traces if trace["x"]], layout) if drawn else None


def _points(name: str, runs: list[SuiteResult], figure: str, zone: tzinfo) -> Trace:
    times = [f"{run.at.astimezone(zone):%Y-%m-%d %H:%M}" for run in runs]
    return {"name": name, "mode": "markers", "x": times, "y": [getattr(run, figure) for run in runs]}


def _bars(counted: str, series: list[tuple[str, str, list[datetime]]], zone: tzinfo) -> Figure:
    """Each series is a name, a colour and the times to count."""
    days = [at.astimezone(zone).date() for _, _, times in series for at in times]
    step = 7 if max(days) - min(days) > timedelta(_MOST_DAYS) else 1

    def bar_of(day: date) -> date:
        return day - timedelta(day.weekday() % step)

    traces = []
    for name, colour, times in series:
        if counts := Counter(str(bar_of(at.astimezone(zone).date())) for at in times):
            bars = {"x": list(counts), "y": list(counts.values()), "width": 0.8 * step * _DAY_MILLISECONDS}
            traces.append({"type": "bar", "name": name, "marker": {"color": colour}, **bars})
    first = min(bar_of(min(days)), max(days) - timedelta(_FEWEST_DAYS)) - timedelta(step)
    is_low = max(Counter(map(bar_of, days)).values()) < _FEWEST_TICKS
    layout = {
        "barmode": "stack",
        "hovermode": "x unified",
        "showlegend": len(series) > 1,
        "legend": {"traceorder": "normal"},
        "xaxis": {"range": [str(first), str(max(days) + timedelta(step))], "tickformat": "%-d %b", "showgrid": False},
        "yaxis": {"dtick": 1} if is_low else {"nticks": _FEWEST_TICKS + 1},
    }
    return Figure(f"{counted} by {'week' if step > 1 else 'day'}", traces, layout, 200)
