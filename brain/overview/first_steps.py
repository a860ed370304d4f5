"""How far a new user is on the way to a first recalled memory. The sample project does not count."""

from dataclasses import dataclass

from brain import demo
from brain.prediction import outcomes
from contexts.cards import Card
from contexts.models import CAUSAL, Context, ContextQuerySet, Link, Origin
from wakeiq.accounts.access import Caller
from wakeiq.models import Member
from wakeiq_client.shared import AgentStatus


@dataclass(frozen=True)
class FirstSteps:
    step: int  # 1: connect, 2: tell it something, 3: ask for it
    agents: list[AgentStatus]
    memory: Context | None


def remaining(caller: Caller, agents: list[AgentStatus], recent: list[Card]) -> FirstSteps | None:
    """None once something has been recalled, by a hook or by the agent's own search."""
    real = caller.projects().exclude(name=demo.PROJECT)
    if _any_was_read([card for card in recent if card.access_count and card.project != demo.PROJECT]):
        return None
    if outcomes.own_briefings(caller).filter(project__in=real).exists():
        return None
    memory = Context.objects.within(caller).kept().filter(project__in=real).select_related("project")
    by_time = memory.only("uid", "summary", "origin", "project__name").order_by("timestamp", "id")
    first = next(filter(None, (by_time.filter(project=project).first() for project in real.order_by("id"))), None)
    if first and not caller.can_write:  # nothing is recorded of what a viewer is told
        return None
    if not agents and not _saved_by_an_agent(caller, memory):
        return FirstSteps(1, agents, first)
    return FirstSteps(3 if first else 2, agents, first)


def _any_was_read(accessed: list[Card]) -> bool:
    """To be cited is an access too, and a person may have done that."""
    citing = Link.objects.filter(target__in=[card.pk for card in accessed], kind__in=CAUSAL)
    return sum(card.access_count for card in accessed) > citing.count()


def _saved_by_an_agent(caller: Caller, memory: ContextQuerySet) -> bool:
    """One that was set up by hand has no hooks to report. A person saves on a page, or with `wakeiq save`."""
    people = Member.objects.filter(workspace=caller.workspace_id).values("user__username")
    return memory.notes().filter(origin=Origin.SAVED).exclude(saved_by__in=people).exclude(source="shell").exists()
