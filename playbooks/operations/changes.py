"""Apply deltas, undo revisions, settle suggestions and import files."""

from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field

from playbooks import books, erasing, formats, imports
from playbooks.duplicates import finder
from playbooks.editor import Applied, Editor
from playbooks.jobs import review_bullets
from playbooks.models import Playbook, Revision, Suggestion, pair_settled, revision_undone
from playbooks.operations.contents import SuggestionEntry, suggestion_entries
from playbooks.schemas import AsList, Delta, InPlaybook
from wakeiq import limits, llm, projects
from wakeiq.accounts.access import Caller
from wakeiq.api.arguments import Lowered, Name, RowId
from wakeiq.api.operations import Result, operation
from wakeiq.api.replies import Layout, clip, one_line
from wakeiq.errors import Conflict, NotFound, Unavailable
from wakeiq.projects import erasures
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
    except (Unavailable, projects.UnknownProject):  # the change is stored, so the call must not look as if it failed
        in_background = True
    if in_background or (suggestions and llm.is_configured()):
        review_bullets.enqueue()
    if in_background:
        notes = [*notes, "Duplicates are being looked for in the background."]
    entries = suggestion_entries(suggestions)
    return Updated(
        context_id=playbook.project.name, version=playbook.version, applied=applied, suggestions=entries, notes=notes
    )


def updated_text(result: Updated, layout: Layout) -> list[str]:
    def applied(one: Applied) -> str:
        remark = " (it was there already)" if one.merged and one.operation == "ADD" else ""
        return f"- {one.operation} {one.bullet_id}{remark}"

    def suggested(one: SuggestionEntry) -> str:
        earlier = clip(one_line(one.earlier.content), 160)
        return f"- {one.bullet.id} and {one.earlier.id} “{earlier}”: {one.kind}? ({one.reason})"

    opening = f"Playbook `{result.context_id}` is at version {result.version}."
    sections = {
        "Look alike. MERGE (bullet_id, into) a repeat, DELETE the wrong one of two opposites, or leave both": list(
            map(suggested, result.suggestions)
        ),
        "Applied": list(map(applied, result.applied)),
    }
    return [opening, *(block.text for block in layout.less([opening]).share(sections))]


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
        playbook = books.lock_existing(caller, args.context_id)
        if not (revision := playbook.revisions.filter(number=args.number).first()):
            raise NotFound(f"`{args.context_id}` has revisions 1 to {playbook.version}.")
        if revision.undone:
            raise Conflict(f"Revision {args.number} has been undone already.")
        if not revision.changes:
            raise Conflict(f"All that revision {args.number} changed has been erased since.")
        editor = Editor(playbook)
        chain = _chain_of_undos(playbook, revision)
        overwritten = editor.undo(revision, chain[-1].added)
        editor.commit(caller.name, f"Undid revision {revision.number}", undoes=revision.number)
        for place, step in enumerate(chain):  # undoing an undo puts the first revision back in force, and so on down
            playbook.revisions.filter(id=step.id).update(undone=place % 2 == 0)
        revision_undone.send(Revision, project=playbook.project, revision=revision.number)
    notes = [f"That also replaced later edits of {', '.join(overwritten[:5])}. Undo this revision to have them back."]
    return finish(editor, [], notes if overwritten else [])


def _chain_of_undos(playbook: Playbook, revision: Revision) -> list[Revision]:
    """The revision, the one that it undid, and so on back to a change that someone made."""
    chain = [revision]
    while chain[-1].undoes and (earlier := playbook.revisions.filter(number=chain[-1].undoes).first()):
        chain.append(earlier)
    return chain


class OfSuggestion(InPlaybook):
    suggestion_id: RowId


class SettleSuggestion(OfSuggestion):
    keep: Annotated[Literal["older", "newer"], Lowered]
    other: Annotated[Literal["merge", "drop"], Lowered] = Field(
        description="merge hands the other's votes to the one that is kept; drop deletes it with its votes"
    )


def _open_suggestion(playbook: Playbook, suggestion_id: int) -> Suggestion:
    if pair := Suggestion.objects.open_in(playbook).filter(id=suggestion_id).first():
        return pair
    raise NotFound("That pair is not open: it was settled meanwhile, or one of its bullets changed.")


@operation("POST /playbook/suggestions/settle", effect="adds")
def settle_suggestion(caller: Caller, args: SettleSuggestion) -> Updated:
    """Keep one bullet of a pair, provided that both are still as they were suggested."""
    with db.writing():
        playbook = books.lock_existing(caller, args.context_id)
        pair = _open_suggestion(playbook, args.suggestion_id)
        kept, other = (pair.earlier, pair.bullet) if args.keep == "older" else (pair.bullet, pair.earlier)
        if args.other == "merge":
            delta = Delta(operation="MERGE", bullet_id=other.uid, into=kept.uid)
        else:
            delta = Delta(operation="DELETE", bullet_id=other.uid)
        editor = Editor(playbook)
        applied = editor.apply([delta])
        editor.commit(caller.name)
        pair_settled.send(
            Suggestion, caller=caller, pair=pair, choice=(args.keep, args.other), revision=playbook.version
        )
    return finish(editor, applied, [])


@operation("POST /playbook/suggestions/dismiss", effect="adds")
def dismiss_suggestion(caller: Caller, args: OfSuggestion) -> Result:
    """Keep both bullets of a pair."""
    with db.writing():
        pair = _open_suggestion(books.lock_existing(caller, args.context_id), args.suggestion_id)
        pair.dismissed = True
        pair.save(update_fields=["dismissed"])
        pair_settled.send(Suggestion, caller=caller, pair=pair, choice=None, revision=None)
    return Result()


class OfBullet(InPlaybook):
    bullet_id: Name


class ErasedBullets(Result):
    erased: int


@operation("DELETE /playbook/bullet", effect="destroys")
def erase_bullet(caller: Caller, args: OfBullet) -> ErasedBullets:
    """Remove a deleted bullet's words for good, with its copies, from revisions and trajectories too."""
    with db.writing():
        playbook = books.lock_existing(caller, args.context_id)
        bullet = Editor(playbook).line_of(args.bullet_id)[0]
        if bullet.is_erased:
            raise NotFound(f"The bullet `{bullet.uid}` has been erased already.")
        if not bullet.retired:
            raise Conflict("Only a deleted bullet can be erased, and this one is in use. Delete it first.")
        bullets = erasing.with_copies(bullet)
        erasing.erase(playbook, bullets)
        twins = playbook.bullets.live().filter(meaning_key=bullet.meaning_key)
        notes = [f"The bullet `{twin.uid}` says the same, and is still in use." for twin in twins[:3]]
    erasures.scrub()
    return ErasedBullets(erased=len(bullets), notes=notes)


class ImportPlaybook(InPlaybook):
    text: str = Field(description="A playbook in any of the forms that ace_export_playbook gives.")


class Imported(Result):
    added: int
    known: int
    updated: int = Field(0, description="Reworded in the file, under the same id.")
    deleted_here: int = Field(0, description="Deleted or erased here, and so left out.")
    skipped: list[str]


@operation("POST /playbook/import", effect="adds")
def import_playbook(caller: Caller, args: ImportPlaybook) -> Imported:
    """Add a file's bullets. Those already there are left as they are."""
    return Imported(**asdict(imports.take(caller, args.context_id, formats.read(args.text.lstrip("\ufeff")))))
