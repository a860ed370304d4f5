"""How far a new user is on the way to a first recalled memory. The sample project does not count."""

from dataclasses import dataclass

from brain import demo
from brain.prediction import outcomes
from contexts.cards import Card
from contexts.models import Context, Origin
from wakeiq.accounts.access import Caller
from wakeiq_client.shared import AgentStatus


@dataclass(frozen=True)
class FirstSteps:
    step: int  # 1: connect, 2: tell it something, 3: ask for it
    agents: list[AgentStatus]
    memory: Context | None


def remaining(caller: Caller, agents: list[AgentStatus], recent: list[Card]) -> FirstSteps | None:
    """None once something has been recalled, by a hook or by the agent's own search."""
    real = caller.projects().exclude(name=demo.PROJECT)
    if any(card.access_count for card in recent if card.project != demo.PROJECT):
        return None
    if outcomes.own_briefings(caller).filter(project__in=real).exists():
        return None
    memory = Context.objects.within(caller).kept().filter(project__in=real).select_related("project")
    first = memory.only("uid", "summary", "origin", "project__name").order_by("id").first()
    if first and not caller.can_write:  # nothing is recorded of what a viewer is told
        return None
    # An agent that was set up by hand has no hooks to report, but has saved something.
    if not agents and not (first and first.origin == Origin.SAVED):
        return FirstSteps(1, agents, first)
    return FirstSteps(3 if first else 2, agents, first)
