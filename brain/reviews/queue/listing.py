"""What waits, kind after kind. The work grows with the items that wait, never with the contexts that are stored."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from brain.models import Flag
from brain.reviews.queue import alerts, bullets, flagged, pairs, proposed
from brain.reviews.queue.entries import Entry, Kind, parts_of
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused
from wakeiq.models import Project, Workspace
from wakeiq.storage import db

KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (flagged.Flags(), pairs.Pairs(), proposed.Proposals(), bullets.Bullets(), alerts.Alerts())
}
# A follower is listed under its cause, and is an item by itself only on its own page.
ALL_KINDS = KINDS | {"follower": flagged.Followers()}
LABELS = {name: kind.plural for name, kind in KINDS.items()}


def counts(caller: Caller, project: Project | None = None) -> dict[str, int]:
    """By kind, in one query."""
    (row,) = db.rows(*_counting_query(caller, project))
    return dict(zip(KINDS, row, strict=True))


@lru_cache(maxsize=256)
def _counting_query(caller: Caller, project: Project | None) -> tuple[str, Sequence[Any]]:
    """Every page runs it, and the ORM takes ten times as long to build it as the database to answer."""
    each = {f"{name}_count": db.RowCount(_keys(kind, caller, project)) for name, kind in KINDS.items()}
    return Workspace.objects.filter(id=caller.workspace_id).annotate(**each).values_list(*each).query.sql_with_params()


def count(caller: Caller, project: Project | None = None) -> int:
    return sum(counts(caller, project).values())


def first(caller: Caller, project: Project | None, limit: int) -> list[Entry]:
    return page(caller, project, list(KINDS), limit)[0]


def page(
    caller: Caller, project: Project | None, kinds: list[str], limit: int, after: str | None = None
) -> tuple[list[Entry], bool]:
    """The entries that follow the item `after`, which may have been settled, and whether there are more."""
    last_kind, last_key = parts_of(after) if after else (next(iter(KINDS)), None)
    names = list(KINDS)
    if last_kind not in names:
        raise Refused("`cursor` is not from an earlier list.")
    found: list[Entry] = []
    for kind in (KINDS[name] for name in names[names.index(last_kind) :] if name in kinds):
        rest = _keys(kind, caller, project).order_by(f"-{kind.key}" if kind.newest_first else kind.key)
        if kind.name == last_kind and last_key is not None:
            rest = rest.filter(**{f"{kind.key}__{'lt' if kind.newest_first else 'gt'}": last_key})
        room = limit - len(found)
        keys = list(rest[: room + 1])
        if shown := keys[:room]:
            entries = kind.entries(caller, shown)
            found += [entries[key] for key in shown if key in entries]
        if len(keys) > room:
            return found, True
    return found, False


def entry(caller: Caller, item_id: str) -> Entry | None:
    """As the item is now, which may be under another id."""
    name, key = parts_of(item_id)
    return ALL_KINDS[name].entries(caller, [key]).get(key)


def doubts_about(caller: Caller, context_id: int) -> list[Entry]:
    """The items that put a context in need of review: for what is wrong with it, and for what it follows from."""
    flagged_by = Flag.objects.filter(context_id=context_id, reviewed=False).values_list("origin_id", flat=True)
    names = sorted({"flag" if origin_id == context_id else "follower" for origin_id in flagged_by})
    return [entry for name in names for entry in ALL_KINDS[name].entries(caller, [context_id]).values()]


def _keys(kind: Kind, caller: Caller, project: Project | None) -> QuerySet:
    return kind.waiting(caller, project).values_list(kind.key, flat=True).distinct()
