"""Try each way in which an agent is told something. Nothing here is delivered, so nothing counts as use."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from brain.hooks import operations as hooks
from brain.recall import modes, reasons, unasked
from brain.recall.brief import Brief
from brain.recall.operations.briefing import prime_context
from brain.recall.operations.search import Found, load_context, search_context
from brain.recall.unasked import Listener
from contexts import cards
from contexts.cards import Card
from wakeiq.accounts.access import Caller
from wakeiq.api.replies import Block, Layout
from wakeiq.models import Project
from wakeiq_client.shared import without_private

_ORDERS = {
    "historian": "The newest come first.",
    "minimalist": "The newest come first.",
    "prophet": "What is most likely to be needed next comes first.",
    "archaeologist": "What has gone unread for longest comes first.",
    "auditor": "They are grouped by who recorded them.",
}
_BY_SCORE = "The best match comes first."
_NO_ROOM = "there was no room for it"


@dataclass(frozen=True)
class Entry:
    card: Card
    reasons: Sequence[str]
    # In tenths, by reason. The score that is shown is their sum.
    shares: dict[str, int] = field(default_factory=dict)
    why_not: str = ""  # why the agent does not get it

    @property
    def score(self) -> float:
        return sum(self.shares.values()) / 10

    @property
    def sum_of_shares(self) -> list[tuple[str, float]]:
        return [(reason, tenths / 10) for reason, tenths in self.shares.items()]


@dataclass(frozen=True)
class Trial:
    text: str
    entries: list[Entry]
    order: str = ""
    why_silent: str = ""

    @property
    def given(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.why_not]

    @property
    def passed_over(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.why_not]


def prompt(caller: Caller, project: Project, text: str, client: str) -> Trial:
    message = unasked.on_prompt(Listener(caller, client=client), project, without_private(text))
    found, chosen, entries = message.matches, {card.id for card in message.cards}, []
    for card in found.cards:
        if card.id in message.reply.ids:
            why_not = ""
        elif card.id in chosen:
            why_not = _NO_ROOM
        elif found.clarity(card) < 0:
            why_not = "it is no clear match"
        else:
            why_not = "it adds little: it is weaker than the best, repeats the prompt, or the agent has it already"
        entries.append(_matched(card, found.hits[card.pk].parts, why_not))
    for card in message.cards if not found.cards else ():
        why = "from the time asked about" if not card.is_turn else "left something open"
        entries.append(Entry(card, [why], why_not=_unless_in(message.reply, card)))
    return Trial(
        message.reply.text, _with_later(entries, message.reply), _BY_SCORE if found.cards else "", message.why_silent
    )


def at_file(caller: Caller, project: Project, path: str) -> Trial:
    message = unasked.on_files(Listener(caller), project, [path])
    entries = [Entry(card, card.reasons or (), why_not=_unless_in(message.reply, card)) for card in message.cards]
    why_silent = "" if message.reply.text else "No saved note is about this file, and no session gave a reason for it."
    return Trial(message.reply.text, _with_later(entries, message.reply), why_silent=why_silent)


def session_start(caller: Caller, project: Project, branch: str, files: list[str], client: str) -> Trial:
    brief = prime_context(
        caller, project=project.name, limit=hooks.BRIEFING_NOTES, branch=branch, files=files, client=client
    )
    reply = prime_context.describe(brief, hooks.layout_at_start(caller, brief))
    return _briefed(brief, reply, "matches the branch's name")


def task(caller: Caller, project: Project, text: str) -> Trial:
    brief = prime_context(caller, project=project.name, task=text)
    return _briefed(brief, prime_context.describe(brief, Layout(caller.zone)), "matches the task")


def search(caller: Caller, project: Project, query: str, mode: str) -> Trial:
    found = search_context(caller, project=project.name, query=query, personality_mode=mode or None)
    reply = search_context.describe(found, Layout(caller.zone))
    if mode == "prophet":
        return _listed(found, reply)
    entries = []
    for card in found.contexts:
        is_weak = found.strong is not None and all(card.id != strong.id for strong in found.strong)
        why_not = "it is far weaker than the best" if is_weak and card.id not in reply.ids else _unless_in(reply, card)
        if parts := found.parts.get(card.id):
            entries.append(_matched(card, parts, why_not))
        else:
            reason = "named by its id" if card.id in found.parts else "from the time asked about"
            entries.append(Entry(card, [reason], why_not=why_not))
    order = _BY_SCORE if found.parts else ""
    return Trial(
        reply.text, _with_later(entries, reply), _ORDERS[mode] if mode in (*modes.SUGGESTING, "auditor") else order
    )


def listing(caller: Caller, project: Project, mode: str) -> Trial:
    found = load_context(caller, project=project.name, personality_mode=mode or "historian")
    return _listed(found, load_context.describe(found, Layout(caller.zone)))


def _listed(found: Found, reply: Block) -> Trial:
    mode, entries = found.personality_mode, []
    for card in found.contexts:
        why = [reason.replace("_", " ") for reason in card.reasons or ()]
        entries.append(Entry(card, why, why_not=_unless_in(reply, card)))
    return Trial(reply.text, entries, _ORDERS[mode])


def _briefed(brief: Brief, reply: Block, if_matching: str) -> Trial:
    """A line of the briefing has its reason beside it, or else in the title of its section."""
    entries = {card.id: Entry(card, ["standing note"], why_not=_unless_in(reply, card)) for card in brief.pinned}
    if left := brief.left_off:
        for card in cards.by_ids(said.pk for said in (*left.asked, left.ended)):
            entries.setdefault(card.id, Entry(card, ["where the work was left"], why_not=_unless_in(reply, card)))
    for card in cards.by_ids(dict.fromkeys(item.pk for item in brief.open_items)):
        entries.setdefault(card.id, Entry(card, ["left something open"], why_not=_unless_in(reply, card)))
    for card in brief.relevant:
        if card.needs_review:
            why = ["needs review"]
        else:
            why = card.reasons or [if_matching if card.score is not None else "saved lately"]
        entries.setdefault(card.id, Entry(card, why, why_not=_unless_in(reply, card)))
    in_order = sorted(entries.values(), key=lambda entry: reply.ids.get(entry.card.id, -1))
    return Trial(reply.text, _with_later(in_order, reply))


def _with_later(entries: list[Entry], reply: Block) -> list[Entry]:
    """What the reply gives only because it came after another follows that one."""
    listed, known = [], {entry.card.id for entry in entries}
    for entry in entries:
        listed.append(entry)
        for card in (*(entry.card.later or ()), *(entry.card.last_word or ())):
            if card.id in reply.ids and card.id not in known:
                known.add(card.id)
                listed.append(Entry(card, ["later, and may change the one above"]))
    return listed


def _unless_in(reply: Block, card: Card) -> str:
    return "" if card.id in reply.ids else _NO_ROOM


def _matched(card: Card, parts: dict[str, float], why_not: str) -> Entry:
    return Entry(card, reasons.of_match(card, parts), _in_tenths(reasons.shares_of_match(card, parts)), why_not)


def _in_tenths(shares: dict[str, float]) -> dict[str, int]:
    """The running total is what is rounded, so that the rounded shares add up to the rounded score."""
    tenths: dict[str, int] = {}
    total = 0.0
    for reason, share in shares.items():
        total += share
        tenths[reason] = round(total * 10) - sum(tenths.values())
    return {reason: share for reason, share in tenths.items() if share}
