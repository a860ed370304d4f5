"""Proposals that are rules. They are settled as on the Playbooks page, and are their own member's alone."""

from brain.lessons import ids, settling
from brain.lessons.rules import finding, regrouping
from brain.lessons.rules.finding import Found, State
from brain.lessons.rules.operations import quoted, quoted_turns
from brain.models import Proposal, Settlement
from brain.reviews.queue.entries import Choice, Entry, Excerpt
from contexts.models import Context
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import counted
from wakeiq.errors import Forbidden, Refused

_TURNS_SHOWN = 3
_DISMISS = Choice(name="dismiss", label="Dismiss", outcome="Dismissed. Your agents are not told.")


def entries(caller: Caller, proposals: list[Proposal]) -> dict[int, Entry]:
    if not proposals:
        return {}
    rules = {
        (saying.turn_id, saying.text): rule
        for project in {one.turn.project for one in proposals}
        for rule in finding.find(caller, project)
        for saying in rule.sayings
    }
    kept = f"Kept in the playbook{', which your colleagues read too' if settling.has_colleagues(caller) else ''}."
    choices = [
        Choice(name="keep", label="Keep it", outcome=kept),
        Choice(name="reword", label="Keep it in other words", outcome=kept, needs_text=True),
        _DISMISS,
    ]
    found = {one: rules[one.turn_id, one.text] for one in proposals if (one.turn_id, one.text) in rules}
    turns = quoted_turns(caller, list(found.values()))
    return {one.id: _entry(one, rule, turns, choices) for one, rule in found.items()}


def _entry(proposal: Proposal, rule: Found, turns: dict[int, Context], choices: list[Choice]) -> Entry:
    cited = [(turns[one.turn_id], one.text) for one in quoted(rule)[:_TURNS_SHOWN] if one.turn_id in turns]
    return Entry(
        id=f"proposal-{proposal.id}",
        kind="proposal",
        label="Proposed rule",
        project=proposal.turn.project.name,
        title=rule.wording,
        reason=f"You said this in {counted(rule.sessions, 'session')}. {_what_happens(rule)}",
        excerpts=[Excerpt.of(turn, "Said", turn.content.find(sentence)) for turn, sentence in cited],
        choices=choices,
    )


def _what_happens(rule: Found) -> str:
    if rule.is_told:
        return "Your agents are told already."
    if rule.state == State.PERMITS:
        return "It may permit something, so agents are told only once you keep it."
    return "Agents are told once you keep it."


def settle(caller: Caller, proposal: Proposal, choice: str, text: str) -> Settlement:
    project, wording = proposal.turn.project, text.strip() if choice == "reword" else ""
    if len(wording) > settling.WORDING_CHARS:
        too_long = f"A rule has at most {settling.WORDING_CHARS} characters."
        raise Refused(too_long, fields={"text": too_long})
    rule = finding.named(caller, project, ids.of_rule(proposal.text))
    settling.settle(caller, project, rule, "dismiss" if choice == "dismiss" else "keep", wording)
    Proposal.objects.filter(id=proposal.id).update(verdict=rule.verdict)
    regrouping.propose(project, caller.member_id)
    return Settlement(project=project, context=proposal.turn, undo={"was_reworded": bool(wording)})


def undo(caller: Caller, proposal: Proposal, settlement: Settlement) -> None:
    if proposal.turn.member_id != caller.member_id:
        raise Forbidden("Nothing was undone: this rule is another member's.")
    project = settlement.project
    rule = finding.named(caller, project, ids.of_rule(proposal.text))
    settling.settle(caller, project, rule, "undo")
    if settlement.undo["was_reworded"] and rule.wording != rule.text:
        settling.settle(caller, project, rule, "undo")
    Proposal.objects.filter(id=proposal.id).update(verdict="")
    regrouping.propose(project, caller.member_id)
