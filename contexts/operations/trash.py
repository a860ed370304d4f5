"""Erase what is in the trash."""

from contexts import lookup
from contexts.lifecycle import erasing
from contexts.schemas import OfContext
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.api.operations import Result, operation
from wakeiq.errors import Conflict
from wakeiq.projects.operations import InProject


class Erased(Result):
    erased: int


@operation("DELETE /contexts/{snapshot_id}", effect="destroys")
def erase_context(caller: Caller, args: OfContext) -> Erased:
    """Remove a context for good, with its versions, links and vectors. It must be in the trash."""
    context = lookup.context(caller, args.snapshot_id)
    if not context.trashed_at:
        raise Conflict("Only a context in the trash can be erased. Update it with forget=true first.")
    erasing.erase(context.project, [context.id])
    return Erased(erased=1)


@operation("DELETE /trash", effect="destroys")
def empty_trash(caller: Caller, args: InProject) -> Erased:
    """Erase every context in a project's trash."""
    project = projects.find(caller, args.project)
    trashed = list(project.contexts.exclude(trashed_at=None).values_list("id", flat=True))
    erasing.erase(project, trashed)
    return Erased(erased=len(trashed))
