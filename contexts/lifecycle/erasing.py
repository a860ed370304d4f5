"""Remove contexts for good, from every table and index."""

from collections.abc import Iterable

from django.db.models import QuerySet

from contexts.graph import links
from contexts.models import CAUSAL, IMPORTS, Context, Link, LinkKind, erasing, graph_changed
from wakeiq import projects
from wakeiq.jobs import write_behind
from wakeiq.models import Project
from wakeiq.projects import erasures
from wakeiq.storage import db

_BATCH = 100


def erase(project: Project, context_ids: Iterable[int], *, still_among: QuerySet[Context] | None = None) -> int:
    """Returns how many went. One that has left `still_among` by the time of its transaction is spared."""
    erasable = project.contexts.all() if still_among is None else still_among.filter(project=project)
    write_behind.flush_all()  # what reads have noted about them must be there, to be erased too
    count = 0
    for batch in db.write_batches(context_ids, _BATCH):
        with db.writing():
            projects.lock_workspace(project.workspace_id)
            if doomed := list(erasable.filter(id__in=batch).defer("content", "terms", "metadata")):
                erase_in_transaction(project, doomed)
        count += len(doomed)
    erasures.scrub()
    return count


def erase_in_transaction(project: Project, contexts: list[Context]) -> None:
    """For a few contexts, with the workspace locked. Call `erasures.scrub` after the commit."""
    context_ids = [context.id for context in contexts]
    if not project.deleted:
        projects.next_epoch(project)
    erasures.remember(project.workspace_id, "context", [context.uid for context in contexts])
    imported = [one for one in contexts if one.origin in IMPORTS and not project.deleted]
    erasures.remember_in(project, "import", [one.fingerprint for one in imported if one.fingerprint])
    erasures.remember_in(project, "file", [one.file_digest for one in imported if one.file_digest])
    erasing.send(Context, context_ids=context_ids)
    replaced = _bridge_supersession(context_ids)
    below = {child for child, _ in links.reachable(context_ids, CAUSAL, descendants=True)}
    Context.objects.filter(id__in=context_ids).only("id").delete()
    links.settle_supersession(replaced)
    graph_changed.send(Context, context_ids=(below | replaced) - set(context_ids))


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
