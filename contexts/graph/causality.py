"""Read the graph of links: chains, neighbours and descendants, within what the caller may see."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.utils import timezone

from contexts import cards
from contexts.cards import Card
from contexts.graph import links
from contexts.models import CAUSAL, STATED, LinkKind
from wakeiq.accounts.access import Caller
from wakeiq.storage import db

SHOWN = (*STATED, LinkKind.INFERRED)


@dataclass(frozen=True, slots=True)
class Edge:
    context_id: int
    target_id: int
    kind: str
    reason: str


def chain(caller: Caller, context_id: int) -> list[Card]:
    """Root first, in one query however long. It ends where the caller's reach does."""
    found = db.rows(
        f"""WITH RECURSIVE chain(id, depth) AS (
            SELECT CAST(%s AS BIGINT), 0
            UNION ALL SELECT c.id, chain.depth + 1 FROM chain
            CROSS JOIN contexts_link l CROSS JOIN contexts_context c CROSS JOIN wakeiq_project p
            WHERE l.context_id = chain.id AND l.kind = 'caused_by' AND c.id = l.target_id AND p.id = c.project_id
            AND {caller.reach_sql("p")}
        ) SELECT {cards.FIELDS} FROM chain CROSS JOIN contexts_context c CROSS JOIN wakeiq_project p
        WHERE c.id = chain.id AND p.id = c.project_id ORDER BY chain.depth DESC""",
        [context_id],
    )
    now = timezone.now()
    return [cards.without_trashed_text(cards.card(row, now)) for row in found]


def edges(context_ids: Iterable[int], kinds: Iterable[str], *, incoming: bool, most: int = 500) -> list[Edge]:
    """Links that leave these contexts, or arrive at them: the best first, then the newest."""
    found = db.rows(
        f"""SELECT context_id, target_id, kind, reason FROM contexts_link
        WHERE {"target_id" if incoming else "context_id"} IN {db.numbers(context_ids)}
        AND kind IN {links.kinds_sql(kinds)} ORDER BY score DESC, context_id DESC, id LIMIT {most:d}"""
    )
    return [Edge(*row) for row in found]


def visible_cards(caller: Caller, context_ids: Iterable[int]) -> dict[int, Card]:
    found = cards.where(f"c.id IN {db.numbers(context_ids)} AND {caller.reach_sql('p')} ORDER BY c.timestamp, c.id")
    return {card.pk: cards.without_trashed_text(card) for card in found}


def neighbourhood(caller: Caller, start_ids: list[int], depth: int, most: int) -> tuple[dict[int, Card], list[Edge]]:
    """Stated links outward from the start, nearest first, and the start's own inferred causes."""
    nodes = visible_cards(caller, start_ids)
    found = edges(nodes, [LinkKind.INFERRED], incoming=False) if len(nodes) == 1 else []
    frontier = list(nodes)
    for _ in range(depth):
        found = edges(frontier, STATED, incoming=False) + edges(frontier, STATED, incoming=True) + found
        ends = dict.fromkeys(end for edge in found for end in (edge.target_id, edge.context_id) if end not in nodes)
        added = visible_cards(caller, list(ends)[: most - len(nodes)])
        nodes |= added
        stated_ends = {end for edge in found if edge.kind in STATED for end in (edge.context_id, edge.target_id)}
        if not (frontier := [node for node in added if node in stated_ends]):
            break
    return nodes, [edge for edge in dict.fromkeys(found) if edge.context_id in nodes and edge.target_id in nodes]


def descendants(caller: Caller, context_id: int) -> list[Card]:
    found = {child for child, _ in links.reachable([context_id], CAUSAL, descendants=True)}
    return [card for card in visible_cards(caller, found).values() if card.state != "trashed"]
