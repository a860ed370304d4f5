"""Rules and notes that a conversation seems to call for."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from brain.lessons.rules.regrouping import PROPOSED
from brain.models import Proposal, Settlement
from brain.reviews.queue import proposed_rules
from brain.reviews.queue.entries import Choice, Entry, Excerpt, Kind, among
from brain.sessions import kept_notes
from contexts import revisions
from contexts.models import Context
from wakeiq.accounts.access import Caller
from wakeiq.models import Project

_TURNS_SHOWN = 4
_LABELS = {"decision": "Proposed decision", "lesson": "Proposed lesson"}
_KEEP = Choice(name="keep", label="Keep it", outcome="Kept as a note.")
_DISMISS = Choice(name="dismiss", label="Dismiss", outcome="Dismissed.")


class Proposals(Kind):
    name, plural = "proposal", "Proposals"

    def waiting(self, caller: Caller, project: Project | None = None) -> QuerySet[Proposal]:
        """A rule is its own member's. A `standing` proposal, of an earlier release, comes back as a rule."""
        turns = Context.objects.within(caller).current()
        own_turns = turns.filter(member=caller.member_id, pinned=False)
        may_keep = ~Q(kind__in=(PROPOSED, "standing")) | Q(among(own_turns, "turn"), kind=PROPOSED)
        return Proposal.objects.filter(among(turns, "turn", project), may_keep, verdict="")

    def entries(self, caller: Caller, keys: Collection[int]) -> dict[int, Entry]:
        proposals = list(self.waiting(caller).filter(id__in=keys).select_related("turn__project"))
        cited = {turn_id for proposal in proposals for turn_id in proposal.other_turns}
        turns = Context.objects.within(caller).kept().in_bulk(cited)
        rules = proposed_rules.entries(caller, [one for one in proposals if one.kind == PROPOSED])
        return rules | {one.id: _entry(one, turns) for one in proposals if one.kind != PROPOSED}

    def settle(self, caller: Caller, key: int, choice: str, text: str) -> Settlement:
        proposal = Proposal.objects.select_related("turn__project").get(id=key)
        if proposal.kind == PROPOSED:
            return proposed_rules.settle(caller, proposal, choice, text)
        proposal.verdict = "kept" if choice == "keep" else "dismissed"
        if choice == "keep":
            proposal.kept_as = kept_notes.from_proposal(caller, proposal).uid
        proposal.save(update_fields=["verdict", "kept_as"])
        return Settlement(project_id=proposal.turn.project_id, context=proposal.turn)

    def undo(self, caller: Caller, key: int, settlement: Settlement) -> None:
        proposal = Proposal.objects.filter(id=key)
        if rule := proposal.filter(kind=PROPOSED).first():
            proposed_rules.undo(caller, rule, settlement)
            return
        if settlement.undo.get("pinned") and settlement.context_id:  # as earlier releases kept a rule
            revisions.change([settlement.context_id], pinned=False)
        kept_notes.take_back(settlement.project.contexts.filter(uid__in=proposal.values("kept_as")))
        proposal.update(verdict="", kept_as="")

    def titles(self, settled: dict[int, Settlement]) -> dict[int, str]:
        return dict(Proposal.objects.filter(id__in=settled).values_list("id", "text"))


def _entry(proposal: Proposal, turns: dict[int, Context]) -> Entry:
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
        reason=reason,
        excerpts=[Excerpt.of(turn, "Said") for turn in cited[:_TURNS_SHOWN]],
        more_excerpts=len(cited[_TURNS_SHOWN:]),
        choices=[_KEEP, _DISMISS],
    )
