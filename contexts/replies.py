"""How a context reads in an agent's reply."""

from contexts.cards import Card
from wakeiq.api.replies import Layout, clip, one_line

_RATIONALE_CHARS = 300


def labels(card: Card) -> list[str]:
    return [*(["pinned"] if card.pinned else []), *([card.state.upper()] if card.state != "current" else [])]


def heading(card: Card, layout: Layout, *details: str) -> str:
    return " · ".join([f"**{layout.time(card.timestamp)}**", *details, *labels(card), f"id: {card.id}"])


def action(card: Card) -> str:
    if card.rationale:
        return f"Action: {card.action_type} — {clip(' '.join(card.rationale.split()), _RATIONALE_CHARS)}"
    return f"Action: {card.action_type}" if card.action_type != "conversation" else ""


def body(card: Card) -> str:
    """The summary and the matching passage, or the passage alone where it says both."""
    if not card.passage or card.passage == card.summary:
        return card.summary
    return card.passage if card.passage.startswith(card.summary[:60]) else f"{card.summary}\n> {card.passage}"


def tags(card: Card) -> str:
    return f"Tags: {clip(', '.join(card.tags), 200)}" if card.tags else ""


def review(card: Card) -> str:
    warnings = [f"NEEDS REVIEW: {card.review_reason}" if card.needs_review else "", card.caveat]
    return one_line(" ".join(warnings))


def block(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def line(card: Card, *details: str) -> str:
    flags = [*labels(card), *(["NEEDS REVIEW"] if card.needs_review else [])]
    return f"- {card.summary} ({'; '.join([*details, *flags, f'id: {card.id}'])})"


def recalled(card: Card, layout: Layout) -> str:
    """One entry of a briefing."""
    why = f" Why: {clip(' '.join(card.rationale.split()), 200)}" if card.rationale else ""
    details = [
        f"{card.timestamp.astimezone(layout.zone):%Y-%m-%d}",
        *labels(card),
        *(card.reasons or ()),
        f"id: {card.id}",
    ]
    return block(f"- {body(card)}{why} ({'; '.join(details)})", review(card) and f"  {review(card)}")
