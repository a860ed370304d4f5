"""How a context reads in an agent's reply. Stored text is always one line, so it can never pass for something else."""

import re

from contexts.cards import Card
from wakeiq.api.replies import Layout, clip, one_line

_RATIONALE_CHARS = 300
_TITLE_CHARS = 120
_REPLACED_CHARS = 140
_BRANCH_CHARS = 28
_ASKED_CHARS = 70
_FOR_THE_SAME_REASON = "NEEDS REVIEW too, since it follows from that."
_MARKUP_START = re.compile(r"^(?=[#>*+-]|```|~~~)")


def labels(card: Card) -> list[str]:
    found = ["pinned"] if card.pinned else []
    if card.rewound:
        found.append("REWOUND")
    if card.fate:
        found.append(one_line(card.fate))
    # That a turn has been idle for a month says nothing about it.
    if card.state != "current" and not (card.is_turn and card.state == "pruned"):
        found.append(card.state.upper())
    return found


def speaker(card: Card) -> list[str]:
    """A turn may be a guess, so it always says whose it is."""
    if not card.is_turn:
        return []
    if card.is_summary:
        return ["a session's summary"]
    who = f"user {card.source}" if card.is_persons_turn else card.source
    branch = clip(one_line(card.branch or "").rpartition("/")[2], _BRANCH_CHARS)
    return [f"{who} said on {branch}" if branch else f"{who} said"]


def heading(card: Card, layout: Layout, *details: str) -> str:
    return " · ".join([f"**{layout.time(card.timestamp)}**", *speaker(card), *details, *labels(card), f"id: {card.id}"])


def tier(card: Card) -> list[str]:
    """A decision or a pinned note is in force however long it has gone unread."""
    is_in_force = card.pinned or card.action_type == "decision"
    return [] if card.tier == "expired" and is_in_force else [f"tier: {card.tier.upper()}"]


def action(card: Card) -> str:
    if card.rationale:
        return f"Action: {card.action_type} — {clip(one_line(card.rationale), _RATIONALE_CHARS)}"
    return f"Action: {card.action_type}" if card.action_type != "conversation" else ""


def alone(text: str) -> str:
    """Stored text on a line of its own."""
    return _MARKUP_START.sub(r"\\", one_line(text))


def fenced(text: str) -> str:
    """Stored text in full."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


def words(card: Card, passage: str | None = None) -> str:
    """The passage that matched. It follows the summary only where that says something else, as a title does."""
    passage, summary = passage or card.passage, one_line(card.summary)
    if not passage:
        return summary
    if card.is_turn or passage.startswith(summary.removesuffix("…")) or _letters(summary)[:30] in _letters(passage):
        return passage
    return f"{clip(summary, _TITLE_CHARS)} — {passage}"


def tags(card: Card) -> str:
    return f"Tags: {clip(', '.join(card.tags), 200)}" if card.tags else ""


def review(card: Card) -> str:
    if not card.needs_review:
        return one_line(card.caveat)
    return one_line(f"NEEDS REVIEW: {card.review_reason} {card.caveat}")


def block(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def line(card: Card, *details: str) -> str:
    flags = [*speaker(card), *labels(card), *(["NEEDS REVIEW"] if card.needs_review else [])]
    return f"- {one_line(card.summary)} ({'; '.join([*details, *flags, f'id: {card.id}'])})"


def dated(card: Card, layout: Layout, *details: str) -> str:
    """Who said it and when, and its id."""
    when = ", ".join([*speaker(card), card.timestamp.astimezone(layout.zone).date().isoformat()])
    return f"({'; '.join([when, *labels(card), *details, f'id: {card.id}'])})"


def recalled(card: Card, layout: Layout, *details: str, passage: str | None = None) -> str:
    """One item of a briefing or a search, without what goes beneath it."""
    said = words(card, passage)
    if card.asked:
        said = f"Asked “{clip(one_line(card.asked), _ASKED_CHARS)}”: {said}"
    if card.rationale and (why := clip(one_line(card.rationale), 200))[:40] not in said:
        said += f" Why: {why}"
    return f"{said} {dated(card, layout, *details)}"


def beneath(card: Card, layout: Layout, shown: set[str]) -> list[str]:
    """What a reader must know before relying on it. A later note whose id is among `shown` is only pointed to."""
    lines = [warning] if (warning := review(card)) else []
    if card.replaces and not card.replaces.is_turn:
        old = clip(one_line(card.replaces.summary), _REPLACED_CHARS)
        lines.append(f"It replaced this, which no longer holds: {old}")
    if card.correction:
        lines.append(f"Then corrected: {recalled(card.correction, layout)}")
    for later in card.later or ():
        pointer = f"see above, “{clip(one_line(later.summary), 40)}” {dated(later, layout)}"
        its_warning = _FOR_THE_SAME_REASON if warning and card.id in later.review_reason else review(later)
        said = pointer if later.id in shown else f"{recalled(later, layout)} {its_warning}"
        lines.append(f"Later, and may change this: {said}".rstrip())
    return lines


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text[:600]))
