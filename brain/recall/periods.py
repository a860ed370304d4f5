"""A query that is only about a time gets that period's digest and notes."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from contexts import cards, search
from contexts.cards import Card
from contexts.search import Filters, Question
from wakeiq.language import roles
from wakeiq.language.dates import named_periods
from wakeiq.language.roles import Role
from wakeiq.language.times import Period
from wakeiq.models import Project

_MOST_OF_A_YEARLY_DATE = timedelta(days=365)
_LONGEST_QUESTION = 160
_ASKS = 0.4


def asks_for_overview(question: Question, now: datetime) -> bool:
    """As "catch me up on last week" does, and "what did we decide about refunds last week" does not."""
    if not question.periods or len(question.text) > _LONGEST_QUESTION:
        return False
    return roles.of_turn(Role.ASKS_OVERVIEW, named_periods(question.text, now)[1]) >= _ASKS


def named(question: Question, filters: Filters, now: datetime) -> list[Period]:
    """Within the filters. A date with no year is the last one that has begun."""
    begun = [period for period in question.periods if period[0] <= now] or question.periods
    latest = max(start for start, _ in begun)
    found = []
    for start, end in (period for period in begun if latest - period[0] < _MOST_OF_A_YEARLY_DATE):
        last = end - timedelta(microseconds=1)
        found.append(
            Period(max(start, filters.since or start), min(last, filters.until or last, filters.as_of or last))
        )
    return found


def notes(projects: Sequence[Project], periods: Sequence[Period], filters: Filters, limit: int) -> list[Card]:
    """Newest first."""
    found = []
    for since, until in periods:
        for project in projects:
            with search.select(project, replace(filters, with_turns=False, since=since, until=until)) as in_period:
                found += cards.by_ids(in_period.newest(limit), filters.as_of)
    return sorted({card.pk: card for card in found}.values(), key=lambda card: card.timestamp, reverse=True)[:limit]
