"""Settle an item, take that back, and list what was settled. Doing either twice does no harm."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils.text import get_text_list
from pydantic import Field

from brain.models import Settlement
from brain.reviews.queue import listing
from brain.reviews.queue.entries import Entry, parts_of, record
from brain.reviews.queue.listing import ALL_KINDS
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Record
from wakeiq.errors import Conflict, NotFound, Refused
from wakeiq.models import Project
from wakeiq.seen import State, Told
from wakeiq.storage import db


class Settled(Record):
    pk: int = Field(0, exclude=True)
    id: str
    project: str
    title: str
    context_id: str | None
    later_title: str | None = Field(description="Of a pair, whose `title` is that of the earlier.")
    later_id: str | None
    choice: str
    outcome: str
    settled_by: str
    by_llm: bool
    settled_at: datetime

    @property
    def seen(self) -> State:
        return {"how it was settled": Told(self.pk, f"{self.outcome.removesuffix('.')}, by {self.settled_by}")}


def settle(caller: Caller, item_id: str, choice: str, text: str = "", *, by_llm: bool = False) -> Settlement:
    name, key = parts_of(item_id)
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        entry = listing.entry(caller, item_id)
        if entry and entry.id.startswith(f"{item_id}-"):
            raise Refused(f"`{item_id}` is only the start of an id, so nothing was changed. Give all of `{entry.id}`.")
        if not entry or entry.id != item_id:
            return _settled_already(caller, item_id, choice, has_changed=entry is not None)
        offered = {one.name: one for one in entry.choices}
        if choice not in offered:
            names = get_text_list([f"`{one}`" for one in offered], "or")
            raise Refused(f"This item is settled with {names}.")
        if offered[choice].needs_text and not text.strip():
            raise Refused("Say what holds now, in `text`.", fields={"text": "Must not be empty."})
        settlement = ALL_KINDS[name].settle(caller, key, choice, text)
        settlement.by_llm = by_llm
        record(settlement, item_id, offered[choice], caller)
        projects.next_revision(settlement.project)
    return settlement


def undo(caller: Caller, item_id: str, choice: str | None = None) -> Entry | None:
    """The item as it waits again. None if it has lapsed meanwhile, as when its premise holds again."""
    name, key = parts_of(item_id)
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        if not (settlement := settlements(caller).filter(item=item_id).first()):
            if waiting := listing.entry(caller, item_id):
                return waiting
            raise NotFound("There is nothing to undo: the review queue has no record of settling that item.")
        if choice and choice != settlement.choice:
            raise Conflict(f"Nothing was undone. {_since_then(settlement)}")
        ALL_KINDS[name].undo(caller, key, settlement)
        projects.next_revision(settlement.project)
        settlement.delete()
        return listing.entry(caller, item_id)


def settlements(caller: Caller, project: Project | None = None) -> QuerySet[Settlement]:
    """The latest first."""
    found = Settlement.objects.within(caller).select_related("project", "context", "other").order_by("-id")
    return found.filter(project=project) if project else found


def reviews_of(caller: Caller, context_id: int) -> QuerySet[Settlement]:
    """How doubts about a context were settled, the latest first."""
    return settlements(caller).filter(Q(item__startswith="flag-") | Q(item__startswith="follower-"), context=context_id)


def described(rows: Iterable[Settlement]) -> list[Settled]:
    keyed = [(parts_of(one.item), one) for one in rows]
    by_kind: dict[str, dict[int, Settlement]] = defaultdict(dict)
    for (name, key), one in keyed:
        by_kind[name][key] = one
    titles = {name: ALL_KINDS[name].titles(settled) for name, settled in by_kind.items()}
    return [
        Settled(
            pk=one.id,
            id=one.item,
            project=one.project.name,
            title=titles[name].get(key, "Something that has changed or gone since"),
            context_id=one.context.uid if one.context else None,
            later_title=one.other.summary if one.other else None,
            later_id=one.other.uid if one.other else None,
            **{field: getattr(one, field) for field in ("choice", "outcome", "settled_by", "by_llm", "settled_at")},
        )
        for (name, key), one in keyed
    ]


def _settled_already(caller: Caller, item_id: str, choice: str, has_changed: bool) -> Settlement:
    settlement = settlements(caller).filter(item=item_id).first()
    if settlement and settlement.choice == choice:
        return settlement
    if settlement:
        raise Conflict(f"Nothing was changed. {_since_then(settlement)}")
    if has_changed:
        raise Conflict("There is news about this item, so nothing was changed. Look at it again.")
    raise NotFound("That item no longer waits: what it was about has been replaced, trashed or changed.")


def _since_then(settlement: Settlement) -> str:
    return f"{settlement.settled_by} has settled it otherwise meanwhile: {settlement.outcome}"
