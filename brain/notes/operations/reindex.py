"""Have a project indexed again."""

from brain.indexing import follow_up
from contexts import backlog
from contexts.models import Enrichment
from contexts.operations.upkeep import MemoryStats, memory_stats
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import operation
from wakeiq.projects.operations import InProject
from wakeiq.storage import db


@operation("POST /upkeep/reindex", effect="adds", toolset="upkeep")
def reindex_project(caller: Caller, args: InProject) -> MemoryStats:
    """Make a project's vectors and inferred links again, and retry failed enrichment. Word search works meanwhile."""
    project = projects.find(caller, args.project)
    backlog.queue(list(project.contexts.values_list("id", flat=True)))
    with db.writing():
        project.contexts.filter(enrichment=Enrichment.FAILED).update(enrichment=Enrichment.PENDING, enrichment_error="")
    follow_up()
    return memory_stats(project, caller)
