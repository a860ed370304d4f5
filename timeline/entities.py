"""Find entities by name. Names match whole, in any case."""

from collections.abc import Iterable

from django.db.models import QuerySet

from timeline import queries
from timeline.models import Entity
from wakeiq.errors import NotFound, nearest
from wakeiq.models import Project
from wakeiq.projects import key_of
from wakeiq.storage import db
from wakeiq.text.terms import term_ids

_GENERIC = frozenset(
    term_ids("time rate size count usage used passed failed skipped version status price total average")
)


def keywords(name: str) -> tuple[int, int]:
    """Both "checkout" and "latency" for "checkout latency", but only "build" for "build time"."""
    terms = term_ids(name, as_query=True) or [0]
    telling = [term for term in terms if term not in _GENERIC] or terms
    return telling[0], telling[-1]


def of_project(project: Project) -> QuerySet[Entity]:
    return project.entities.filter(merged_into=None).defer("detector")


def by_keys(project: Project, keys: Iterable[str]) -> dict[str, Entity]:
    """Two keys that a merge has joined give the same object."""
    found: dict[str, Entity] = {}
    for batch in db.batches(keys):
        found |= {one.key: one for one in queries.entities_by_keys(project.id, batch)}
    by_id = {entity.id: entity for entity in found.values()}
    if targets := {entity.merged_into_id for entity in found.values() if entity.merged_into_id} - by_id.keys():
        by_id |= {entity.id: entity for entity in queries.entities_by_ids(targets)}
    return {key: by_id[entity.merged_into_id or entity.id] for key, entity in found.items()}


def lookup(project: Project, name: str) -> Entity | None:
    return by_keys(project, [key_of(name)]).get(key_of(name))


def find(project: Project, name: str) -> Entity:
    if entity := lookup(project, name):
        return entity
    raise NotFound(f"Nothing named `{name}` has been observed in `{project.name}`.{hint(project, name)}")


def find_exactly(project: Project, name: str) -> Entity:
    """For erasing or merging it. A name left by a merge leads to more than the caller may have in mind."""
    entity = find(project, name)
    if entity.key != key_of(name):
        raise NotFound(f"`{name}` has been merged into `{entity.name}`, so nothing was changed.")
    return entity


def hint(project: Project, name: str) -> str:
    return nearest(name, of_project(project).values_list("name", flat=True)[:2000])
