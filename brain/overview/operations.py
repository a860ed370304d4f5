"""What WakeIQ did for a member. Only what was counted: no time or money saved is guessed."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from typing import Annotated

from django.db.models import Sum
from django.utils import timezone
from pydantic import Field

from brain.hooks import tallies
from brain.hooks.models import HookTally
from brain.lessons import ids, votes
from brain.models import Failure, Telling
from brain.prediction import outcomes, usage
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import counted

_CHARS_A_TOKEN = 4


class Days(Arguments):
    days: Annotated[int, Field(ge=1, le=366)] = Field(7, description="Today is the last of them.")


class Contribution(Result):
    since: date
    replies: int = Field(description="Of hooks, that added something to an agent's context.")
    chars: int
    recalls: int = Field(description="Briefings and replies that gave a note or a turn.")
    recalls_used: int = Field(description="The agent then opened, cited, reported or worked from something in them.")
    pitfalls_told: int = Field(description="Each counts once for a session.")
    pitfalls_met_again: int = Field(description="By that session, after it was told.")
    fixes_told: int
    lines: list[str] = Field(default_factory=list, description="The same in words. Empty if nothing was told.")


@operation("GET /stats/contribution")
def get_contribution(caller: Caller, args: Days) -> Contribution:
    """What the caller's own agents were told lately, and what came of it."""
    for buffer in (usage, tallies, votes):
        buffer.hurry()
    since = timezone.now().astimezone(caller.zone).date() - timedelta(args.days - 1)
    start = datetime.combine(since, time.min, caller.zone)
    own_tallies = HookTally.objects.within(caller).filter(member=caller.member_id, day__gte=since)
    briefings = list(outcomes.own_briefings(caller).filter(at__gte=start).defer("task", "most_recent"))
    used = outcomes.used_after(briefings)
    told = list(Telling.objects.within(caller).filter(member=caller.member_id, at__gte=start))
    pitfalls = [one for one in told if one.lesson.startswith(ids.OF_PITFALLS)]
    counts = Contribution(
        since=since,
        **own_tallies.aggregate(replies=Sum("replies", default=0), chars=Sum("chars", default=0)),
        recalls=len(briefings),
        recalls_used=sum(not used[one.id].isdisjoint(one.offered) for one in briefings),
        pitfalls_told=len(pitfalls),
        pitfalls_met_again=_met_again(caller, pitfalls, start),
        fixes_told=sum(one.lesson.startswith(ids.OF_FIXES) for one in told),
    )
    counts.lines = _in_words(counts)
    return counts


def _met_again(caller: Caller, told: list[Telling], start: datetime) -> int:
    if not told:
        return 0
    failures = Failure.objects.within(caller).filter(session__member=caller.member_id, at__gte=start)
    met = defaultdict(list)
    for failure in failures.select_related("session").only("at", "kind", "rule", "signature", "session__label"):
        met[failure.session.label, ids.of_pitfall(failure)].append(failure.at)
    return sum(any(at > one.at for at in met[one.session, one.lesson]) for one in told)


def _in_words(counts: Contribution) -> list[str]:
    added = f"{counted(counts.chars, 'character')}, which is about {counted(counts.chars // _CHARS_A_TOKEN, 'token')}"
    lines = [
        (counts.replies, f"Hooks spoke {counted(counts.replies, 'time')} and added {added}."),
        (
            counts.recalls,
            f"{counted(counts.recalls, 'reply', 'replies')} gave a note or a turn. "
            f"The agent was seen to use {counts.recalls_used:,} of them.",
        ),
        (
            counts.pitfalls_told,
            f"{counted(counts.pitfalls_told, 'warning')} of a pitfall. "
            f"The session met it all the same after {counts.pitfalls_met_again:,}.",
        ),
        (counts.fixes_told, f"{counted(counts.fixes_told, 'error')} got the fix from an earlier session."),
    ]
    return [line for count, line in lines if count]
