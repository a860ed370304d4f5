"""Figures about prediction, learning and the health of a project's memory."""

from collections import Counter
from datetime import datetime

from django.db.models import Count

from brain.models import Learning
from brain.prediction import hit_rate, predictor, usage
from brain.prediction.hit_rate import HitRate
from contexts.models import Context
from contexts.operations.upkeep import MemoryStats, Ranked, Top, memory_stats, ranked_text
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import counted
from wakeiq.jobs import schedule
from wakeiq.projects.operations import InProject

_NO_USES = "No briefing has been followed by a use yet. Call prime_context before a task, and record_use after it."


@operation("GET /predictions", toolset="insights", text=ranked_text)
def get_high_value_contexts(caller: Caller, args: Top) -> Ranked:
    """The contexts most likely to be needed next, whatever the task."""
    project = projects.find(caller, args.project)
    return Ranked(project=project.name, contexts=predictor.predict(caller, project, args.limit).cards)


class PropagationStats(Result):
    project: str
    briefings: int
    uses: dict[str, int]
    patterns: int
    top_score: float | None
    reasons: dict[str, int]


@operation("GET /stats/propagation", toolset="insights")
def get_propagation_stats(caller: Caller, args: InProject) -> PropagationStats:
    """What prediction has to go on, and the reasons behind its top twenty."""
    usage.hurry()
    project = projects.find(caller, args.project)
    predicted = predictor.predict(caller, project, 20).cards
    # How often a colleague's agent was told something would show when they work, and on what.
    of_colleagues = project.briefings.exclude(member=None).exclude(member_id=caller.member_id).values("id")
    uses = project.uses.exclude(briefing__in=of_colleagues)
    return PropagationStats(
        project=project.name,
        briefings=project.briefings.exclude(id__in=of_colleagues).count(),
        uses=dict(uses.values_list("kind").annotate(Count("id")).order_by("kind")),
        patterns=project.patterns.filter(dismissed=False).count(),
        top_score=predicted[0].score if predicted else None,
        reasons=dict(Counter(reason for card in predicted for reason in card.reasons or ()).most_common()),
    )


class LearningStats(Result):
    project: str
    briefings: int
    hit_rate: float | None
    recency_hit_rate: float | None
    fitted_at: datetime | None
    adopted_at: datetime | None
    old_score: float | None
    new_score: float | None
    weights: dict[str, float]
    by_day: list[HitRate]


@operation("GET /stats/learning", toolset="insights")
def get_learning_stats(caller: Caller, args: InProject) -> LearningStats:
    """The weights in use, and how often your briefings held something that was then used, beside plain recency."""
    usage.hurry()
    project = projects.find(caller, args.project)
    state = Learning.objects.filter(project=project).first() or Learning()
    overall, by_day = hit_rate.measure(caller, project)
    return LearningStats(
        project=project.name,
        **overall.model_dump(exclude={"day"}),
        **{name: getattr(state, name) for name in ("fitted_at", "adopted_at", "old_score", "new_score")},
        weights=predictor.weights_of(project),
        by_day=by_day[-60:],
        notes=[] if overall.hit_rate or overall.recency_hit_rate else [_NO_USES],
    )


class Health(MemoryStats):
    needs_review: int
    decisions_without_rationale: int
    hit_rate: float | None
    advice: list[str]


@operation("GET /stats/health", toolset="insights")
def get_memory_health(caller: Caller, args: InProject) -> Health:
    """One look at a project's memory, with what to do about anything amiss."""
    usage.hurry()
    project = projects.find(caller, args.project)
    stats, rates = memory_stats(project, caller), hit_rate.measure(caller, project)[0]
    current = Context.objects.within(caller).current().filter(project=project)
    flagged = current.needing_review().count()
    unexplained = current.notes().filter(action_type="decision", rationale="").count()
    advice = {
        "Nothing is saved yet. Call save_context.": not (stats.total or stats.turns),
        f"Review {counted(flagged, 'context')}: prime_context lists them.": flagged,
        f"Give {counted(unexplained, 'decision')} a rationale with update_context.": unexplained,
        _NO_USES: stats.total and not (rates.hit_rate or rates.recency_hit_rate),
        **{
            f"The job {job.name} is failing: {run.error}": True
            for job, run in schedule.health()
            if run and run.is_failing
        },
    }
    return Health(
        **dict(stats),
        needs_review=flagged,
        decisions_without_rationale=unexplained,
        hit_rate=rates.hit_rate,
        advice=[text for text, applies in advice.items() if applies],
    )
