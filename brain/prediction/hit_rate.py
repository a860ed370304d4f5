"""How often a briefing held something that was then used, beside what plain recency would have done."""

from collections import defaultdict
from datetime import date
from statistics import mean
from typing import NamedTuple

from brain.models import Occasion
from brain.prediction import outcomes
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.models import Project

_NEWEST_BRIEFINGS = 1000


class _Hits(NamedTuple):
    ours: bool
    recency: bool


class HitRate(Record):
    day: date | None = None
    briefings: int
    hit_rate: float | None
    recency_hit_rate: float | None


def measure(caller: Caller, project: Project) -> tuple[HitRate, list[HitRate]]:
    """Of the caller's own briefings, overall and by day. One that was followed by no use is a miss."""
    own = outcomes.own_briefings(caller).filter(project=project, occasion=Occasion.BRIEFING)
    briefings = list(own.defer("task")[:_NEWEST_BRIEFINGS])
    used, by_day = outcomes.used_after(briefings), defaultdict(list)
    for one in briefings:
        hits = _Hits(not used[one.id].isdisjoint(one.offered), not used[one.id].isdisjoint(one.most_recent))
        by_day[one.at.astimezone(caller.zone).date()].append(hits)
    overall = _rate(None, [hits for day in by_day.values() for hits in day])
    return overall, [_rate(day, by_day[day]) for day in sorted(by_day)]


def _rate(day: date | None, hits: list[_Hits]) -> HitRate:
    ours = round(mean(one.ours for one in hits), 3) if hits else None
    recency = round(mean(one.recency for one in hits), 3) if hits else None
    return HitRate(day=day, briefings=len(hits), hit_rate=ours, recency_hit_rate=recency)
