"""/cognitive: tiers and decay, predictions, patterns, and how well priming does."""

import numpy as np
from django.http import HttpResponse
from django.utils import timezone

from brain.activity import panels
from brain.prediction.operations.foresight import dismiss_pattern, pattern_entries, update_predictions
from brain.prediction.operations.insights import LearningStats, get_high_value_contexts, get_learning_stats
from brain.reviews import premises, queue
from contexts.lifecycle import decay
from contexts.operations.upkeep import MemoryStats, memory_stats
from contexts.operations.why import get_causality_stats
from timeline.views.world import movers
from wakeiq.pages.charts import Figure
from wakeiq.pages.shell import PageRequest, chosen_project, page, paged, posted, submit

_TIER_SPANS = ("under 1 h", "1 to 24 h", "1 to 30 d", "over 30 d")


def cognitive_page(request: PageRequest) -> HttpResponse:
    caller, project = request.caller, chosen_project(request)
    if not project:
        return page(request, "cognitive.html")

    def dismiss() -> str:
        dismiss_pattern(caller, project=project.name, **posted(request, "pattern_id"))
        return "Dismissed."

    def refit() -> str:
        outcome = update_predictions(caller, project=project.name)
        verdict = "Adopted new weights" if outcome.adopted else "Kept the current weights"
        if outcome.notes:
            return outcome.saying("").strip()
        return f"{verdict}: new {outcome.new_score:.3f}, current {outcome.old_score:.3f}."

    if response := submit(request, {"dismiss": dismiss, "refit": refit}):
        return response
    patterns = paged(request, project.patterns.filter(dismissed=False).order_by("-confidence", "id"))
    stats, learned = memory_stats(project, caller), get_learning_stats(caller, project=project.name)
    return page(
        request,
        "cognitive.html",
        project,
        stats=stats,
        mind=panels.mind(caller, project),
        causality=get_causality_stats(caller, project=project.name),
        learned=learned,
        to_review=queue.page(caller, project, ["flag"], 5)[0],
        in_doubt=queue.counts(caller, project)["flag"],
        broken=premises.broken_in(project, caller),
        page=patterns,
        movers=movers(project, timezone.now()),
        predictions=get_high_value_contexts(caller, project=project.name, limit=6).contexts,
        patterns=pattern_entries(list(patterns)),
        tiers_chart=_tiers(stats),
        decay_chart=_decay(),
        hits_chart=_hits(learned),
    )


def _tiers(stats: MemoryStats) -> Figure:
    names = [f"{tier}, {span} " for tier, span in zip(decay.TIERS, _TIER_SPANS, strict=True)]
    style = {"type": "bar", "orientation": "h", "hoverinfo": "skip", "textposition": "outside", "cliponaxis": False}
    bars = [
        style | {"name": name, "y": names, "x": list(counts.values()), "texttemplate": "%{x:,}"}
        for name, counts in (("notes", stats.tiers), ("turns", stats.tiers_of_turns))
        if any(counts.values())
    ]
    layout = {"yaxis": {"autorange": "reversed", "showgrid": False}, "xaxis": {"visible": False}, "showlegend": True}
    return Figure("Contexts in each tier", bars, layout)


def _decay() -> Figure:
    hours = np.unique([*np.geomspace(0.25, 900, 50), *decay.TIER_STARTS[1:], 722, 725]).round(2)
    lines = [
        {"name": name, "x": hours.tolist(), "y": decay.relevance(hours, np.array(accesses)).round(3).tolist()}
        for name, accesses in (("read 100 times", 100), ("never read", 0))
    ]
    ticks = {"tickvals": [1, 24, 168, 720], "ticktext": ["1 h idle", "1 d", "7 d", "30 d"]}
    return Figure("Relevance by idle time", lines, {"xaxis": {"type": "log", **ticks}, "yaxis": {"range": [0, 1.05]}})


def _hits(learned: LearningStats) -> Figure:
    days = [str(day.day) for day in learned.by_day]
    lines = [
        {"name": name, "x": days, "y": [getattr(day, field) for day in learned.by_day], "mode": "lines+markers"}
        for name, field in (("priming", "hit_rate"), ("plain recency", "recency_hit_rate"))
    ]
    layout = {"yaxis": {"range": [-0.05, 1.05], "tickformat": ".0%"}, "xaxis": {"type": "category", "nticks": 5}}
    return Figure("Hit rate by day", lines, layout)
