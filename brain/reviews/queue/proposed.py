"""Notes that a conversation seems to call for."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from brain.models import Proposal, Settlement
from brain.reviews.queue.entries import Choice, Entry, Excerpt, Kind, among
from brain.sessions import kept_notes
from contexts import revisions
from contexts.models import Context
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

_TURNS_SHOWN = 4
_LABELS = {"standing": "Proposed standing note", "decision": "Proposed decision", "lesson": "Proposed lesson"}
_PIN = Choice(name="keep", label="Keep it as a standing note", outcome="Pinned, so briefings start with it.")
_KEEP = Choice(name="keep", label="Keep it", outcome="Kept as a note.")
_DISMISS = Choice(name="dismiss", label="Dismiss", outcome="Dismissed.")


class Proposals(Kind):
    name, plural = "proposal", "Proposed notes"

    def waiting(self, caller: Caller, project: Project | None = None) -> QuerySet[Proposal]:
        """Keeping a standing note pins its turn, which is for that turn's own member to do."""
        turns = Context.objects.within(caller).current()
        own_turns = turns.filter(Q(member=None) | Q(member=caller.member_id))
        may_keep = ~Q(kind="standing") | Q(among(own_turns, "turn"))
        return Proposal.objects.filter(among(turns, "turn", project), may_keep, verdict="")

    def entries(self, caller: Caller, keys: Collection[int]) -> dict[int, Entry]:
        proposals = list(self.waiting(caller).filter(id__in=keys).select_related("turn__project"))
        cited = {turn_id for proposal in proposals for turn_id in proposal.other_turns}
        turns = Context.objects.within(caller).kept().in_bulk(cited)
        return {proposal.id: _entry(proposal, turns) for proposal in proposals}

    def settle(self, caller: Caller, key: int, choice: str, text: str) -> Settlement:
        proposal = Proposal.objects.select_related("turn__project").get(id=key)
        turn, pins = proposal.turn, False
        proposal.verdict = "kept" if choice == "keep" else "dismissed"
        if choice == "keep" and proposal.kind == "standing":
            pins = not turn.pinned
            revisions.change([turn.id], pinned=True, pruned_at=None)
        elif choice == "keep":
            proposal.kept_as = kept_notes.from_proposal(caller, proposal).uid
        proposal.save(update_fields=["verdict", "kept_as"])
        return Settlement(project_id=turn.project_id, context=turn, undo={"pinned": pins})

    def undo(self, caller: Caller, key: int, settlement: Settlement) -> None:
        if settlement.undo["pinned"] and settlement.context_id:
            revisions.change([settlement.context_id], pinned=False)
        proposal = Proposal.objects.filter(id=key)
        kept_notes.take_back(settlement.project.contexts.filter(uid__in=proposal.values("kept_as")))
        proposal.update(verdict="", kept_as="")

    def titles(self, settled: dict[int, Settlement]) -> dict[int, str]:
        return dict(Proposal.objects.filter(id__in=settled).values_list("id", "text"))


def _entry(proposal: Proposal, turns: dict[int, Context]) -> Entry:
    is_standing = proposal.kind == "standing"
    cited = sorted(
        [proposal.turn, *(turns[one] for one in proposal.other_turns if one in turns)], key=lambda one: one.id
    )
    reason = f"Why: {proposal.rationale}" if proposal.rationale else ""
    return Entry(
        id=f"proposal-{proposal.id}",
        kind="proposal",
        label=_LABELS.get(proposal.kind, "Proposed note"),
        project=proposal.turn.project.name,
        title=proposal.text,
        reason="It sounds like a rule that is meant to last." if is_standing else reason,
        excerpts=[Excerpt.of(turn, "Said") for turn in cited[:_TURNS_SHOWN]],
        more_excerpts=len(cited[_TURNS_SHOWN:]),
        choices=[_PIN if is_standing else _KEEP, _DISMISS],
    )
