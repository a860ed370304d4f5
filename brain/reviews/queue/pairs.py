"""Possible contradictions: a context and a later one on the same subject."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import capfirst

from brain.models import Settlement
from brain.reviews import replacements
from brain.reviews.queue.entries import Choice, Entry, Excerpt, Kind, among
from contexts import revisions
from contexts.graph import contradictions, links
from contexts.models import Context, LaterNote, Verdict
from wakeiq.accounts.access import Caller
from wakeiq.language import disagreement
from wakeiq.language.claims import Claim
from wakeiq.models import Project

_ONE_IS_RIGHT = (Verdict.REPLACES, Verdict.EARLIER_HOLDS)
_BOTH_HOLD = Choice(name="both_hold", label="Both hold", outcome="Both hold, and agents get them together.")
_UNRELATED = Choice(name="unrelated", label="Unrelated", outcome="Unrelated: agents no longer get them together.")


class Pairs(Kind):
    name, plural = "pair", "Contradictions"

    def waiting(self, caller: Caller, project: Project | None = None) -> QuerySet[LaterNote]:
        return unsettled(caller, project).exclude(conflict="")

    def entries(self, caller: Caller, keys: Collection[int]) -> dict[int, Entry]:
        """Any pair can be settled, also one that looks like no contradiction."""
        pairs = list(unsettled(caller).filter(id__in=keys).select_related("earlier__project", "later"))
        private = next((end for pair in pairs for end in (pair.earlier, pair.later) if end.private), None)
        has_colleagues = private is not None and links.is_hidden_from_colleagues(private)
        return {pair.id: _entry(pair, has_colleagues) for pair in pairs}

    def settle(self, caller: Caller, key: int, choice: str, text: str) -> Settlement:
        pair = LaterNote.objects.select_related("earlier__project", "later__project").get(id=key)
        undo = replacements.replace(caller, *_wrong_and_right(pair, choice)) if choice in _ONE_IS_RIGHT else {}
        _give_verdict(pair, verdict=choice, settled_by=caller.name, settled_at=timezone.now())
        return Settlement(project_id=pair.earlier.project_id, context=pair.earlier, other=pair.later, undo=undo)

    def undo(self, caller: Caller, key: int, settlement: Settlement) -> None:
        pair = LaterNote.objects.get(id=key)
        if settlement.choice in _ONE_IS_RIGHT:
            replacements.take_back(_wrong_and_right(pair, settlement.choice)[0], settlement.undo)
        reopen(pair)


def unsettled(caller: Caller, project: Project | None = None) -> QuerySet[LaterNote]:
    current = Context.objects.within(caller).current()
    return LaterNote.objects.filter(among(current, "earlier", project), among(current, "later"), verdict="")


def reopen(pair: LaterNote) -> None:
    """It is a person's to settle from now on."""
    _give_verdict(pair, verdict="", settled_by="", settled_at=None, seen_by_llm=True)


def excerpts(pair: LaterNote) -> list[Excerpt]:
    """The earlier and the later, each at the sentence in which they differ."""
    ends = {"Earlier": pair.earlier, "Later": pair.later}
    claims = _claims_at_odds(pair) if pair.conflict else None
    if not claims:
        return [Excerpt.of(context, role) for role, context in ends.items()]
    shown = []
    for (role, context), own, other in zip(ends.items(), claims, claims[::-1], strict=True):
        excerpt = Excerpt.of(context, role, own.start)
        excerpt.differs = [word.written for word in own.words if word not in other.words]
        shown.append(excerpt)
    return shown


def _claims_at_odds(pair: LaterNote) -> tuple[Claim, Claim] | None:
    found = contradictions.between(pair.earlier, pair.later)
    return found.claims if found else disagreement.nearest_claims(pair.earlier.content, pair.later.content)


def _give_verdict(pair: LaterNote, **fields: object) -> None:
    LaterNote.objects.filter(id=pair.id).update(**fields)
    revisions.revise([pair.earlier_id])


def _wrong_and_right(pair: LaterNote, verdict: str) -> tuple[Context, Context]:
    return (pair.earlier, pair.later) if verdict == Verdict.REPLACES else (pair.later, pair.earlier)


def _one_is_right(pair: LaterNote, verdict: Verdict, has_colleagues: bool) -> Choice:
    wrong, right = _wrong_and_right(pair, verdict)
    if verdict == Verdict.REPLACES:
        label, this, other = "Later replaces earlier", "later", "earlier"
    else:
        label, this, other = "The earlier is right", "earlier", "later"
    becomes = ""
    if right.private and has_colleagues and not wrong.private:
        label, becomes = f"Share the {this}, and replace the {other}", " is now a note that colleagues can read, and"
    elif replacements.takes_a_note(wrong, right):
        becomes = " is now a note, and"
    return Choice(name=verdict.value, label=label, outcome=f"The {this} one{becomes} replaces the {other}.")


def _entry(pair: LaterNote, has_colleagues: bool) -> Entry:
    earlier = pair.earlier
    replaces, earlier_holds = (_one_is_right(pair, verdict, has_colleagues) for verdict in _ONE_IS_RIGHT)
    return Entry(
        id=f"pair-{pair.id}",
        kind="pair",
        label="Possible contradiction" if pair.conflict else "On the same subject",
        project=earlier.project.name,
        title=earlier.summary,
        reason=f"{capfirst(pair.conflict)}." if pair.conflict else "",
        context_id=earlier.uid,
        excerpts=excerpts(pair),
        choices=[replaces, _BOTH_HOLD, _UNRELATED, earlier_holds],
    )
