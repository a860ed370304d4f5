"""Apply deltas, undo revisions, settle suggestions and import files."""

from dataclasses import asdict
from typing import Annotated

from pydantic import Field

from playbooks import books, formats, imports
from playbooks.duplicates import finder
from playbooks.editor import Applied, Editor
from playbooks.jobs import review_bullets
from playbooks.operations.contents import SuggestionEntry, suggestion_entries
from playbooks.schemas import AsList, Delta, InPlaybook
from wakeiq import limits, llm
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import RowId
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import Layout, clip
from wakeiq.errors import Conflict, NotFound, Unavailable
from wakeiq.storage import db


class UpdatePlaybook(InPlaybook):
    delta_operations: Annotated[list[Delta], Field(min_length=1, max_length=limits.BATCH), AsList]


class Updated(Result):
    context_id: str
    version: int
    applied: list[Applied]
    suggestions: list[SuggestionEntry]


def finish(editor: Editor, applied: list[Applied], notes: list[str]) -> Updated:
    """After the commit: look for lookalikes of what was added or reworded."""
    playbook, suggestions = editor.playbook, []
    in_background = len(editor.reworded) > finder.AT_ONCE
    try:
        if editor.reworded and not in_background:
            suggestions = finder.examine(playbook, editor.reworded)
    except Unavailable:  # the change itself is stored, so the call must not look as if it failed
        in_background = True
    if in_background or (suggestions and llm.is_configured()):
        review_bullets.enqueue()
    notes = notes + ["Duplicates are being looked for in the background."] * in_background
    entries = suggestion_entries(suggestions)
    return Updated(
        context_id=playbook.project.name, version=playbook.version, applied=applied, suggestions=entries, notes=notes
    )


def updated_text(result: Updated, layout: Layout) -> list[str]:
    def applied(one: Applied) -> str:
        return f"- {one.operation} {one.bullet_id}{' (it was there already)' * (one.merged and one.operation == 'ADD')}"

    def suggested(one: SuggestionEntry) -> str:
        return f"- {one.bullet.id} and {one.earlier.id} “{clip(one.earlier.content, 160)}”: {one.kind}? ({one.reason})"

    opening = f"Playbook `{result.context_id}` is at version {result.version}."
    sections = {
        "Look alike; settle each with MERGE (bullet_id, into) or DELETE, or leave both": list(
            map(suggested, result.suggestions)
        ),
        "Applied": list(map(applied, result.applied)),
    }
    return [opening, *layout.less([opening]).share(sections)]


@operation("POST /playbook/deltas", effect="adds", toolset="playbooks", text=updated_text)
def ace_update_playbook(caller: Caller, args: UpdatePlaybook) -> Updated:
    """Change a playbook, all or nothing: ADD bullet, UPDATE bullet_id with updates, DELETE, MERGE into, or VOTE."""
    with db.writing():
        playbook, notes = books.lock(caller, args.context_id)
        editor = Editor(playbook)
        applied = editor.apply(args.delta_operations)
        editor.commit(caller.name)
    return finish(editor, applied, notes)


class Undo(InPlaybook):
    number: RowId


@operation("POST /playbook/undo", effect="adds")
def undo_revision(caller: Caller, args: Undo) -> Updated:
    """Take back one revision, as a new revision."""
    with db.writing():
        playbook = books.lock(caller, books.find(caller, args.context_id).project.name)[0]
        if not (revision := playbook.revisions.filter(number=args.number).first()):
            raise NotFound(f"`{args.context_id}` has revisions 1 to {playbook.version}.")
        if revision.undone:
            raise Conflict(f"Revision {args.number} has been undone already.")
        editor = Editor(playbook)
        overwritten = editor.undo(revision)
        editor.commit(caller.name, f"Undid revision {revision.number}", undoes=revision.number)
        step, undone = revision, True
        while step:  # undoing an undo puts the first revision back in force, and so on down
            playbook.revisions.filter(id=step.id).update(undone=undone)
            step, undone = playbook.revisions.filter(number=step.undoes or -1).first(), not undone  # type: ignore[assignment]
    notes = [f"That also replaced later edits of {', '.join(overwritten[:5])}. Undo this revision to have them back."]
    return finish(editor, [], notes if overwritten else [])


class DismissSuggestion(InPlaybook):
    suggestion_id: RowId


@operation("POST /playbook/suggestions/dismiss", effect="adds")
def dismiss_suggestion(caller: Caller, args: DismissSuggestion) -> Result:
    """Keep both bullets. To keep one, apply a MERGE or DELETE delta instead."""
    playbook = books.find(caller, args.context_id)
    with db.writing():
        if not finder.open_suggestions(playbook).filter(id=args.suggestion_id).update(dismissed=True):
            raise NotFound("That suggestion is not open.")
    return Result()


class ImportPlaybook(InPlaybook):
    text: str = Field(description="A playbook in JSON, in the ACE paper's text form, or as an ace-framework skillbook.")


class Imported(Result):
    added: int
    known: int
    skipped: list[str]


@operation("POST /playbook/import", effect="adds")
def import_playbook(caller: Caller, args: ImportPlaybook) -> Imported:
    """Add a file's bullets. Those already there are left as they are."""
    return Imported(**asdict(imports.take(caller, args.context_id, formats.read(args.text.lstrip("\ufeff")))))
