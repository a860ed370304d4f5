"""Erase what is in the trash."""

from typing import Annotated, Self

from django.db.models import QuerySet
from pydantic import Field, model_validator

from contexts import lookup
from contexts.lifecycle import erasing
from contexts.models import Context
from contexts.schemas import OfContext
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Arguments, Listed, Name
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import counted
from wakeiq.errors import Conflict, Forbidden, with_hint


class Erased(Result):
    erased: int


class EmptyTrash(Arguments):
    project: Name | None = None
    snapshot_ids: Annotated[list[Name], Field(max_length=limits.CONTEXT_BATCH), Listed] | None = Field(
        None, description="Only these. They may be of any project, unless one is named."
    )

    @classmethod
    def clearable(cls) -> tuple[str, ...]:
        return ("snapshot_ids",)

    @model_validator(mode="after")
    def _names_what_to_erase(self) -> Self:
        # An empty choice must never be read as "all of them".
        if not (self.snapshot_ids if "snapshot_ids" in self.model_fields_set else self.project):
            raise ValueError("Name the project whose trash to empty, or give at least one id in snapshot_ids")
        return self


def _trash(caller: Caller) -> QuerySet[Context]:
    return Context.objects.erasable_by(caller).exclude(trashed_at=None)


@operation("DELETE /contexts/{snapshot_id}", effect="destroys")
def erase_context(caller: Caller, args: OfContext) -> Erased:
    """Remove a context for good, with its versions, links and vectors. It must be in the trash."""
    context = lookup.context(caller, args.snapshot_id)
    if not Context.objects.erasable_by(caller).filter(id=context.id).exists():
        raise Forbidden(f"`{context.uid}` comes from a colleague's conversation. Only they or an owner can erase it.")
    if not erasing.erase(context.project, [context.id], still_among=_trash(caller)):
        raise Conflict(with_hint("Only a context in the trash can be erased.", "Update it with forget=true first."))
    return Erased(erased=1)


@operation("DELETE /trash", effect="destroys")
def empty_trash(caller: Caller, args: EmptyTrash) -> Erased:
    """Erase every context in a project's trash, or exactly those given. One that has left the trash is spared."""
    chosen = _trash(caller)
    if args.project:
        chosen = chosen.filter(project=projects.find(caller, args.project))
    if args.snapshot_ids:
        chosen = chosen.filter(uid__in=args.snapshot_ids)
    erased = 0
    for project in projects.by_ids(set(chosen.values_list("project_id", flat=True))):
        context_ids = list(chosen.filter(project=project).values_list("id", flat=True))
        erased += erasing.erase(project, context_ids, still_among=_trash(caller))
    if args.snapshot_ids and (spared := len(set(args.snapshot_ids)) - erased):
        return Erased(
            erased=erased, notes=[f"Left {counted(spared, 'context')} alone: not in the trash, or a colleague's."]
        )
    return Erased(erased=erased)
