"""Keep the stored flags in step with their causes. All but `refresh_all` runs inside the writer's transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from brain.reviews import causes
from brain.reviews.causes import Cause, Key
from brain.reviews.models import Flag, FlagKind, Premise
from brain.reviews.spread import Graph, SuccessorLines, spread, wording
from contexts import revisions
from contexts.graph import links
from contexts.models import CAUSAL, STATED, Context, LinkKind
from wakeiq import projects
from wakeiq.jobs import background
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows


def refresh(context_ids: Iterable[int]) -> None:
    """After something changed at these contexts: work out their flags, and those of all that follows from them."""
    region = set(context_ids)
    if not region:
        return
    region |= {child for child, _ in links.reachable(region, CAUSAL, descendants=True)}
    graph, stored, own = Graph(region), _open_flags(region), causes.current(region)
    from_above = _handed_down({parent for parents in graph.parents.values() for parent in parents} - region)
    in_play = own + [cause for handed in from_above.values() for cause in handed]
    decision_ids = {cause.origin.id for cause in in_play if cause.kind == FlagKind.REPLACED}
    ancestry = region | {target for _, target in links.reachable(region, STATED)} if decision_ids else set()
    accepted = {(flag.context_id, _key(flag)) for flag in stored if flag.reviewed}
    _store(spread(graph, own, SuccessorLines(Graph(ancestry), decision_ids), accepted, from_above), stored)


def on_graph_changed(context_ids: Collection[int], **signal: Any) -> None:
    """After links, words or what is current changed around these contexts."""
    refresh({*context_ids, *(older for _, older in links.reachable(context_ids, [LinkKind.SUPERSEDES]))})


def forget_reviews(context: Context) -> None:
    if context.flags.filter(cleared_at=None, reviewed=True).update(reviewed=False, reviewed_at=None):
        refresh([context.id])


def refresh_project(project: Project) -> None:
    """After a change that can bear on any of its flags, or on those that it raised in other projects."""
    broken = Premise.objects.filter(project=project, status="broken").values_list("context_id", flat=True)
    replaced = project.contexts.exclude(superseded_at=None).values_list("id", flat=True)
    flagged = project.contexts.exclude(review_reason="").values_list("id", flat=True)
    refresh({*broken, *replaced, *flagged})


def refresh_all() -> None:
    """Reasons quote summaries and times, which an LLM or a setting can change with no word to this module."""
    flagging = Context.objects.exclude(review_reason="").values("project_id")
    for (project,) in db.write_batches(list(Project.objects.filter(id__in=flagging, deleted=False)), 1):
        if background.stopping.is_set():
            return
        with db.writing():
            projects.lock_workspace(project.workspace_id)
            refresh_project(project)


def with_subjects(flags: QuerySet[Flag]) -> QuerySet[Flag]:
    return flags.annotate(entity_id=F("premise__entity_id"))


def subject_of(flag: Flag) -> str:
    """For a flag from `with_subjects`."""
    return causes.subject(flag.entity_id, flag.origin_id)  # type: ignore[attr-defined]


def _key(flag: Flag) -> Key:
    return subject_of(flag), flag.episode


def _open_flags(context_ids: Iterable[int]) -> list[Flag]:
    found: list[Flag] = []
    for batch in db.batches(context_ids):
        found += with_subjects(Flag.objects.filter(context_id__in=batch, cleared_at=None).order_by("id"))
    return found


def _handed_down(parent_ids: Collection[int]) -> dict[int, list[Cause]]:
    """Read from these contexts' own flags, so that nothing further up needs a look."""
    stored = _open_flags(parent_ids)
    nearest = {(flag.context_id, _key(flag)): flag for flag in stored}
    origin_ids = {*parent_ids, *(flag.origin_id for flag in nearest.values())}
    known = {(cause.origin.id, cause.key): cause for cause in causes.current(origin_ids)}
    handed = defaultdict(list)
    for (context_id, key), flag in nearest.items():
        if flag.origin_id != context_id and (cause := known.get((flag.origin_id, key))):
            handed[context_id].append(cause)
    for (origin_id, key), cause in known.items():
        own_flag = nearest.get((origin_id, key))
        if origin_id in parent_ids and cause.flags_descendants and not (own_flag and own_flag.reviewed):
            handed[origin_id].append(cause)
    return handed


def _store(flagging: dict[int, list[Cause]], stored: list[Flag]) -> None:
    # Where a context has the same news twice, a review of either counts.
    existing = {(flag.context_id, _key(flag)): flag for flag in sorted(stored, key=lambda flag: flag.reviewed)}
    added, kept_ids, live_ids, by_wording = [], set(), set(), defaultdict(list)
    for batch in db.batches(flagging):
        contexts = Context.objects.filter(id__in=batch, project__deleted=False)
        for context_id, project_id, worded in contexts.values_list("id", "project_id", "review_reason"):
            live_ids.add(context_id)
            reasons = []
            for cause in flagging[context_id]:
                flag = existing.get((context_id, cause.key)) or Flag(context_id=context_id, episode=cause.episode)
                _describe(flag, cause, cause.reason(context_id, project_id))
                if flag.id:
                    kept_ids.add(flag.id)
                else:
                    added.append(flag)
                if not flag.reviewed:
                    reasons.append(flag.reason)
            if wording(reasons) != worded:
                by_wording[wording(reasons)].append(context_id)
    hot_rows.insert(added)
    # A deleted project can be brought back, with its reviews.
    _clear([flag for flag in stored if flag.id not in kept_ids and flag.context_id in live_ids])
    _copy_onto_contexts(by_wording)


def _describe(flag: Flag, cause: Cause, reason: str) -> None:
    described = cause.kind, cause.origin.id, cause.premise.id if cause.premise else None, reason
    if described != (flag.kind, flag.origin_id, flag.premise_id, flag.reason):
        flag.kind, flag.origin_id, flag.premise_id, flag.reason = described
        if flag.id:
            hot_rows.update(flag)


def _clear(flags: list[Flag]) -> None:
    for batch in db.batches(flags):
        rows = Flag.objects.filter(id__in=[flag.id for flag in batch])
        rows.filter(reviewed_at=None).delete()
        rows.update(cleared_at=timezone.now(), reason="", episode="")


def _copy_onto_contexts(by_wording: dict[str, list[int]]) -> None:
    """Every list reads the reasons there for free."""
    for reasons, context_ids in by_wording.items():
        for batch in db.batches(context_ids):
            revisions.change(batch, review_reason=reasons)
