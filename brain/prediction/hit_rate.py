"""How often a briefing held something that was then used, beside what plain recency would have done."""

import json
from collections import defaultdict
from datetime import date, tzinfo
from statistics import mean

from wakeiq.api.operations import Record
from wakeiq.models import Project
from wakeiq.storage import db

_NEWEST_USES = 1000


class HitRate(Record):
    day: date | None = None
    briefings: int
    hit_rate: float | None
    recency_hit_rate: float | None


def measure(project: Project, zone: tzinfo) -> tuple[HitRate, list[HitRate]]:
    """Overall, and by day. Only briefings that were followed by some use can be judged."""
    judged: dict[int, tuple[date, bool, bool]] = {}
    for briefing_id, at, *lists in db.rows(
        f"""SELECT b.id, b.at, u.used, b.offered, b.most_recent FROM brain_use u
        JOIN brain_briefing b ON b.id = u.briefing_id WHERE u.project_id = %s AND u.kind != 'unhelpful'
        ORDER BY u.id DESC LIMIT {_NEWEST_USES}""",
        [project.id],
    ):
        used, offered, most_recent = (set(json.loads(ids)) for ids in lists)
        day, hit, recency_hit = judged.get(briefing_id) or (db.aware(at).astimezone(zone).date(), False, False)
        judged[briefing_id] = day, hit or bool(used & offered), recency_hit or bool(used & most_recent)
    by_day = defaultdict(list)
    for outcome in judged.values():
        by_day[outcome[0]].append(outcome)
    return _rate(None, list(judged.values())), [_rate(day, by_day[day]) for day in sorted(by_day)]


def _rate(day: date | None, outcomes: list[tuple[date, bool, bool]]) -> HitRate:
    ours = round(mean(hit for _, hit, _ in outcomes), 3) if outcomes else None
    recency = round(mean(hit for _, _, hit in outcomes), 3) if outcomes else None
    return HitRate(day=day, briefings=len(outcomes), hit_rate=ours, recency_hit_rate=recency)
