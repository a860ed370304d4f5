"""An edit that gives `supersedes` settles the pairs that it names, as the queue would."""

from brain.reviews import replacements
from brain.reviews.queue import pairs, settling
from contexts import edits, lookup
from contexts.graph import links
from contexts.models import Context, LaterNote, LinkKind, Origin, Verdict
from contexts.schemas import ContextChanges
from wakeiq import projects
from wakeiq.accounts.access import Caller


def edit(caller: Caller, changes: ContextChanges) -> edits.Edit:
    """Inside a transaction. The words change first, so that a note which is made from a turn has the new ones."""
    projects.lock_workspace(caller.workspace_id)
    later = lookup.context(caller, changes.snapshot_id)
    named = Context.objects.filter(id__in=lookup.ids_of(caller, changes.supersedes or ()).values())
    new = named.exclude(id__in=later.links.filter(kind=LinkKind.SUPERSEDES).values("target_id"))
    paired = dict(pairs.unsettled(caller).filter(later=later).values_list("earlier_id", "id"))
    apart = [one for one in new if one.id in paired or replacements.takes_a_note(one, later)]
    plain = list(named.exclude(id__in=[one.id for one in apart]).values_list("uid", flat=True))
    done = edits.apply(caller, changes.model_copy(update={"supersedes": plain}))
    for earlier in apart:
        links.require_as_open(done.context, earlier)  # only the queue's own button shares what is private
        done.notes += _replace(caller, earlier, done.context, paired.get(earlier.id))
    _reopen_unlinked(caller, later)
    return done


def _replace(caller: Caller, earlier: Context, later: Context, pair_id: int | None) -> list[str]:
    if pair_id:
        done = settling.settle(caller, f"pair-{pair_id}", Verdict.REPLACES).undo
    else:
        done = replacements.replace(caller, earlier, later)
    if done["successor"] == later.id:
        return []
    note = Context.objects.only("uid").get(id=done["successor"])
    what = "A turn" if later.origin == Origin.CAPTURED else "A kept proposal"
    return [
        f"{what} cannot stand in for a note, so it is kept as the note `{note.uid}`, which replaces `{earlier.uid}`."
    ]


def _reopen_unlinked(caller: Caller, later: Context) -> None:
    replacing = LaterNote.objects.filter(later=later, later__trashed_at=None, verdict=Verdict.REPLACES)
    for pair in replacing.filter(earlier__superseded_at=None):
        pairs.reopen(pair)
        settling.settlements(caller).filter(item=f"pair-{pair.id}").delete()
