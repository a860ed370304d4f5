"""The later and earlier notes that a context's page shows, each with its verdict or the means to give one."""

from dataclasses import dataclass

from django.core.paginator import Page, Paginator
from django.db.models import Q

from brain.operations.context import Detail
from brain.reviews import queue
from brain.reviews.queue.entries import Excerpt
from brain.reviews.queue.pairs import Pairs
from contexts.models import LaterNote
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
    """Of the later ones, those that agents get, those in the queue, and those that someone has judged."""
    caller = request.caller
    matters = Q(later__in=[card.pk for card in context.later or ()]) | ~Q(conflict="") | ~Q(verdict="")
    is_judged_or_open = ~Q(verdict="") | Q(earlier__superseded_at=None, later__superseded_at=None)
    own = LaterNote.objects.filter(Q(later=context.pk) | (Q(earlier=context.pk) & matters))
    pairs = LaterNote.objects.within(caller).filter(is_judged_or_open, id__in=own.values("id"))
    pairs = pairs.filter(earlier__trashed_at=None, later__trashed_at=None).select_related("earlier", "later")
    page = Paginator(pairs.order_by("-later__timestamp", "-likeness", "id"), _PAGE).get_page(request.GET.get("pairs"))
    if not page.paginator.count:
        return Around(page, [])
    entries = Pairs().entries(caller, [pair.id for pair in page if not pair.verdict])
    judged = queue.settlements(caller).filter(item__in=[f"pair-{pair.id}" for pair in page if pair.verdict])
    settled = {one.id: one for one in queue.described(judged)}
    rows = []
    for pair in page:
        is_earlier = pair.later_id == context.pk
        other = Excerpt.of(pair.earlier, "Earlier") if is_earlier else Excerpt.of(pair.later, "Later")
        rows.append(Row(other, pair.verdict, entries.get(pair.id), settled.get(f"pair-{pair.id}")))
    return Around(page, rows)
