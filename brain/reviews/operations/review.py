"""List the review queue, settle its items, and undo that."""

from typing import Annotated

from pydantic import Field

from brain.indexing import follow_up
from brain.reviews import queue
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Content, Limit, Lowered, Name
from wakeiq.api.cursors import Cursor, cursor_at
from wakeiq.api.operations import Result, operation


class InQueue(Arguments):
    project: Name | None = Field(None, description="Default: all")
    limit: Limit = 20


class ListReview(InQueue):
    kind: Annotated[queue.KindName, Lowered] | None = None
    cursor: Name | None = None


class Waiting(Result):
    items: list[queue.Entry]
    total: int
    counts: dict[str, int] = Field(description="Of every kind, whichever was asked for.")
    next_cursor: str | None


@operation("GET /review")
def list_review(caller: Caller, args: ListReview) -> Waiting:
    """What waits for a person: flags, possible contradictions, proposed notes, lookalike bullets and alerts."""
    project = projects.find(caller, args.project) if args.project else None
    counts = queue.counts(caller, project)
    kinds = [kind for kind, count in counts.items() if count and args.kind in (None, kind)]
    items, has_more = queue.page(caller, project, kinds, args.limit, args.cursor)
    next_cursor = items[-1].id if has_more and items else None
    return Waiting(items=items, total=sum(counts[kind] for kind in kinds), counts=counts, next_cursor=next_cursor)


class ListSettled(InQueue):
    by_llm: bool = Field(False, description="Only what the LLM settled.")
    cursor: Cursor | None = None


class SettledItems(Result):
    items: list[queue.Settled]
    total: int
    next_cursor: str | None


@operation("GET /review/settled")
def list_settled(caller: Caller, args: ListSettled) -> SettledItems:
    """What was settled in the review queue, the latest first. Each can be undone."""
    settled = queue.settlements(caller, projects.find(caller, args.project) if args.project else None)
    if args.by_llm:
        settled = settled.filter(by_llm=True)
    found = list((settled.filter(id__lt=args.cursor[1]) if args.cursor else settled)[: args.limit + 1])
    shown = found[: args.limit]
    next_cursor = cursor_at(shown[-1].settled_at, shown[-1].id) if found != shown else None
    return SettledItems(items=queue.described(shown), total=settled.count(), next_cursor=next_cursor)


class OfItem(Arguments):
    item_id: Name


class SettleItem(OfItem):
    choice: Annotated[Name, Lowered] = Field(description="The name of one of the item's `choices`.")
    text: Content | None = Field(None, description="For a choice that needs it: what holds now.")


class SettledItem(queue.Settled, Result):
    pass


@operation("POST /review/{item_id}/settle", effect="changes")
def settle_review_item(caller: Caller, args: SettleItem) -> SettledItem:
    """Settle one item. Sending the same again changes nothing; one that has changed meanwhile is refused."""
    settlement = queue.settle(caller, args.item_id, args.choice, args.text or "")
    follow_up()
    return SettledItem(**dict(queue.described([settlement])[0]))


class UndoItem(OfItem):
    choice: Annotated[Name, Lowered] | None = Field(None, description="Undo only if it was settled with this.")


class Reopened(Result):
    item: queue.Entry | None = Field(description="As it waits again. Null if it has lapsed meanwhile.")


@operation("POST /review/{item_id}/undo", effect="changes")
def undo_review_item(caller: Caller, args: UndoItem) -> Reopened:
    """Take back how an item was settled, with whatever that made or changed."""
    return Reopened(item=queue.undo(caller, args.item_id, args.choice))
