"""Let one context replace another, in a way that can be taken back. The workspace is locked meanwhile."""

from typing import Any

from brain.sessions import kept_notes
from contexts import revisions
from contexts.graph import links, successors
from contexts.models import Context, Link, LinkKind, Origin, graph_changed
from wakeiq.accounts.access import Caller

# What a successor may inherit.
_STANDING = ("pinned", "everywhere", "private", "member_id", "action_type", "derived")
_GUESSES = (LinkKind.INFERRED, LinkKind.DISMISSED)


def takes_a_note(earlier: Context, later: Context) -> bool:
    """A turn cannot stand in for a note: lists leave it out, and it can be made private or erased with its session.

    Nor can a proposal that was kept from a turn, which is shared and erased as that turn is.
    """
    is_own_business = earlier.origin == Origin.CAPTURED or (earlier.private and not earlier.everywhere)
    is_from_a_conversation = later.origin == Origin.CAPTURED or (later.member_id is not None and not later.everywhere)
    return is_from_a_conversation and not is_own_business


def replace(caller: Caller, earlier: Context, later: Context) -> dict[str, Any]:
    """Returns what `take_back` needs. Nobody loses `earlier` to something that they cannot read."""
    successor, is_new = later, False
    if takes_a_note(earlier, later) or (not earlier.private and links.is_hidden_from_colleagues(later)):
        successor, is_new = kept_notes.share(caller, later)
    target_ids, _ = successors.to_replace(caller, successor.id, [earlier.id], successor.timestamp)
    before = {name: getattr(successor, name) for name in _STANDING}
    guesses = list(successor.links.filter(target=earlier, kind__in=_GUESSES).values("kind", "score", "reason"))
    links.add(successor, LinkKind.SUPERSEDES, target_ids, is_new=is_new)
    _settle(earlier, successor.id)
    inherited = {
        name: [old, getattr(successor, name)] for name, old in before.items() if old != getattr(successor, name)
    }
    return {"successor": successor.id, "is_new": is_new, "inherited": inherited, "guesses": guesses}


def take_back(earlier: Context, done: dict[str, Any]) -> None:
    found = Context.objects.filter(id=done["successor"])
    if done["is_new"]:
        kept_notes.take_back(found)
    elif successor := found.first():
        successor.links.filter(target=earlier, kind=LinkKind.SUPERSEDES).delete()
        guesses = [Link(context=successor, target=earlier, **guess) for guess in done["guesses"]]
        Link.objects.bulk_create(guesses, ignore_conflicts=True)
        # What someone has changed since stays.
        restored = {name: old for name, (old, new) in done["inherited"].items() if getattr(successor, name) == new}
        revisions.change([successor.id], **restored)
        _settle(earlier, successor.id)


def _settle(earlier: Context, successor_id: int) -> None:
    links.settle_supersession([earlier.id, successor_id])
    graph_changed.send(Context, context_ids={earlier.id, successor_id})
