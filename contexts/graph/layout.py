"""Place a small causal graph on a grid: causes above, what followed below."""

import textwrap
from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from statistics import mean

from contexts.cards import Card
from contexts.operations.why import Graph

WIDTH = 196  # of a box, in pixels
HEIGHT = 62
_GAP_X = 16
_GAP_Y = 38


@dataclass(frozen=True, slots=True)
class Box:
    card: Card
    x: int
    y: int
    lines: list[str]


@dataclass(frozen=True, slots=True)
class Drawing:
    width: int
    height: int
    boxes: list[Box]
    arrows: list[tuple[str, str]]  # a link's kind, and its SVG path


def lay_out(graph: Graph, focus: str) -> Drawing:
    """The focus and its causes lead their rows, so that they are in sight however wide those grow."""
    rows, lineage = _rows(graph), _lineage(graph, focus)
    widest = max(map(len, rows))
    cards = {card.id: card for card in graph.nodes}
    boxes: dict[str, Box] = {}
    for level, row in enumerate(rows):
        row.sort(key=lambda uid: (uid != focus, uid not in lineage, _under_its_causes(graph, boxes, uid)))
        for place, uid in enumerate(row):
            x = place * (WIDTH + _GAP_X) + 2
            lines = textwrap.wrap(cards[uid].summary, 26, max_lines=2, placeholder="…")
            boxes[uid] = Box(cards[uid], x, level * (HEIGHT + _GAP_Y) + 2, lines)
    arrows = [(edge.kind, _path(boxes[edge.target], boxes[edge.source])) for edge in graph.edges]
    size = widest * (WIDTH + _GAP_X) - _GAP_X + 4, len(rows) * (HEIGHT + _GAP_Y) - _GAP_Y + 4
    return Drawing(*size, list(boxes.values()), arrows)


def _lineage(graph: Graph, focus: str) -> set[str]:
    found = {focus}
    while causes := {edge.target for edge in graph.edges if edge.source in found} - found:
        found |= causes
    return found


def _under_its_causes(graph: Graph, boxes: dict[str, Box], uid: str) -> float:
    """The place at which the fewest arrows cross."""
    return mean([boxes[edge.target].x for edge in graph.edges if edge.source == uid and edge.target in boxes] or [0])


def _rows(graph: Graph) -> list[list[str]]:
    causes: dict[str, list[str]] = {card.id: [] for card in graph.nodes}
    for edge in graph.edges:
        if edge.kind != "inferred":  # only stated links are sure to form no cycle
            causes[edge.source].append(edge.target)
    level: dict[str, int] = {}
    for uid in TopologicalSorter(causes).static_order():
        level[uid] = max((level[cause] + 1 for cause in causes[uid]), default=0)
    for edge in graph.edges:  # a root sits just above what it leads to
        if not causes[edge.target]:
            level[edge.target] = min(level[other.source] for other in graph.edges if other.target == edge.target) - 1
    rows = defaultdict(list)
    for uid, number in level.items():
        rows[number].append(uid)
    return [rows[number] for number in sorted(rows)]


def _path(cause: Box, effect: Box) -> str:
    start_x, start_y, end_x, end_y = cause.x + WIDTH // 2, cause.y + HEIGHT, effect.x + WIDTH // 2, effect.y - 2
    # An arrow that skips a row bends round the boxes in it.
    bend = WIDTH * 3 // 4 if end_y - start_y > 2 * _GAP_Y and start_x == end_x else 0
    return f"M{start_x},{start_y} C{start_x + bend},{start_y + 24} {end_x + bend},{end_y - 24} {end_x},{end_y}"
