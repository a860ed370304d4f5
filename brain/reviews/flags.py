"""Work out which contexts need review, and why. All of this runs inside the writer's transaction.

An origin is a context with a broken premise, or a superseded decision. It flags its stated descendants.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Q

from brain.models import Flag, Premise
from contexts import revisions
from contexts.graph import links
from contexts.models import CAUSAL, STATED, ActionType, Context, LinkKind
from wakeiq.storage import db, hot_rows

_REASONS_SHOWN = 2
_ELSEWHERE = "It follows from a context in another project that no longer holds."


def resync(origin_ids: Iterable[int]) -> None:
    touched: set[int] = set()
    for batch in db.batches(origin_ids):
        # Only a context that flags something, or could, is worth a look.
        could = Q(premises__status="broken") | Q(action_type=ActionType.DECISION, superseded_at__isnull=False)
        origins = Context.objects.filter(could | Q(flags_raised__isnull=False) | ~Q(review_reason=""), id__in=batch)
        for origin in Context.objects.filter(id__in=set(origins.values_list("id", flat=True))).select_related(
            "project__workspace"
        ):
            touched |= _resync(origin)
    _reword(touched)


def after_saving(cited_ids: Collection[int], replaced_ids: Collection[int]) -> None:
    """A new context inherits what flags its causes, and may itself replace a decision."""
    above = Flag.objects.filter(context_id__in=[*cited_ids, *replaced_ids]).values_list("origin_id", flat=True)
    earlier = (target for _, target in links.reachable(replaced_ids, [LinkKind.SUPERSEDES]))
    resync({*cited_ids, *replaced_ids, *above, *earlier})


def on_graph_changed(context_ids: Collection[int], **signal: Any) -> None:
    """After links, or what is current, changed around these contexts."""
    for batch in db.batches(context_ids):
        flagging = Flag.objects.filter(context_id__in=batch).values_list("origin_id", flat=True)
        resync({*batch, *flagging, *(target for _, target in links.reachable(batch, STATED))})


def mark_reviewed(context: Context, reviewed: bool) -> None:
    """If a decision stands although its premise broke, so does what followed from it."""
    flags = Flag.objects.filter(Q(context=context) | Q(origin=context, premise__isnull=False))
    touched = set(flags.values_list("context_id", flat=True))
    flags.update(reviewed=reviewed)
    _reword(touched)


def _resync(origin: Context) -> set[int]:
    stored = {(flag.context_id, flag.premise_id, flag.episode): flag for flag in origin.flags_raised.all()}
    accepted = {key[1:] for key, flag in stored.items() if flag.reviewed and flag.context_id == origin.id}
    wanted = {(flag.context_id, flag.premise_id, flag.episode): flag for flag in _wanted(origin)}
    added = [flag for key, flag in wanted.items() if key not in stored]
    for flag in added:
        flag.reviewed = (flag.premise_id, flag.episode) in accepted
    dropped = [flag for key, flag in stored.items() if key not in wanted]
    for batch in db.batches(dropped):
        Flag.objects.filter(id__in=[flag.id for flag in batch]).delete()
    hot_rows.insert(added)
    return {origin.id, *(flag.context_id for flag in (*added, *dropped))}


def _wanted(origin: Context) -> Iterator[Flag]:
    if origin.trashed_at or origin.project.deleted:
        return
    zone, descendants = ZoneInfo(origin.project.workspace.time_zone), _descendants([origin.id])
    causes: list[tuple[Premise | None, str]] = []
    if not origin.superseded_at:
        for broken in origin.premises.filter(status="broken"):
            when = f"{broken.seen_at.astimezone(zone):%Y-%m-%d %H:%M %Z}" if broken.seen_at else ""
            causes.append(
                (broken, f"assumes “{broken.stated}”, but {broken.entity_key} became {broken.seen} on {when}.")
            )
            yield Flag(
                context=origin, origin=origin, premise=broken, episode=broken.episode, reason=f"It {causes[-1][1]}"
            )
    elif origin.action_type == ActionType.DECISION:
        replacing = {newer for newer, _ in links.reachable([origin.id], [LinkKind.SUPERSEDES], descendants=True)}
        descendants -= replacing | _descendants(replacing)
        causes.append((None, f"was replaced on {origin.superseded_at.astimezone(zone):%Y-%m-%d}."))
    query = f"SELECT id, project_id FROM contexts_context WHERE id IN {db.numbers(descendants if causes else ())}"
    for context_id, project_id in db.rows(query):
        for premise, what in causes:
            # A token for the other project may not learn anything of this one.
            reason = f"It follows from {origin.uid}, which {what}" if project_id == origin.project_id else _ELSEWHERE
            yield Flag(
                context_id=context_id,
                origin=origin,
                premise=premise,
                episode=premise.episode if premise else "",
                reason=reason,
            )


def _descendants(context_ids: Iterable[int]) -> set[int]:
    return {child for child, _ in links.reachable(context_ids, CAUSAL, descendants=True)}


def _reword(context_ids: Iterable[int]) -> None:
    """Copy the reasons onto the contexts, where every list reads them for free."""
    for batch in db.batches(context_ids):
        reasons = defaultdict(list)
        for flag in Flag.objects.filter(context_id__in=batch, reviewed=False).order_by("id"):
            reasons[flag.context_id].append(flag.reason)
        by_wording = defaultdict(list)
        for context_id, stored in Context.objects.filter(id__in=batch).values_list("id", "review_reason"):
            if (wording := " ".join(list(dict.fromkeys(reasons[context_id]))[:_REASONS_SHOWN])) != stored:
                by_wording[wording].append(context_id)
        for wording, changed in by_wording.items():
            revisions.change(changed, review_reason=wording)
