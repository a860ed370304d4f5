"""Notes that are made from what was said. All of this runs inside a transaction, with the workspace locked."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from brain.models import Proposal
from brain.reviews import changes
from contexts import saves
from contexts.graph import links
from contexts.lifecycle import erasing
from contexts.models import STATED, Context, LinkKind
from contexts.schemas import NewContext
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Conflict, Forbidden
from wakeiq.models import Project
from wakeiq.projects import erasures


def share(caller: Caller, said: Context, content: str | None = None) -> tuple[Context, bool]:
    """An ordinary note that cites a turn or a personal note, and whether it is new. It outlasts what it cites."""
    content = content or said.content
    citing = Context.objects.within(caller).current().notes().filter(links__target=said, links__kind=LinkKind.CAUSED_BY)
    if known := citing.filter(content=content, member=None).first():
        return known, False
    if not may_share(caller, said):
        raise Forbidden(
            f"`{said.uid}` is yours alone, and an agent's token may not show it to colleagues. "
            "Share it in the dashboard, or save what holds now as a new context."
        )
    as_said = {"source": said.source, "author_type": said.author_type or None, "rationale": said.rationale}
    draft = _draft(caller, said, content=content, **as_said)
    return store(caller, said.project, draft), True


def may_share(caller: Caller, said: Context) -> bool:
    """What has been read cannot be taken back, so an agent's token may not."""
    return caller.can_destroy or not links.is_hidden_from_colleagues(said)


def from_proposal(caller: Caller, proposal: Proposal) -> Context:
    """It has the reach of its turn, and is erased with any turn that it cites."""
    turn = proposal.turn
    others = Context.objects.within(caller).filter(id__in=proposal.other_turns).values_list("uid", flat=True)
    of_its_kind = {"action_type": "decision"} if proposal.kind == "decision" else {}
    said = {"content": proposal.text, "rationale": proposal.rationale, "dependencies": list(others)}
    draft = _draft(caller, turn, **said, **of_its_kind)
    draft.context.member_id, draft.context.private = turn.member_id, turn.private
    return store(caller, turn.project, draft)


def store(caller: Caller, project: Project, draft: saves.Draft) -> Context:
    draft.context.fingerprint = saves.fingerprint(draft.context.uid)  # never taken for a repeat, so undo is safe
    if not draft.context.private:
        projects.show_to_all(project)
    saves.store(caller, project, [draft])
    changes.after_saving(project, [draft], [()])
    return draft.context


def take_back(notes: QuerySet[Context]) -> None:
    """Erase what a settlement made, unless that would lose somebody's work."""
    for note in notes.select_related("project"):
        if note.versions.exists() or note.backlinks.filter(kind__in=STATED).exists():
            raise Conflict(
                f"The note that this made, `{note.uid}`, has been edited or built on since, so nothing was undone. "
                "Move that note to the trash instead."
            )
        erasing.erase_in_transaction(note.project, [note])
        transaction.on_commit(erasures.scrub)


def erase_with(proposals: QuerySet[Proposal], but: Collection[int]) -> None:
    for uid, project_id in proposals.exclude(kept_as="").values_list("kept_as", "turn__project_id"):
        for note in Context.objects.filter(uid=uid, project_id=project_id).exclude(id__in=but):
            erasing.erase_in_transaction(note.project, [note])


def _draft(caller: Caller, said: Context, **fields: Any) -> saves.Draft:
    """It dates from when the thing was said, so that what was said later counts as later."""
    draft = saves.draft(caller, NewContext.parse({"caused_by": said.uid, **fields}, caller.zone))
    draft.context.timestamp = said.timestamp
    draft.context.last_accessed_at = draft.context.created_at  # or a note from an old turn would be pruned at once
    return draft
