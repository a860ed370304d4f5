"""A context has one current line of successors. Whoever supersedes a superseded one replaces the end of its line.

All of this runs with the workspace locked, so of two writers who race the second sees the first's successor.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from contexts.graph import links
from contexts.models import Context, LinkKind
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import clip, one_line
from wakeiq.errors import Conflict
from wakeiq.storage import db


def to_replace(
    caller: Caller, successor_id: int, target_ids: Collection[int], dated: datetime | None
) -> tuple[set[int], list[str]]:
    """What the successor must supersede in place of these, and notes for its author.

    One that is `dated` before the end of the line knows less than that does, and is refused.
    """
    aimed, notes = set(), []
    for target_id in target_ids:
        heads = _heads(target_id, but=successor_id)
        if not heads and not Context.objects.kept().filter(id=target_id).exists():
            heads = _rivals(target_id, but=successor_id)
        aimed |= {head.id for head in heads} or {target_id}
        for head in heads:
            if head.id in target_ids:
                continue
            replaced = f"`{Context.objects.only('uid').get(id=target_id).uid}` had been replaced already"
            if not Context.objects.within(caller).filter(id=head.id).exists():
                raise Conflict(f"{replaced}, by a context that is out of your reach. Leave it out of `supersedes`.")
            replaced += f", by “{clip(one_line(head.summary), 100)}” (`{head.uid}`)"
            if dated and dated < head.timestamp:
                raise Conflict(f"{replaced}, which is newer than this one. To replace that anyway, name it instead.")
            notes.append(f"{replaced}, so this replaces that one. If it still holds, say both in one context.")
    return aimed, notes + _left_without(caller, successor_id, aimed)


def _left_without(caller: Caller, successor_id: int, replaced_ids: set[int]) -> list[str]:
    """A project's agents search only that project, so a successor elsewhere leaves them with nothing."""
    home = Context.objects.filter(id=successor_id).values("project")
    elsewhere = Context.objects.within(caller).filter(id__in=replaced_ids).exclude(project__in=home)
    return [
        f"“{clip(one_line(summary), 100)}” is in `{project}`, whose agents now get neither it nor this one. "
        "If they need to know what holds now, save that there too."
        for summary, project in elsewhere.values_list("summary", "project__name")
    ]


def rejoin(restored: Context) -> None:
    """Back from the trash, it may find that another has taken its place. The newer of the two holds."""
    if _heads(restored.id):
        return
    for rival in _rivals(restored.id, but=restored.id):
        older, newer = sorted((restored, rival), key=lambda one: (one.timestamp, one.id))
        links.add(newer, LinkKind.SUPERSEDES, [older.id])


def _rivals(context_id: int, but: int) -> list[Context]:
    """While a context is in the trash, what it replaced is current, and can get another line of successors."""
    older_ids = {older for _, older in links.reachable([context_id], [LinkKind.SUPERSEDES])}
    return [head for head in _heads(*older_ids, but=but) if head.id not in older_ids] if older_ids else []


def _heads(*context_ids: int, but: int = 0) -> list[Context]:
    """The successors in force that nothing in force replaces, as if `but` were not there. Imports can leave several."""
    newer_than, older_than = defaultdict(list), defaultdict(list)
    for newer, older in links.reachable(context_ids, [LinkKind.SUPERSEDES], descendants=True):
        if newer != but:
            newer_than[older].append(newer)
            older_than[newer].append(older)
    line = _walk(newer_than, context_ids)
    in_force: dict[int, Context] = {}
    for batch in db.batches(line):
        kept = Context.objects.kept().filter(id__in=batch, project__deleted=False)
        in_force |= kept.defer("content", "terms", "metadata").in_bulk()
    replaced = _walk(older_than, in_force)
    return [context for one, context in in_force.items() if one not in replaced]


def _walk(neighbours: dict[int, list[int]], start: Collection[int]) -> set[int]:
    """All that lies at least one step away."""
    reached: set[int] = set()
    waiting = list(start)
    while waiting:
        new = set(neighbours.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached
