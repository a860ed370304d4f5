"""Remove contexts for good, from every table and index."""

from collections.abc import Iterable

from contexts.graph import links
from contexts.models import CAUSAL, Context, Link, LinkKind, erasing, graph_changed
from wakeiq import projects
from wakeiq.models import Project
from wakeiq.storage import db

_BATCH = 100


def erase(project: Project, context_ids: Iterable[int]) -> None:
    for batch in db.write_batches(context_ids, _BATCH):
        with db.writing():
            projects.lock_workspace(project.workspace_id)
            if not project.deleted:
                projects.next_epoch(project)
            erasing.send(Context, context_ids=batch)
            replaced = _bridge_supersession(batch)
            below = {child for child, _ in links.reachable(batch, CAUSAL, descendants=True)}
            Context.objects.filter(id__in=batch).only("id").delete()
            links.settle_supersession(replaced)
            graph_changed.send(Context, context_ids=(below | replaced) - set(batch))
    db.scrub()


def _bridge_supersession(context_ids: list[int]) -> set[int]:
    """Hand what these superseded to their own successors, so that an older fact does not come back."""
    superseding = Link.objects.filter(kind=LinkKind.SUPERSEDES)
    replaced: set[int] = set()
    for context_id in set(superseding.filter(context_id__in=context_ids).values_list("context_id", flat=True)):
        older = list(superseding.filter(context_id=context_id).values_list("target_id", flat=True))
        newer = superseding.filter(target_id=context_id).values_list("context_id", flat=True)
        bridges = [Link(context_id=new, target_id=old, kind=LinkKind.SUPERSEDES) for new in newer for old in older]
        Link.objects.bulk_create(bridges, ignore_conflicts=True)
        replaced.update(older)
    return replaced
