"""The later and earlier notes that a context's page shows, each with its verdict or the means to give one."""

from dataclasses import dataclass

from django.core.paginator import Page, Paginator
from django.db.models import Q

from brain.notes.operations.context import Detail
from brain.reviews import queue
from brain.reviews.queue.entries import Excerpt, among
from brain.reviews.queue.pairs import Pairs, excerpts
from contexts.graph.later import LaterNotes
from contexts.models import Context, ContextQuerySet, LaterNote
from contexts.search import Filters
from wakeiq import projects
from wakeiq.pages.shell import PageRequest

_PAGE = 6


@dataclass(frozen=True)
class Row:
    other: Excerpt
    verdict: str
    entry: queue.Entry | None
    settled: queue.Settled | None


@dataclass(frozen=True)
class Around:
    page: Page
    rows: list[Row]


def around(request: PageRequest, context: Detail) -> Around:
    """The pairs that agents are given, those in the queue, and those that someone has judged."""
    caller = request.caller
    given = Q(later__in=[card.pk for card in context.later or ()]) | Q(earlier__in=_given_with(request, context))
    is_open = _both_among(Context.objects.current()) & (given | ~Q(conflict=""))
    own = LaterNote.objects.filter(Q(later=context.pk) | Q(earlier=context.pk))
    pairs = LaterNote.objects.within(caller).filter(is_open | ~Q(verdict=""), id__in=own.values("id"))
    pairs = pairs.filter(_both_among(Context.objects.kept())).select_related("earlier", "later")
    page = Paginator(pairs.order_by("-later__timestamp", "-likeness", "id"), _PAGE).get_page(request.GET.get("pairs"))
    if not page.paginator.count:
        return Around(page, [])
    entries = Pairs().entries(caller, [pair.id for pair in page if not pair.verdict])
    judged = queue.settlements(caller).filter(item__in=[f"pair-{pair.id}" for pair in page if pair.verdict])
    settled = {one.id: one for one in queue.described(judged)}
    rows = []
    for pair in page:
        earlier, later = excerpts(pair)
        other = earlier if pair.later_id == context.pk else later
        rows.append(Row(other, pair.verdict, entries.get(pair.id), settled.get(f"pair-{pair.id}")))
    return Around(page, rows)


def _both_among(contexts: ContextQuerySet) -> Q:
    return Q(among(contexts, "earlier"), among(contexts, "later"))


def _given_with(request: PageRequest, context: Detail) -> list[int]:
    """The ids of the earlier contexts that have this one as a later note."""
    if not (earlier_ids := list(LaterNote.objects.filter(later=context.pk).values_list("earlier_id", flat=True))):
        return []
    project = projects.find(request.caller, context.project)
    later = LaterNotes(project, earlier_ids, Filters(request.caller.member_id))
    return [earlier_id for earlier_id in earlier_ids if context.pk in later.of(earlier_id)]
