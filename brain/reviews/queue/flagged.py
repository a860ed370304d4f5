"""Flags. One item is a cause with all that follows from it."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Count, F, Max, Min, QuerySet, Window
from django.db.models.functions import DenseRank
from django.utils import timezone
from django.utils.text import capfirst

from brain.reviews import flags
from brain.reviews.models import Flag, FlagKind, Settlement
from brain.reviews.queue import alerts
from brain.reviews.queue.entries import Choice, Entry, Excerpt, Kind, among
from brain.sessions import kept_notes
from contexts import edits, saves
from contexts.models import STATED, Context
from contexts.schemas import ContextChanges, NewContext
from wakeiq.accounts.access import Caller
from wakeiq.errors import Conflict
from wakeiq.models import Project

_FOLLOWERS_SHOWN = 5
_STANDS = Choice(name="stands", label="It still stands", outcome="It still stands.")
_ALL_STAND = Choice(name="stands", label="They all still stand", outcome="They all still stand.")
_FOLLOWERS_STAND = Choice(name="stands", label="What followed still stands", outcome="What followed still stands.")
_TRASH = Choice(name="trash", label="Trash it", outcome="Moved to the trash.")
_REPLACE = Choice(
    name="replace",
    label="Write what holds now",
    outcome="Replaced by a new note, and kept as history.",
    needs_text=True,
)


class Flags(Kind):
    name, plural = "flag", "In doubt"
    key, newest_first = "origin_id", False  # a cause is older than what follows from it

    def waiting(self, caller: Caller, project: Project | None = None) -> QuerySet[Flag]:
        """Reach is that of the flagged context: it needs review even where its cause is out of sight."""
        return Flag.objects.filter(among(Context.objects.within(caller).current(), "context", project), reviewed=False)

    def entries(self, caller: Caller, keys: Collection[int]) -> dict[int, Entry]:
        waiting = self.waiting(caller).filter(origin_id__in=keys)
        groups = waiting.values("origin_id").annotate(
            contexts=Count("context", distinct=True), last=Max("context"), since=Min("episode"), until=Max("episode")
        )
        first_few = waiting.annotate(place=Window(DenseRank(), "origin", "context")).filter(place__lte=_FOLLOWERS_SHOWN)
        by_origin = defaultdict(list)
        for flag in [*waiting.filter(context=F("origin")), *first_few.exclude(context=F("origin"))]:
            by_origin[flag.origin_id].append(flag)
        named = {*keys, *(flag.context_id for shown in by_origin.values() for flag in shown)}
        contexts = Context.objects.within(caller).select_related("project").defer("terms", "metadata").in_bulk(named)
        return {
            group["origin_id"]: _entry(group, shown, contexts)
            for group in groups
            if (shown := [flag for flag in by_origin[group["origin_id"]] if flag.context_id in contexts])
        }

    def settle(self, caller: Caller, key: int, choice: str, text: str) -> Settlement:
        waiting = self.waiting(caller).filter(origin_id=key)
        origin = Context.objects.within(caller).filter(id=key).first()
        subject = origin or waiting.earliest("context_id").context
        entity_ids = set(waiting.exclude(premise__entity=None).values_list("premise__entity", flat=True))
        undo: dict[str, Any] = {}
        if choice == "stands":
            undo["reviewed_at"] = _mark_reviewed(waiting)
        elif choice == "trash":
            edits.apply(caller, ContextChanges(snapshot_id=subject.uid, forget=True))
        else:
            draft = saves.draft(caller, NewContext(content=text, supersedes=[subject.uid]))
            if subject.private:
                draft.context.member_id, draft.context.private = subject.member_id, True
            undo["note"] = kept_notes.store(caller, subject.project, draft).id
        undo["alerts"] = alerts.settle_with_flags(entity_ids)
        return Settlement(project_id=subject.project_id, context=subject, undo=undo)

    def undo(self, caller: Caller, key: int, settlement: Settlement) -> None:
        assert settlement.context
        alerts.reopen(settlement.undo["alerts"])
        if settlement.choice == "stands":
            reviewed = Flag.objects.filter(origin_id=key, reviewed_at=settlement.undo["reviewed_at"], cleared_at=None)
            context_ids = set(reviewed.values_list("context_id", flat=True))
            reviewed.update(reviewed=False, reviewed_at=None)
            flags.refresh(context_ids)
        elif settlement.choice == "trash":
            edits.apply(caller, ContextChanges(snapshot_id=settlement.context.uid, forget=False))
        else:
            _trash_replacement(caller, settlement.undo["note"])


def _trash_replacement(caller: Caller, note_id: int) -> None:
    """Someone typed it, so it is not erased."""
    if not (note := Context.objects.filter(id=note_id).first()):
        return
    if note.backlinks.filter(kind__in=STATED).exists():
        raise Conflict(f"The note that this made, `{note.uid}`, has been built on since, so nothing was undone.")
    edits.apply(caller, ContextChanges(snapshot_id=note.uid, forget=True))


def _mark_reviewed(waiting: QuerySet[Flag]) -> str:
    """The cause first: if it stands, the flags that it handed down go by themselves. Returns the review's time."""
    now = timezone.now()
    for chosen in (waiting.filter(context=F("origin")), waiting):
        context_ids = set(chosen.values_list("context_id", flat=True))
        chosen.update(reviewed=True, reviewed_at=now)
        flags.refresh(context_ids)
    return now.isoformat()


def _entry(group: Mapping[str, Any], shown: list[Flag], contexts: dict[int, Context]) -> Entry:
    origin_id, count = group["origin_id"], group["contexts"]
    own = [flag for flag in shown if flag.context_id == origin_id]
    follower_ids = sorted({flag.context_id for flag in shown} - {origin_id})
    subject = contexts.get(origin_id) or contexts[follower_ids[0]]
    reasons = own or [flag for flag in shown if flag.context_id == follower_ids[0]]
    reason = " ".join(dict.fromkeys(flag.reason for flag in reasons))
    if own:
        choices = [_STANDS if count == 1 else _ALL_STAND, _REPLACE, _TRASH]
    elif subject.id == origin_id:
        choices, reason = [_FOLLOWERS_STAND], _said_of_the_cause(reason, subject)
    else:
        choices = [_STANDS if count == 1 else _ALL_STAND]
    followers = [contexts[one] for one in follower_ids if one != subject.id]
    # A click on a page that has gone stale must not settle news that nobody has seen.
    state = hashlib.blake2b(repr(sorted(group.items())).encode(), digest_size=3).hexdigest()
    return Entry(
        id=f"flag-{origin_id}-{state}",
        kind="flag",
        label=capfirst(FlagKind(reasons[0].kind).label),
        project=contexts[reasons[0].context_id].project.name,
        title=subject.summary,
        reason=reason,
        context_id=subject.uid,
        excerpts=[Excerpt(role="Follows from it", text=one.summary, context_id=one.uid) for one in followers],
        more_excerpts=count - len({flag.context_id for flag in shown}),
        choices=choices,
    )


def _said_of_the_cause(reason: str, cause: Context) -> str:
    """Under the cause's own title, "It follows from X, which was replaced" reads "It was replaced"."""
    _, found, what = reason.partition(f"({cause.uid}), which ")
    return f"It {what}" if found else "It no longer holds."
