"""How often a briefing held something that was then used, beside what plain recency would have done."""

from collections import defaultdict
from datetime import date, tzinfo
from statistics import mean

from brain.models import UseKind
from wakeiq.api.operations import Record
from wakeiq.models import Project

_NEWEST_USES = 1000


class HitRate(Record):
    day: date | None = None
    briefings: int
    hit_rate: float | None
    recency_hit_rate: float | None


def measure(project: Project, zone: tzinfo) -> tuple[HitRate, list[HitRate]]:
    """Overall, and by day. Only briefings that were followed by some use can be judged."""
    judged: dict[int, tuple[date, bool, bool]] = {}
    followed = project.uses.exclude(briefing=None).exclude(kind=UseKind.UNHELPFUL).order_by("-id")
    columns = ("briefing_id", "briefing__at", "used", "briefing__offered", "briefing__most_recent")
    for briefing_id, at, *lists in followed.values_list(*columns)[:_NEWEST_USES]:
        used, offered, most_recent = map(set, lists)
        day, hit, recency_hit = judged.get(briefing_id) or (at.astimezone(zone).date(), False, False)
        judged[briefing_id] = day, hit or bool(used & offered), recency_hit or bool(used & most_recent)
    by_day = defaultdict(list)
    for outcome in judged.values():
        by_day[outcome[0]].append(outcome)
    return _rate(None, list(judged.values())), [_rate(day, by_day[day]) for day in sorted(by_day)]


def _rate(day: date | None, outcomes: list[tuple[date, bool, bool]]) -> HitRate:
    ours = round(mean(hit for _, hit, _ in outcomes), 3) if outcomes else None
    recency = round(mean(hit for _, _, hit in outcomes), 3) if outcomes else None
    return HitRate(day=day, briefings=len(outcomes), hit_rate=ours, recency_hit_rate=recency)
