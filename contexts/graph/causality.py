"""Read the graph of links: chains, neighbours and descendants, within what the caller may see."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q

from contexts import cards
from contexts.cards import Card
from contexts.graph import links
from contexts.models import CAUSAL, STATED, Context, Link, LinkKind
from wakeiq.accounts.access import Caller
from wakeiq.storage import db

SHOWN = (*STATED, LinkKind.MENTIONS, LinkKind.INFERRED)
_IDS_AT_ONCE = 10_000


@dataclass(frozen=True, slots=True)
class Edge:
    context_id: int
    target_id: int
    kind: str
    reason: str


def chain(caller: Caller, context_id: int) -> list[Card]:
    """Root first, in as few queries however long. It ends where the caller's reach does."""
    cause_of = dict(links.reachable([context_id], [LinkKind.CAUSED_BY]))
    visible = visible_cards(caller, [context_id, *cause_of.values()])
    steps = []
    while context_id in visible:
        steps.append(visible[context_id])
        context_id = cause_of.get(context_id, 0)
    return steps[::-1]


def edges(context_ids: Iterable[int], kinds: Iterable[str], *, incoming: bool, most: int = 500) -> list[Edge]:
    """Links that leave these contexts, or arrive at them: the best first, then the newest."""
    touching = Q(target_id__in=list(context_ids)) if incoming else Q(context_id__in=list(context_ids))
    found = Link.objects.filter(touching, kind__in=kinds).order_by("-score", "-context_id", "id")
    return [Edge(*row) for row in found.values_list("context_id", "target_id", "kind", "reason")[:most]]


def successions(context_id: int) -> list[Edge]:
    """The links from what replaces it. Where that is in the trash, those from what replaces that in turn."""
    found: list[Edge] = []
    replaced = [context_id]
    while replaced and (step := edges(replaced, [LinkKind.SUPERSEDES], incoming=True)):
        newer = {edge.context_id: edge for edge in step}
        unseen = newer.keys() - {edge.context_id for edge in found}
        found += [edge for successor, edge in newer.items() if successor in unseen]
        replaced = list(Context.objects.filter(id__in=unseen).exclude(trashed_at=None).values_list("id", flat=True))
    return found


def visible_cards(caller: Caller, context_ids: Iterable[int]) -> dict[int, Card]:
    """Oldest first."""
    found = []
    for batch in db.batches(set(context_ids), _IDS_AT_ONCE):
        found += cards.of(Context.objects.within(caller).filter(id__in=batch))
    found.sort(key=lambda card: (card.timestamp, card.pk))
    return {card.pk: cards.without_trashed_text(card) for card in found}


@dataclass(frozen=True, slots=True)
class Neighbourhood:
    nodes: dict[int, Card]
    edges: list[Edge]
    is_cut: bool  # stated links lead on from here


def neighbourhood(caller: Caller, start_ids: list[int], depth: int, most: int) -> Neighbourhood:
    """Stated links outward from the start, nearest first, and then a lone start's inferred causes."""
    nodes, found = visible_cards(caller, start_ids), list[Edge]()
    frontier, is_cut = list(nodes), False
    for step in range(depth + 1):
        found += edges(frontier, STATED, incoming=False) + edges(frontier, STATED, incoming=True)
        beyond = _ends_beyond(caller, found, nodes)
        frontier = list(beyond)[: most - len(nodes)] if step < depth else []
        nodes |= {context_id: beyond[context_id] for context_id in frontier}
        if not frontier:
            is_cut = bool(beyond)
            break
    if len(start_ids) == 1:
        guesses = edges(start_ids, [LinkKind.INFERRED], incoming=False)
        nodes |= list(_ends_beyond(caller, guesses, nodes).items())[: most - len(nodes)]
        found += guesses
    inside = [edge for edge in dict.fromkeys(found) if edge.context_id in nodes and edge.target_id in nodes]
    return Neighbourhood(nodes, inside, is_cut)


def _ends_beyond(caller: Caller, found: list[Edge], nodes: dict[int, Card]) -> dict[int, Card]:
    """In the order of the edges."""
    ends = [end for edge in found for end in (edge.target_id, edge.context_id) if end not in nodes]
    visible = visible_cards(caller, ends)
    return {end: visible[end] for end in ends if end in visible}


def descendants(caller: Caller, context_id: int) -> list[Card]:
    found = {child for child, _ in links.reachable([context_id], CAUSAL, descendants=True)}
    return [card for card in visible_cards(caller, found).values() if card.state != "trashed"]
