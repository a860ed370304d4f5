"""Flags. One item is a cause with all that follows from it."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Count, F, Max, Min, Q, QuerySet, Window
from django.db.models.functions import DenseRank
from django.utils import timezone
from django.utils.text import capfirst

from brain.reviews import flags
from brain.reviews.models import Flag, FlagKind, Settlement
from brain.reviews.queue import alerts
from brain.reviews.queue.entries import Choice, Entry, Excerpt, Kind, among
from brain.reviews.spread import wording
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
_STANDS_WITH_FOLLOWERS = Choice(
    name="stands", label="It still stands", outcome="It still stands, and so does what followed."
)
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

    def about(self, key: int) -> Q:
        """The flags that an item stands for."""
        return Q(origin_id=key)

    def settle(self, caller: Caller, key: int, choice: str, text: str) -> Settlement:
        waiting = self.waiting(caller).filter(self.about(key))
        subject = Context.objects.within(caller).filter(id=key).first() or waiting.earliest("context_id").context
        entity_ids = set(waiting.exclude(premise__entity=None).values_list("premise__entity", flat=True))
        # Earlier reviews lapse when their cause is settled, and must come back with it.
        earlier = Flag.objects.filter(self.about(key), reviewed=True, cleared_at=None)
        undo: dict[str, Any] = {"earlier": list(earlier.values_list("id", "episode"))}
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
        changed = {settlement.context.id}
        if settlement.choice == "stands":
            # Also those that have lapsed, so that undoing their cause's settlement does not bring them back.
            reviewed = Flag.objects.filter(self.about(key), reviewed_at=settlement.undo["reviewed_at"])
            changed |= set(reviewed.values_list("context_id", flat=True))
            reviewed.exclude(cleared_at=None).delete()
            reviewed.update(reviewed=False, reviewed_at=None)
        elif settlement.choice == "trash":
            edits.apply(caller, ContextChanges(snapshot_id=settlement.context.uid, forget=False))
        else:
            _trash_replacement(caller, settlement.undo["note"])
        # Where a context has the same flag twice, the reviewed one is kept.
        for flag_id, episode in settlement.undo.get("earlier", ()):
            Flag.objects.filter(id=flag_id).update(cleared_at=None, episode=episode)
        flags.refresh(changed)


class Followers(Flags):
    """What one context has inherited, from whichever causes."""

    name = "follower"

    def about(self, key: int) -> Q:
        return Q(context_id=key) & ~Q(origin_id=key)

    def entries(self, caller: Caller, keys: Collection[int]) -> dict[int, Entry]:
        found = {}
        for key in keys:
            inherited = self.waiting(caller).filter(self.about(key)).select_related("context__project")
            if shown := list(inherited.order_by("origin_id", "episode")):
                found[key] = _followers_entry(shown)
        return found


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
        choices = [_STANDS if count == 1 else _STANDS_WITH_FOLLOWERS, _REPLACE, _TRASH]
    elif subject.id == origin_id:
        choices, reason = [_FOLLOWERS_STAND], _said_of_the_cause(reason, subject)
    else:
        choices = [_STANDS if count == 1 else _ALL_STAND]
    followers = [contexts[one] for one in follower_ids if one != subject.id]
    return Entry(
        id=_id_with_news("flag", origin_id, sorted(group.items())),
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


def _followers_entry(inherited: list[Flag]) -> Entry:
    context = inherited[0].context
    return Entry(
        id=_id_with_news("follower", context.id, [(flag.origin_id, flag.episode) for flag in inherited]),
        kind="flag",
        label=capfirst(FlagKind(inherited[0].kind).label),
        project=context.project.name,
        title=context.summary,
        reason=wording(flag.reason for flag in inherited),
        context_id=context.uid,
        choices=[_STANDS],
    )


def _id_with_news(name: str, key: int, news: object) -> str:
    """Each piece of news is an item of its own, so that an id from an old list settles nothing that nobody has seen."""
    return f"{name}-{key}-{hashlib.blake2b(repr(news).encode(), digest_size=3).hexdigest()}"


def _said_of_the_cause(reason: str, cause: Context) -> str:
    """Under the cause's own title, "It follows from X, which was replaced" reads "It was replaced"."""
    _, found, what = reason.partition(f"({cause.uid}), which ")
    return f"It {what}" if found else "It no longer holds."
