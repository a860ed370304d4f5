"""Links that cross between projects, when one of those is deleted or brought back."""

from contexts.graph import links
from contexts.models import STATED, Context, Link, graph_changed
from wakeiq.models import Project


def settle(project: Project) -> None:
    """A deleted project's contexts replace and flag nothing elsewhere. Back again, it catches up on what it missed."""
    stated = Link.objects.filter(kind__in=STATED)
    outward = stated.filter(context__project=project).exclude(target__project=project)
    inward = stated.filter(target__project=project).exclude(context__project=project)
    affected = {*outward.values_list("target_id", flat=True), *inward.values_list("context_id", flat=True)}
    if not project.deleted:
        affected.update(outward.values_list("context_id", flat=True), inward.values_list("target_id", flat=True))
        affected.update(project.contexts.exclude(superseded_at=None, review_reason="").values_list("id", flat=True))
    links.settle_supersession(affected)
    graph_changed.send(Context, context_ids=affected)
