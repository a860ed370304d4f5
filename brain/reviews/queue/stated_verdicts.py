"""An edit that gives `supersedes` or `reviewed` settles the items that it bears on, as the queue would."""

from django.db.models import Q

from brain.reviews import flags, replacements
from brain.reviews.queue import listing, pairs, settling
from contexts import edits, lookup
from contexts.graph import links
from contexts.models import Context, LaterNote, LinkKind, Origin, Verdict
from contexts.schemas import ContextChanges
from wakeiq import projects
from wakeiq.accounts.access import Caller


def edit(caller: Caller, changes: ContextChanges) -> edits.Edit:
    """Inside a transaction. The words change first, so that a note which is made from a turn has the new ones."""
    projects.lock_workspace(caller.workspace_id)
    successor = lookup.context(caller, changes.snapshot_id)
    named = Context.objects.filter(id__in=lookup.ids_of(caller, changes.supersedes or ()).values())
    new = named.exclude(id__in=successor.links.filter(kind=LinkKind.SUPERSEDES).values("target_id"))
    paired = {}
    for pair in pairs.unsettled(caller).filter(Q(later=successor) | Q(earlier=successor)):
        verdict = Verdict.REPLACES if pair.later_id == successor.id else Verdict.EARLIER_HOLDS
        paired[pair.earlier_id if pair.later_id == successor.id else pair.later_id] = (f"pair-{pair.id}", verdict)
    apart = [one for one in new if one.id in paired or replacements.takes_a_note(one, successor)]
    plain = list(named.exclude(id__in=[one.id for one in apart]).values_list("uid", flat=True))
    done = edits.apply(caller, changes.model_copy(update={"supersedes": plain}))
    for replaced in apart:
        links.require_as_open(done.context, replaced)  # only the queue's own button shares what is private
        done.notes += _replace(caller, replaced, done.context, paired.get(replaced.id))
    _reopen_unlinked(caller, successor)
    return done


def review(caller: Caller, context: Context, *, stands: bool) -> None:
    """Inside a transaction."""
    if stands:
        for entry in listing.doubts_about(caller, context.id):
            settling.settle(caller, entry.id, "stands")
        return
    # Only the reviews that are in force: an older one belongs to news that has passed.
    in_force = {
        at.isoformat() for at in context.flags.filter(cleared_at=None).values_list("reviewed_at", flat=True) if at
    }
    for settlement in settling.reviews_of(caller, context.id):
        if settlement.undo.get("reviewed_at") in in_force:
            settling.undo(caller, settlement.item)
    flags.forget_reviews(context)  # those that it had with others, or from an import


def _replace(caller: Caller, replaced: Context, successor: Context, settles: tuple[str, str] | None) -> list[str]:
    done = settling.settle(caller, *settles).undo if settles else replacements.replace(caller, replaced, successor)
    if done["successor"] == successor.id:
        return []
    note = Context.objects.only("uid").get(id=done["successor"])
    what = "A turn" if successor.origin == Origin.CAPTURED else "A kept proposal"
    return [
        f"{what} cannot stand in for a note, so it is kept as the note `{note.uid}`, which replaces `{replaced.uid}`."
    ]


def _reopen_unlinked(caller: Caller, successor: Context) -> None:
    replacing = LaterNote.objects.filter(
        Q(later=successor, later__trashed_at=None, earlier__superseded_at=None, verdict=Verdict.REPLACES)
        | Q(earlier=successor, earlier__trashed_at=None, later__superseded_at=None, verdict=Verdict.EARLIER_HOLDS)
    )
    for pair in replacing:
        pairs.reopen(pair)
        settling.settlements(caller).filter(item=f"pair-{pair.id}").delete()
