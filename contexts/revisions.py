"""Change contexts in a way that every process's index notices."""

from collections import defaultdict
from collections.abc import Iterable

from contexts.models import Context
from wakeiq import projects
from wakeiq.storage import db


def revise(context_ids: Iterable[int]) -> dict[int, list[int]]:
    """Count a change in each of these contexts' projects. Returns their ids by the revision to give them."""
    by_project = defaultdict(list)
    query = f"SELECT project_id, id FROM contexts_context WHERE id IN {db.numbers(context_ids)} ORDER BY project_id"
    for project_id, context_id in db.rows(query):
        by_project[project_id].append(context_id)
    by_revision: dict[int, list[int]] = defaultdict(list)
    for project in projects.by_ids(by_project):
        by_revision[projects.next_revision(project)] += by_project[project.id]
    return by_revision


def change(context_ids: Iterable[int], **values: object) -> None:
    """Inside a transaction: set fields of contexts in any projects, so that indexes notice."""
    for revision, ids in revise(context_ids).items():
        Context.objects.filter(id__in=ids).update(revision=revision, **values)
