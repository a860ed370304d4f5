"""For `as_of`: contexts that have been reworded since are searched by the words that they had then."""

from datetime import datetime

from contexts.models import Context, Version
from contexts.queries import IndexRow
from contexts.search import terms
from contexts.search.index import ProjectIndex
from wakeiq.models import Project
from wakeiq.storage import db


def reworded_since(project: Project, moment: datetime) -> ProjectIndex:
    """A small index of its own, by words alone."""
    edits = Version.objects.filter(context__project=project, context__timestamp__lte=moment, replaced_at__gt=moment)
    in_force = dict(edits.order_by("-replaced_at", "-id").values_list("context_id", "id"))  # the earliest wins
    index = ProjectIndex(None)
    for batch in db.batches(sorted(in_force)):
        versions = Version.objects.filter(id__in=[in_force[context_id] for context_id in batch])
        if rows := [_row(one.context, one) for one in versions.select_related("context").order_by("context_id")]:
            index.take(rows)
    index.finish_loading()
    return index


def _row(context: Context, version: Version) -> IndexRow:
    context.content, context.summary = version.content, version.summary
    context.rationale, context.tags = version.rationale, version.tags
    columns = {name: getattr(context, name) for name in IndexRow._fields if name not in ("opening", "terms")}
    return IndexRow(**columns, opening="", terms=terms.packed_terms(context))
