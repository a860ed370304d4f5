"""Tiers, relevance, pruning and re-indexing."""

import numpy as np
from django.utils import timezone

from contexts import backlog, cards, lists, replies, search
from contexts.cards import Card
from contexts.lifecycle import accesses, decay, pruning
from contexts.search import Filters
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Limit
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import Layout
from wakeiq.index import embedding
from wakeiq.index.columns import top
from wakeiq.models import Project
from wakeiq.projects.operations import InProject

_SAMPLE = 20


class MemoryStats(Result):
    project: str
    total: int = 0
    turns: int = 0  # beside the total
    tiers: dict[str, int] = dict.fromkeys(decay.TIERS, 0)
    tiers_of_turns: dict[str, int] = dict.fromkeys(decay.TIERS, 0)
    pending_index: int = 0
    superseded: int = 0
    pruned: int = 0
    pinned: int = 0
    in_trash: int = 0


def memory_stats(project: Project, caller: Caller | None = None) -> MemoryStats:
    embedding.current(wait=True)
    member_id, count = caller.member_id if caller else 0, np.count_nonzero
    everything = lists.facts(project, Filters(member_id, with_turns=True, state="kept"))
    kept = everything.only(~everything.captured)
    awaits_vector = ~everything.embedded & (backlog.embeds_turns() | ~everything.captured) & embedding.ENABLED
    with search.select(project, Filters(member_id, state="trashed")) as trashed:
        in_trash = len(trashed)
    return MemoryStats(
        project=project.name,
        total=len(kept.id),
        turns=count(everything.captured),
        tiers=decay.tier_counts(kept.idle_hours(timezone.now())),
        tiers_of_turns=decay.tier_counts(everything.only(everything.captured).idle_hours(timezone.now())),
        pending_index=count(everything.pending | awaits_vector),
        superseded=count(~kept.current),
        pruned=count(kept.pruned),
        pinned=count(kept.pinned),
        in_trash=in_trash,
        notes=embedding.notices(),
    )


@operation("GET /stats/memory", toolset="insights")
def get_memory_stats(caller: Caller, args: InProject) -> MemoryStats:
    """How many contexts a project holds, by tier, and how many still await vectors or inferred links."""
    try:
        return memory_stats(projects.find(caller, args.project), caller)
    except projects.UnknownProject as unknown:
        return MemoryStats(project=args.project, notes=[str(unknown)])


@operation("POST /upkeep/tiers", effect="adds", toolset="upkeep")
def recalculate_memory_tiers(caller: Caller, args: InProject) -> MemoryStats:
    """Write down pending accesses and count the tiers. Tiers follow from idle time, so they are never stale."""
    accesses.flush()
    return memory_stats(projects.find(caller, args.project), caller)


class Top(InProject):
    limit: Limit = 10


class Ranked(Result):
    project: str
    contexts: list[Card]


def ranked_text(result: Ranked, layout: Layout) -> list[str]:
    lines = [replies.line(card, f"{card.score:.2f}", card.tier, *(card.reasons or ())) for card in result.contexts]
    return lines or [f"Nothing in `{result.project}` ranks here. search_context finds contexts of any age."]


@operation("GET /contexts/relevant", toolset="foresight", text=ranked_text)
def get_context_with_relevance(caller: Caller, args: Top) -> Ranked:
    """Contexts by relevance from 0 to 1, which falls with idle time and rises with use."""
    project = projects.find(caller, args.project)
    current = lists.facts(project, Filters(caller.member_id))
    idle = current.idle_hours(timezone.now())
    scores = decay.relevance(idle, current.accesses)
    # Among equal scores, the less idle comes first.
    best = top(np.where((scores > decay.RELEVANT) & ~current.pruned, scores - 1e-9 * idle, -np.inf), args.limit)
    score_of = dict(zip(current.id[best].tolist(), scores[best].tolist(), strict=True))
    found = cards.by_ids(score_of)
    for card in found:
        card.score = round(score_of[card.pk], 4)
    return Ranked(project=project.name, contexts=found)


class Prune(InProject):
    dry_run: bool = False


class Pruned(Result):
    project: str
    dry_run: bool
    pruned: int
    spared: int
    revived: int
    contexts: list[Card]


def _pruned_text(result: Pruned, layout: Layout) -> list[str]:
    verb = "Would set" if result.dry_run else "Set"
    done = f"{verb} aside {result.pruned} in `{result.project}`, sparing {result.spared} expired ones."
    sample = [f"The first {len(result.contexts)}:"] if result.pruned > len(result.contexts) else []
    return [f"{done} Search still finds them all.", *sample, *map(replies.line, result.contexts)]


@operation("POST /upkeep/prune", effect="changes", toolset="upkeep", text=_pruned_text)
def prune_expired_contexts(caller: Caller, args: Prune) -> Pruned:
    """Set aside contexts idle for 30 days. Nothing is deleted, and reading one brings it back."""
    project = projects.find(caller, args.project)
    plan = (pruning.plan if args.dry_run else pruning.prune)(project, timezone.now())
    # Everyone's contexts are pruned, but the caller hears only of notes within reach.
    with search.select(project, Filters(caller.member_id, state="kept")) as notes:
        pruned, spared, revived = (notes.among(ids).tolist() for ids in (plan.to_prune, plan.spared, plan.to_revive))
    return Pruned(
        project=project.name,
        dry_run=args.dry_run,
        pruned=len(pruned),
        spared=len(spared),
        revived=len(revived),
        contexts=cards.by_ids(pruned[:_SAMPLE]),
    )
