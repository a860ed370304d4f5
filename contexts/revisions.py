"""Change contexts in a way that every process's index notices."""

from collections import defaultdict
from collections.abc import Iterable

from contexts import queries
from contexts.models import Context
from wakeiq import projects


def revise(context_ids: Iterable[int]) -> list[tuple[int, list[int]]]:
    """Count a change in each of these contexts' projects. Returns each new revision, with the ids to give it to."""
    by_project = defaultdict(list)
    for context_id, project_id in queries.project_ids(context_ids).items():
        by_project[project_id].append(context_id)
    return [(projects.next_revision(project), by_project[project.id]) for project in projects.lock_by_ids(by_project)]


def change(context_ids: Iterable[int], **values: object) -> None:
    """Inside a transaction: set fields of contexts in any projects, so that indexes notice."""
    for revision, ids in revise(context_ids):
        Context.objects.filter(id__in=ids).update(revision=revision, **values)
