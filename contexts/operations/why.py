"""Why a context exists: its reasoning, its chain of causes, and the graph around it."""

import math
from collections import Counter
from datetime import datetime
from typing import Annotated, Literal, Self

from django.db.models import Q
from django.utils import timezone
from pydantic import Field, model_validator

from contexts import cards, lookup, queries, replies, revisions
from contexts.cards import Card
from contexts.graph import causality, links, tallies
from contexts.models import CAUSAL, STATED, Context, Link, LinkKind, Origin, graph_changed
from contexts.schemas import OfContext
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Limit, Lowered, Name
from wakeiq.api.operations import Record, Result, operation
from wakeiq.api.replies import Layout, counted, one_line
from wakeiq.errors import NotFound
from wakeiq.projects.operations import InProject
from wakeiq.storage import db


class Linked(Record):
    id: str
    summary: str
    timestamp: datetime
    project: str
    state: str
    kind: str
    reason: str
    speaker: str = Field("", description="For a turn: who said it.")


class Reasoning(Card, Result):
    causes: list[Linked]
    inferred: list[Linked]
    supersedes: list[Linked]
    superseded_by: list[Linked]
    led_to: list[Linked]
    mentions: list[Linked]
    mentioned_by: list[Linked]


def _linked(card: Card, edge: causality.Edge) -> Linked:
    shared = card.model_dump(include=set(Linked.model_fields))
    return Linked(**shared, kind=edge.kind, reason=edge.reason, speaker="".join(replies.speaker(card)))


def reasoning(caller: Caller, context_id: int) -> Reasoning:
    outgoing = causality.edges([context_id], causality.SHOWN, incoming=False)
    incoming = causality.successions(context_id)
    incoming += causality.edges([context_id], [*CAUSAL, LinkKind.MENTIONS], incoming=True, most=100)
    targets = [(edge.target_id, edge) for edge in outgoing]
    sources = [(edge.context_id, edge) for edge in incoming]
    others = causality.visible_cards(caller, (end for end, _ in targets + sources))

    def linked(ends: list[tuple[int, causality.Edge]], *kinds: str) -> list[Linked]:
        return [
            _linked(others[end], edge)
            for end, edge in ends
            if edge.kind in kinds and end in others and (edge.kind in CAUSAL or others[end].state != "trashed")
        ]

    return Reasoning(
        **dict(cards.by_ids([context_id])[0]),
        causes=linked(targets, *CAUSAL),
        inferred=linked(targets, LinkKind.INFERRED),
        supersedes=linked(targets, LinkKind.SUPERSEDES),
        mentions=linked(targets, LinkKind.MENTIONS),
        superseded_by=linked(sources, LinkKind.SUPERSEDES),
        led_to=linked(sources, *CAUSAL),
        mentioned_by=linked(sources, LinkKind.MENTIONS),
    )


def link_blocks(result: Reasoning, layout: Layout) -> list[str]:
    groups = {
        "REPLACED BY": result.superseded_by,
        "Stated causes": result.causes,
        "Replaces": result.supersedes,
        "Inferred causes (guesses, not stated by anyone)": result.inferred,
        "Led to": result.led_to,
        "Its text links to": result.mentions,
        "Linked from": result.mentioned_by,
    }

    def line(one: Linked) -> str:
        said = f"{one.speaker}, {one.timestamp.astimezone(layout.zone):%Y-%m-%d}" if one.speaker else ""
        details = [said, one.reason, one.state.upper() if one.state != "current" else "", f"id: {one.id}"]
        return f"- {one_line(one.summary)} ({'; '.join(filter(None, details))})"

    return [replies.block(f"{title}:", *map(line, group)) for title, group in groups.items() if group]


class Chain(Result):
    chain: list[Card]


def _chain_text(result: Chain, layout: Layout) -> list[str]:
    def step(number: int) -> str:
        card = result.chain[number]
        heading = f"{number + 1}. {replies.heading(card, layout)}"
        return replies.block(heading, replies.alone(card.summary), replies.action(card), replies.review(card))

    # Both ends matter most, so a long chain loses its middle.
    steps: dict[int, str] = {}
    room, last = layout.budget - 250, len(result.chain) - 1
    for turn in range(last + 1):
        number = last - turn // 2 if turn % 2 else turn // 2
        room -= len(text := step(number)) + 2
        if room < 0 and steps:
            gap = (turn + 1) // 2
            before = result.chain[last - turn // 2].id
            steps[gap] = f"[{counted(last + 1 - turn, 'step')} left out. Ask for the chain of {before} to see them.]"
            break
        steps[number] = text
    return [f"A chain of {counted(last + 1, 'step')}, root first.", *(steps[number] for number in sorted(steps))]


@operation("GET /contexts/{snapshot_id}/chain", toolset="memory", text=_chain_text)
def build_causal_chain(caller: Caller, args: OfContext) -> Chain:
    """Follow caused_by from a context back to its root."""
    return Chain(chain=causality.chain(caller, lookup.id_of(caller, args.snapshot_id)))


class GraphQuery(Arguments):
    project: Name | None = Field(None, description="The project's newest linked contexts")
    snapshot_id: Name | None = Field(None, description="Or the neighbourhood of one context")
    depth: Annotated[int, Field(ge=1, le=10)] = 3
    limit: Limit = 75

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if not self.project and not self.snapshot_id:
            raise ValueError("give `project` or `snapshot_id`")
        return self


class GraphEdge(Record):
    source: str
    target: str
    kind: str


class Graph(Result):
    nodes: list[Card]
    edges: list[GraphEdge]


def _graph_text(result: Graph, layout: Layout) -> list[str]:
    def node(card: Card) -> str:
        arrows = (f"  {edge.kind} {edge.target}" for edge in result.edges if edge.source == card.id)
        return replies.block(replies.line(card, card.action_type), *arrows)

    return [f"{counted(len(result.nodes), 'context')}, {counted(len(result.edges), 'link')}.", *map(node, result.nodes)]


@operation("GET /graph", toolset="insights", text=_graph_text)
def get_causal_graph(caller: Caller, args: GraphQuery) -> Graph:
    """Contexts and the links between them, around one context or across a project."""
    if args.snapshot_id:
        start = [lookup.id_of(caller, args.snapshot_id)]
    else:
        project = projects.find(caller, args.project or "")
        linked = Link.objects.within(caller).filter(context__project=project, kind__in=STATED).order_by("-context_id")
        start = list(linked.values_list("context_id", flat=True).distinct()[: math.ceil(args.limit / 2)])
    found = causality.neighbourhood(caller, start, args.depth, args.limit)
    nodes = found.nodes
    return Graph(
        nodes=sorted(nodes.values(), key=lambda card: (card.timestamp, card.pk)),
        edges=[
            GraphEdge(source=nodes[edge.context_id].id, target=nodes[edge.target_id].id, kind=edge.kind)
            for edge in found.edges
        ],
        notes=["Links lead on beyond these. Ask around one of them for more."] if found.is_cut else [],
    )


class Dependents(Result):
    contexts: list[Card]


def _dependents_text(result: Dependents, layout: Layout) -> list[str]:
    lines = [replies.line(card, card.project) for card in result.contexts]
    return [f"{counted(len(lines), 'context')} built on it.", *lines]


@operation("GET /contexts/{snapshot_id}/dependents", toolset="insights", text=_dependents_text)
def get_cross_project_dependents(caller: Caller, args: OfContext) -> Dependents:
    """Everything that follows from a context by stated links, in any project."""
    return Dependents(contexts=causality.descendants(caller, lookup.id_of(caller, args.snapshot_id)))


class CausalityStats(Result):
    project: str
    total: int
    action_types: dict[str, int]
    with_rationale: int
    decisions_without_rationale: int
    links: dict[str, int]
    root_causes: int
    longest_chain: int


@operation("GET /stats/causality", toolset="insights")
def get_causality_stats(caller: Caller, args: InProject) -> CausalityStats:
    """Counts of action types, rationales, links and chains over a whole project."""
    project = projects.find(caller, args.project)
    kinds, crossing = tallies.of_notes(caller, project)
    actions, unexplained, link_counts = Counter[str](), Counter[str](), Counter[str]()
    for kind, count in kinds.items():
        actions[kind.action_type] += count
        unexplained[kind.action_type] += 0 if kind.has_rationale else count
        link_counts[LinkKind.INFERRED.value] += count * kind.inferred_links
    untallied = _links_from(caller, queries.ids_with_links_not_inferred(project.id), ~Q(kind=LinkKind.INFERRED))
    untallied += _links_from(caller, crossing, Q(kind=LinkKind.INFERRED))
    link_counts.update(link_kind for _, _, link_kind in untallied)
    cause_of = {source: target for source, target, link_kind in untallied if link_kind == LinkKind.CAUSED_BY}
    return CausalityStats(
        project=project.name,
        total=actions.total(),
        action_types=dict(sorted(actions.items())),
        with_rationale=actions.total() - unexplained.total(),
        decisions_without_rationale=unexplained["decision"],
        links=dict(sorted((+link_counts).items())),
        root_causes=len(set(cause_of.values()) - set(cause_of)),
        longest_chain=_longest_chain(cause_of),
    )


def _links_from(caller: Caller, context_ids: list[int], wanted: Q) -> list[tuple[int, int, str]]:
    """Of those that are notes outside the trash: each link's context, target and kind."""
    own = Link.objects.within(caller).filter(wanted, context__trashed_at=None).exclude(context__origin=Origin.CAPTURED)
    rows = own.values_list("context_id", "target_id", "kind")
    return [row for batch in db.batches(context_ids, 10_000) for row in rows.filter(context_id__in=batch)]


def _longest_chain(cause_of: dict[int, int]) -> int:
    lengths: dict[int, int] = {}
    for context_id in cause_of:
        path = []
        while context_id in cause_of and context_id not in lengths:
            path.append(context_id)
            context_id = cause_of[context_id]
        lengths.update((step, length) for length, step in enumerate(reversed(path), lengths.get(context_id, 1) + 1))
    return max(lengths.values(), default=0)


class Verdict(OfContext):
    target_id: Name
    verdict: Annotated[Literal["confirm", "dismiss"], Lowered]


@operation("POST /contexts/{snapshot_id}/inferred/{target_id}", effect="changes")
def settle_inferred_link(caller: Caller, args: Verdict) -> Reasoning:
    """Confirm an inferred link, which makes it a stated dependency, or dismiss it for good."""
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        context, target_id = lookup.context(caller, args.snapshot_id), lookup.id_of(caller, args.target_id)
        revisions.change([context.id])
        if not context.links.filter(target_id=target_id, kind=LinkKind.INFERRED).update(kind=LinkKind.DISMISSED):
            raise NotFound(f"`{args.snapshot_id}` has no inferred link to `{args.target_id}`.")
        if args.verdict == "confirm":
            links.add(context, LinkKind.DEPENDS_ON, [target_id])
            Context.objects.filter(id=context.id).update(edited_at=timezone.now())
            graph_changed.send(Link, context_ids=[context.id])
    return reasoning(caller, context.id)
