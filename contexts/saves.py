"""Store new contexts. `draft` does the text work, so that `store` holds the write lock only briefly."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from contexts import descriptions, lookup, queries, search
from contexts.graph import links, successors
from contexts.lifecycle import accesses
from contexts.models import CAUSAL, Context, Enrichment, Link, LinkKind, Origin
from contexts.schemas import NewContext
from wakeiq import llm, projects
from wakeiq.accounts.access import Caller
from wakeiq.models import Project
from wakeiq.storage import hot_rows

REPEAT_WINDOW = timedelta(minutes=10)
# Starts the fingerprint of an imported context, which outlasts edits so that importing again adds nothing.
IMPORTED = "i:"


@dataclass(slots=True)
class Draft:
    context: Context
    links: list[tuple[LinkKind, str]]
    # Set by `store` if this repeats an earlier call, whose context then takes the draft's place.
    is_repeat: bool = False
    # Set by `store`: the ids of what it builds on, and of what it supersedes.
    cited: Collection[int] = ()
    replaced: Collection[int] = ()
    # Set by `store`, for its author.
    notes: Collection[str] = ()


def fingerprint(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def draft(caller: Caller, new: NewContext) -> Draft:
    now = timezone.now()
    source = new.source or caller.name
    context = Context(
        content=new.content,
        summary=new.summary,
        tags=new.tags,
        action_type=new.action_type or "",
        derived=[name for name in ("summary", "tags", "action_type") if not getattr(new, name)],
        rationale=new.rationale,
        files=new.files,
        metadata=new.metadata,
        timestamp=new.timestamp or now,
        created_at=now,
        saved_by=caller.name,
        source=source,
        session=new.session,
        author_type=new.author_type or "",
        cross_project=new.cross_project,
        pinned=new.pinned or new.everywhere,
        fingerprint=fingerprint(source + new.model_dump_json(exclude={"project", "source"})),
    )
    if new.everywhere:
        context.everywhere, context.private, context.member_id = True, True, caller.member_id
        context.fingerprint = fingerprint(f"{caller.member_id} {context.fingerprint}")
    describe(context)
    stated = [(LinkKind.CAUSED_BY, new.caused_by)] if new.caused_by else []
    stated += [(LinkKind.DEPENDS_ON, uid) for uid in new.dependencies]
    return Draft(context, stated + [(LinkKind.SUPERSEDES, uid) for uid in new.supersedes])


def describe(context: Context) -> None:
    """Fill in everything that follows from the text."""
    if "summary" in context.derived:
        context.summary = descriptions.summary(context.content, is_turn=context.origin == Origin.CAPTURED)
    if "tags" in context.derived:
        context.tags = descriptions.tags(context.content)
    if "action_type" in context.derived:
        context.action_type = descriptions.action_type(context.content, has_files=bool(context.files))
    may_enrich = context.derived and llm.is_configured() and context.origin != Origin.CAPTURED
    context.enrichment = Enrichment.PENDING if may_enrich else ""
    context.terms = search.packed_terms(context)


def store(caller: Caller, project: Project, drafts: list[Draft]) -> None:
    """Inside a transaction: all of the drafts, or none."""
    revision = projects.next_revision(project)  # first: its lock makes two identical calls take turns
    seen = _recent_repeats(project, drafts)
    fresh = []
    for one in drafts:
        first = seen.setdefault(one.context.fingerprint, one.context)
        one.is_repeat, one.context = first is not one.context, first
        first.project = project
        if not one.is_repeat:
            first.revision = first.text_revision = revision
            fresh.append(one)
    targets = lookup.ids_of(caller, {uid for one in fresh for _, uid in one.links})
    hot_rows.insert([one.context for one in fresh])
    if targets:
        _link(caller, fresh, targets)


def _recent_repeats(project: Project, drafts: list[Draft]) -> dict[str, Context]:
    fingerprints = [one.context.fingerprint for one in drafts]
    if not (found := queries.current_with_fingerprints(project.id, fingerprints, timezone.now() - REPEAT_WINDOW)):
        return {}
    earlier = Context.objects.filter(id__in=found)
    return {context.fingerprint: context for context in earlier}


def _link(caller: Caller, drafts: list[Draft], targets: dict[str, int]) -> None:
    stated = [(one, kind, targets[uid]) for one in drafts for kind, uid in one.links]
    hot_rows.insert(
        [Link(context=one.context, target_id=target_id, kind=kind) for one, kind, target_id in stated if kind in CAUSAL]
    )
    cited: dict[int, accesses.Tally] = {}
    for one in drafts:
        one.cited = {targets[uid] for kind, uid in one.links if kind in CAUSAL}
        for target_id in one.cited:
            tally = accesses.Tally(1, one.context.timestamp)
            cited[target_id] = cited[target_id].plus(tally) if target_id in cited else tally
        if named := {targets[uid] for kind, uid in one.links if kind == LinkKind.SUPERSEDES}:
            _supersede(caller, one, named)
    accesses.write(cited)
    if replaced := [target_id for one in drafts for target_id in one.replaced]:
        links.settle_supersession(replaced)


def _supersede(caller: Caller, one: Draft, named: set[int]) -> None:
    context = one.context
    # Of two saves that race, the one that is stored second may have been drafted first.
    dated = context.timestamp if context.timestamp != context.created_at else None
    one.replaced, one.notes = successors.to_replace(caller, context.id, named, dated)
    new = [Link(context=context, target_id=target_id, kind=LinkKind.SUPERSEDES) for target_id in one.replaced]
    hot_rows.insert(new)
    links.hand_on_standing(new, is_new=True)
