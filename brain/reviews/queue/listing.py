"""What waits, kind after kind. The work grows with the items that wait, never with the contexts that are stored."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from brain.reviews.queue import alerts, bullets, flagged, pairs, proposed
from brain.reviews.queue.entries import Entry, Kind, parts_of
from wakeiq.accounts.access import Caller
from wakeiq.models import Project, Workspace
from wakeiq.storage import db

KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (flagged.Flags(), pairs.Pairs(), proposed.Proposals(), bullets.Bullets(), alerts.Alerts())
}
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
    return KINDS[name].entries(caller, [key]).get(key)


def _keys(kind: Kind, caller: Caller, project: Project | None) -> QuerySet:
    return kind.waiting(caller, project).values_list(kind.key, flat=True).distinct()
