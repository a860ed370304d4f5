"""A query that is only about a time lists that period's notes and sessions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from brain.sessions import records
from brain.sessions.records import SessionEntry
from contexts import cards, search
from contexts.cards import Card
from contexts.search import Filters, Question
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import Layout, clip, one_line
from wakeiq.models import Project

_MOST_OF_A_YEARLY_DATE = timedelta(days=365)


def listed(
    caller: Caller, projects: Sequence[Project], question: Question, filters: Filters, limit: int, now: datetime
) -> tuple[list[Card], list[SessionEntry]]:
    """Newest first. A date with no year is the last one that has begun."""
    begun = [period for period in question.periods if period[0] <= now] or question.periods
    latest = max(start for start, _ in begun)
    notes, sessions = [], records.within(caller).none()
    for start, end in (period for period in begun if latest - period[0] < _MOST_OF_A_YEARLY_DATE):
        last = end - timedelta(microseconds=1)
        since, until = max(start, filters.since or start), min(last, filters.until or last, filters.as_of or last)
        for project in projects:
            with search.select(project, replace(filters, with_turns=False, since=since, until=until)) as in_period:
                notes += cards.by_ids(in_period.newest(limit), filters.as_of)
        sessions |= records.within(caller).filter(project__in=projects, ended_at__gte=since, started_at__lte=until)
    newest = sorted({card.pk: card for card in notes}.values(), key=lambda card: card.timestamp, reverse=True)
    return newest[:limit], records.entries(caller, sessions.order_by("-ended_at")[:limit])


def sessions_block(sessions: Sequence[SessionEntry], layout: Layout) -> str:
    lines = ["Sessions:"]
    for one in sessions:
        ended = f" — It ended: {clip(one_line(one.outcome), 160)}" if one.outcome else ""
        details = filter(None, (one.ended_at.astimezone(layout.zone).date().isoformat(), one.client, one.branch))
        lines.append(f"- {clip(one_line(one.title), 160)}{ended} ({one_line('; '.join(details))})")
    return "\n".join(lines)
