"""Change an imported context as its source has changed, and never undo what someone edited here."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from django.utils import timezone

from brain.indexing import follow_up
from brain.transfer.stores.incoming import FOLLOWED_FIELDS, Incoming
from contexts import edits
from contexts.models import Context, Origin
from contexts.schemas import ContextChanges
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.storage import db

# The author of the versions that an import makes.
IMPORTER = "wakeiq import"
DELETED_AT_SOURCE = "deleted_at_source"


def follow_source(caller: Caller, context_id: int, incoming: Incoming, *, dry_run: bool) -> list[str]:
    """Returns the fields that changed both at the source and here. Those stay as they are here."""
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        if not (context := Context.objects.filter(id=context_id).first()):  # erased a moment ago
            return []
        changes, conflicts = _merge(context, incoming) if context.import_digest != incoming.import_digest else ({}, [])
        columns: dict[str, Any] = {**incoming.marks}
        columns |= {"files": incoming.new.files, "metadata": incoming.new.metadata}
        if conflicts:  # so that the next import says so again
            del columns["import_digest"]
        if not dry_run and _is_a_rule_that_changed(context, incoming, changes):
            columns["timestamp"] = incoming.new.timestamp
            projects.next_epoch(context.project)  # an index reads a context's time only once
        if not dry_run:
            _change(caller, context, changes, columns)
    follow_up()
    return conflicts


def _is_a_rule_that_changed(context: Context, incoming: Incoming, changes: dict[str, Any]) -> bool:
    is_newer = incoming.new.timestamp is not None and incoming.new.timestamp > context.timestamp
    return context.origin == Origin.RULES and is_newer and changes.get("content", context.content) != context.content


def mark_deleted_at_source(caller: Caller, context_id: int) -> None:
    today = timezone.now().astimezone(caller.zone).date().isoformat()
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        for context in Context.objects.filter(id=context_id):
            _change(caller, context, {}, {"metadata": context.metadata | {DELETED_AT_SOURCE: today}})


def withdraw(caller: Caller, context_id: int) -> None:
    """To the trash, and without its marks, so that it is imported afresh should it come back."""
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        for context in Context.objects.filter(id=context_id):
            _change(caller, context, {"forget": True}, {"fingerprint": "", "import_digest": "", "file_digest": ""})


def is_reworded_here(context_id: int) -> bool:
    return any("content" in _edits_made_here(context) for context in Context.objects.filter(id=context_id))


def _merge(context: Context, incoming: Incoming) -> tuple[dict[str, Any], list[str]]:
    edited = _edits_made_here(context)
    changes, conflicts = {}, []
    for name in FOLLOWED_FIELDS:
        at_source = getattr(incoming.new, name)
        if name not in edited:
            if at_source or name not in context.derived:
                changes[name] = at_source
        elif at_source and at_source not in (edited[name], getattr(context, name)):
            conflicts.append(name)
    return changes, conflicts


def _edits_made_here(context: Context) -> dict[str, Any]:
    """The fields that someone has changed, each with the value that an import last gave it."""
    if not context.edited_at:
        return {}
    versions = list(context.versions.order_by("id"))
    states: list[Any] = [*versions, context]
    imported = {name: getattr(states[0], name) for name in FOLLOWED_FIELDS}
    for before, after in pairwise(states):
        if before.replaced_by == IMPORTER or before.replaced_at > context.edited_at:
            for name in FOLLOWED_FIELDS:
                if getattr(before, name) != getattr(after, name):
                    imported[name] = getattr(after, name)
    return {
        name: value
        for name, value in imported.items()
        if value != getattr(context, name) and name not in context.derived
    }


def _change(caller: Caller, context: Context, changes: dict[str, Any], columns: dict[str, Any]) -> None:
    files = columns.pop("files", None)  # they are searched, so the edit must see them change
    Context.objects.filter(id=context.id).update(**columns)
    edits.apply(replace(caller, name=IMPORTER), ContextChanges(snapshot_id=context.uid, **changes), files)
