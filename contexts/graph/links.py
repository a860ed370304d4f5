"""Stated links: they exist, they form no cycle, and they decide what is superseded."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from contexts import revisions
from contexts.models import STATED, ActionType, Context, Link, LinkKind, Origin
from contexts.queries import reachable as reachable
from wakeiq.errors import Refused
from wakeiq.models import Member
from wakeiq.storage import db


def add(context: Context, kind: LinkKind, target_ids: Collection[int], *, is_new: bool = False) -> None:
    """Link an existing context. Hold the workspace's lock: two links that are harmless apart can close a cycle."""
    if context.id in target_ids or any(target == context.id for _, target in reachable(target_ids, STATED)):
        raise Refused(
            f"That would make a cycle: `{context.uid}` would follow from itself. "
            "Link to an earlier context, or clear the link that points back."
        )
    if context.links.filter(target_id__in=target_ids, kind__in=[LinkKind.INFERRED, LinkKind.DISMISSED]).delete()[0]:
        revisions.change([context.id])  # its inferred links are counted in memory
    new = [Link(context=context, target_id=target_id, kind=kind) for target_id in target_ids]
    Link.objects.bulk_create(new, ignore_conflicts=True)
    hand_on_standing(new, is_new=is_new)


def hand_on_standing(new: list[Link], *, is_new: bool) -> None:
    """What replaces a pinned context is pinned, and what replaces a decision is one unless it says otherwise.

    `is_new` says that the successor is made in this same call. One that others know already may be theirs, and
    takes nothing from a private context.
    """
    handed_on = []
    for link in new:
        if link.kind != LinkKind.SUPERSEDES:
            continue
        replaced, successor = Context.objects.defer("content", "terms").get(id=link.target_id), link.context
        handed_on.append((successor, replaced))
        if replaced.private and not (is_new or successor.private):
            continue
        inherited: dict[str, object] = {"pinned": True} if replaced.pinned else {}
        if is_new and replaced.everywhere and successor.origin == Origin.SAVED:
            inherited |= {"everywhere": True, "private": True, "member_id": replaced.member_id}
        if replaced.action_type == ActionType.DECISION and "action_type" in successor.derived:
            derived = [name for name in successor.derived if name != "action_type"]
            inherited |= {"action_type": ActionType.DECISION, "derived": derived}
        if inherited:
            revisions.change([successor.id], **inherited)
            successor.refresh_from_db(fields=list(inherited))
    for successor, replaced in handed_on:  # last, since any of them may have made it private
        require_as_open(successor, replaced)


def is_hidden_from_colleagues(context: Context) -> bool:
    others = Member.objects.filter(workspace__projects=context.project_id).exclude(id=context.member_id or 0)
    return context.private and others.exists()


def require_as_open(successor: Context, replaced: Context) -> None:
    if not replaced.private and is_hidden_from_colleagues(successor):
        raise Refused(
            f"`{successor.uid}` is yours alone, so your colleagues would lose `{replaced.uid}` and get nothing for it. "
            f"Save what holds now as a new context that supersedes `{replaced.uid}`."
        )


def settle_supersession(context_ids: Iterable[int]) -> None:
    """Work out anew since when each of these, and whatever they supersede, has been replaced."""
    affected = set(context_ids)
    affected |= {target for _, target in reachable(affected, [LinkKind.SUPERSEDES])}
    successors = defaultdict(list)
    for successor, target in reachable(affected, [LinkKind.SUPERSEDES], descendants=True):
        successors[target].append(successor)
    involved = affected.union(*successors.values())
    in_force_from = {}
    for batch in db.batches(involved):
        for context in Context.objects.kept().filter(id__in=batch, project__deleted=False).only("timestamp"):
            in_force_from[context.id] = context.timestamp
    for batch in db.batches(affected):
        for context_id, stored in list(Context.objects.filter(id__in=batch).values_list("id", "superseded_at")):
            if (moment := _replaced_at(context_id, successors, in_force_from)) != stored:
                revisions.change([context_id], superseded_at=moment)


def _replaced_at(context_id: int, successors: dict[int, list[int]], in_force: dict[int, datetime]) -> datetime | None:
    """A successor in the trash replaces nothing, but its own successor still does."""
    moments, waiting, seen = [], [context_id], set()
    while waiting:
        for successor in successors.get(waiting.pop(), ()):
            if successor in in_force:
                moments.append(in_force[successor])
            elif successor not in seen:
                seen.add(successor)
                waiting.append(successor)
    return min(moments, default=None)
