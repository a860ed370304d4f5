"""Save contexts, one or many."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Annotated

from pydantic import BeforeValidator, Field

from brain.indexing import follow_up
from brain.models import UseKind
from brain.notes.schemas import AssumingContext
from brain.prediction import usage
from brain.recall import standing_notes
from brain.reviews import changes
from brain.sessions import kept_notes
from contexts import lookup, revisions, saves
from contexts.models import Origin
from contexts.saves import Draft
from contexts.schemas import OfContext
from contexts.search import Mention, related
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Content, from_json
from wakeiq.api.operations import Record, Result, operation
from wakeiq.api.replies import Layout, one_line
from wakeiq.errors import Refused, nearest
from wakeiq.models import Project
from wakeiq.projects.operations import InProject
from wakeiq.storage import db

_MOST_NOTES = 20
_NAMES_COMPARED = 2000
_MISSPELT_LIKENESS = 0.8  # how alike a new project's name and another's must be for a warning


class SaveContext(AssumingContext, InProject):
    pass


class SaveContexts(InProject):
    contexts: Annotated[
        list[AssumingContext], Field(min_length=1, max_length=limits.CONTEXT_BATCH), BeforeValidator(from_json)
    ]


class Stored(Record):
    id: str
    summary: str
    tags: list[str]
    action_type: str
    repeated: bool


class Saved(Stored, Result):
    project: str
    related: list[Mention]


class SavedBatch(Result):
    project: str
    contexts: list[Stored]


def _saved_text(result: Saved, layout: Layout) -> list[str]:
    verb = "Already saved" if result.repeated else "Saved"
    blocks = [f"{verb} in `{result.project}` as {result.id} ({result.action_type}): {one_line(result.summary)}"]
    if result.related:
        hint = "Similar earlier contexts. If this replaces one, call update_context on this one with supersedes:"
        blocks.append("\n".join([hint, *(f"- {one_line(other.summary)} (id: {other.id})" for other in result.related)]))
    return blocks


@operation("POST /contexts", effect="adds", toolset="memory", text=_saved_text)
def save_context(caller: Caller, args: SaveContext) -> Saved:
    """Remember a decision, finding, fix or preference. Give a decision its rationale, and name what it supersedes."""
    (draft,), notes = _save(caller, args.project, [args])
    context = draft.context
    if context.action_type == "decision" and not context.rationale and "because" not in context.content:
        notes.append("This decision has no rationale. Add one if you know why.")
    return Saved(**dict(_stored(draft)), project=context.project.name, related=related(context), notes=notes)


@operation("POST /contexts/batch", effect="adds")
def save_contexts(caller: Caller, args: SaveContexts) -> SavedBatch:
    """Save up to 1,000 contexts: all of them, or none."""
    drafts, notes = _save(caller, args.project, args.contexts)
    return SavedBatch(project=drafts[0].context.project.name, contexts=list(map(_stored, drafts)), notes=notes)


class KeepTurn(OfContext):
    content: Content | None = Field(None, description="Default: the turn's own words.")
    pinned: bool = False


@operation("POST /contexts/{snapshot_id}/keep", effect="adds")
def keep_turn(caller: Caller, args: KeepTurn) -> Saved:
    """Keep a turn of a conversation as a note that cites it. The whole workspace reads the note."""
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        turn = lookup.context(caller, args.snapshot_id)
        if turn.origin != Origin.CAPTURED:
            raise Refused(f"`{turn.uid}` is a note already, not a turn of a conversation.")
        note, is_new = kept_notes.share(caller, turn, args.content)
        if args.pinned and not note.pinned:
            revisions.change([note.id], pinned=True, pruned_at=None)
    follow_up()
    notes = standing_notes.after_pinning(caller, note.project) if args.pinned else []
    stored = _stored(Draft(note, [], is_repeat=not is_new))
    return Saved(**dict(stored), project=note.project.name, related=[], notes=notes)


def _save(caller: Caller, project_name: str, contexts: Sequence[AssumingContext]) -> tuple[list[Draft], list[str]]:
    drafts = [saves.draft(caller, new) for new in contexts]
    for draft, new in zip(drafts, contexts, strict=True):
        if new.assumes and not new.action_type and draft.context.action_type == "conversation":
            draft.context.action_type = "decision"  # small talk rests on no premise
            draft.context.derived.remove("action_type")
    with db.writing():
        project, is_new = projects.find_or_create(caller, project_name)
        saves.store(caller, project, drafts)
        notes = [news + _lookalike(caller, project) for news in projects.news(project, is_new)]
        notes += [note for draft in drafts for note in draft.notes][:_MOST_NOTES]
        notes += changes.after_saving(project, drafts, [new.assumes for new in contexts])
    for draft in drafts:
        if draft.cited:
            usage.note_implied(caller, UseKind.CITED, draft.cited, draft.context.timestamp)
    if any(draft.context.pinned for draft in drafts):
        notes += standing_notes.after_pinning(caller, project)
    follow_up()
    return drafts, notes


def _lookalike(caller: Caller, new: Project) -> str:
    """Most new projects are meant, so another is named only if this may be a misspelling of it."""
    others = caller.projects().exclude(id=new.id).values_list("name", flat=True)[:_NAMES_COMPARED]
    return nearest(new.name, get_close_matches(new.name, list(others), cutoff=_MISSPELT_LIKENESS))


def _stored(draft: Draft) -> Stored:
    context = draft.context
    return Stored(
        id=context.uid,
        summary=context.summary,
        tags=context.tags,
        action_type=context.action_type,
        repeated=draft.is_repeat,
    )
