"""Change a context. An edit of its words keeps the earlier version."""

from dataclasses import dataclass, field

from django.utils import timezone

from contexts import lookup, saves, search
from contexts.graph import links, successors
from contexts.lifecycle import accesses
from contexts.models import CAUSAL, ActionType, Context, LinkKind, Origin, Version, graph_changed
from contexts.schemas import ContextChanges
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Forbidden
from wakeiq.storage import db

VERSIONED = ("content", "summary", "rationale", "tags")


@dataclass(slots=True)
class Edit:
    context: Context
    # The ids of those that it newly cites.
    cited: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def apply(caller: Caller, changes: ContextChanges, files: list[str] | None = None) -> Edit:
    """`files` is for an import, whose source may have moved."""
    with db.writing():
        projects.lock_workspace(caller.workspace_id)
        revision = projects.next_revision(lookup.context(caller, changes.snapshot_id).project)
        context = lookup.context(caller, changes.snapshot_id)  # again, now that the project is locked
        context.revision = revision
        _reword(caller, context, changes, files)
        is_restored = changes.forget is False and context.trashed_at is not None
        if changes.pinned is not None and changes.pinned != context.pinned:
            _require_own(caller, context)
            context.pinned = changes.pinned
        if context.pinned or changes.forget is False:
            context.pruned_at = None
        if changes.forget is not None:
            if not Context.objects.erasable_by(caller).filter(id=context.id).exists():
                raise Forbidden(
                    f"`{context.uid}` comes from a colleague's conversation. Only they or an owner can trash it."
                )
            context.trashed_at = (context.trashed_at or timezone.now()) if changes.forget else None
        context.save()
        replaced = set(context.links.filter(kind=LinkKind.SUPERSEDES).values_list("target_id", flat=True))
        edit = _relink(caller, context, changes)
        if is_restored:
            successors.rejoin(context)
        if changes.forget is not None or changes.supersedes is not None:
            links.settle_supersession({context.id, *replaced})
        graph_changed.send(Context, context_ids={context.id, *replaced})
    return edit


def _require_own(caller: Caller, context: Context) -> None:
    """A shared turn stays attributed to its speaker."""
    if context.member_id not in (None, caller.member_id):
        raise Forbidden(
            f"`{context.uid}` comes from a colleague's conversation, so only they can reword or pin it. "
            "Save what holds now as a new context."
        )


def _reword(caller: Caller, context: Context, changes: ContextChanges, files: list[str] | None) -> None:
    before = {name: getattr(context, name) for name in VERSIONED}
    text_before = search.text_of(context), context.terms
    given = {name: getattr(changes, name) for name in (*VERSIONED, "action_type")} | {"files": files}
    # A form sends every field back; only what differs is the caller's own.
    given = {name: value for name, value in given.items() if value is not None and value != getattr(context, name)}
    if not given:
        return
    _require_own(caller, context)
    for name, value in given.items():
        setattr(context, name, value)
    derived = set(context.derived) - set(given)
    if not context.summary:
        derived.add("summary")
    if context.action_type != ActionType.CONVERSATION:  # a reworded decision is still one
        derived.discard("action_type")
    context.derived = sorted(derived)
    saves.describe(context)
    if context.origin == Origin.SAVED:  # saving the first wording again is no repeat
        context.fingerprint = ""
    if any(getattr(context, name) != value for name, value in before.items()):
        Version.objects.create(context=context, replaced_at=timezone.now(), replaced_by=caller.name, **before)
    if (search.text_of(context), context.terms) != text_before:
        context.text_revision, context.pending, context.embedded_with = context.revision, True, ""
        context.passages.all().delete()


def _relink(caller: Caller, context: Context, changes: ContextChanges) -> Edit:
    edit = Edit(context)
    cause = None if changes.caused_by is None else [changes.caused_by] if changes.caused_by else []
    given = {
        LinkKind.CAUSED_BY: cause,
        LinkKind.DEPENDS_ON: changes.dependencies,
        LinkKind.SUPERSEDES: changes.supersedes,
    }
    for kind, uids in given.items():
        if uids is None:
            continue
        wanted = set(lookup.ids_of(caller, uids).values())
        # Links into projects that the caller cannot see are not theirs to clear; but there is one cause only.
        existing = context.links.filter(kind=kind)
        if not (kind == LinkKind.CAUSED_BY and wanted):
            existing = existing.filter(Context.reach(caller, "target__"))
        known = set(existing.values_list("target_id", flat=True))
        if kind == LinkKind.SUPERSEDES and wanted - known:
            aimed, notes = successors.to_replace(caller, context.id, wanted - known, context.timestamp)
            wanted = (wanted & known) | aimed
            edit.notes += notes if wanted != known else []
        added = wanted - known
        existing.exclude(target_id__in=wanted).delete()
        links.add(context, kind, added)
        if kind in CAUSAL:
            edit.cited |= added
    accesses.write(dict.fromkeys(edit.cited, accesses.Tally(1, context.timestamp)))
    return edit
