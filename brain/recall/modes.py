"""The five personality modes: the same contexts, in another order and with other details."""

from collections.abc import Callable
from itertools import groupby
from typing import Annotated, Literal

from brain.recall.items import ids_with_later
from contexts import replies
from contexts.cards import Card
from wakeiq.api.arguments import Lowered
from wakeiq.api.replies import Block, Blocks, Layout, giving, joined

Mode = Annotated[Literal["historian", "prophet", "archaeologist", "minimalist", "auditor"], Lowered]

# What these show is WakeIQ's own suggestion, so receiving it is no access.
SUGGESTING = ("prophet", "archaeologist")
_AUTHORS = ("human", "ai-agent", "ai-compositor", None)
_TITLES = {
    "historian": "Decision history",
    "prophet": "Predicted priorities",
    "archaeologist": "Dormant threads",
    "auditor": "Who recorded what",
}


def by_dormancy(cards: list[Card]) -> list[Card]:
    return sorted(
        cards, key=lambda card: (card.last_accessed_at is not None, card.last_accessed_at or 0, card.timestamp)
    )


def by_author(cards: list[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: (_AUTHORS.index(card.author_type), card.source, -card.timestamp.timestamp()))


def blocks(mode: str, cards: list[Card], place: str | None, layout: Layout) -> Blocks:
    if mode == "minimalist":
        return [_giving(card, _bare(card, layout)) for card in cards]
    title = f"{mode.title()} Mode — {_TITLES[mode]} for {f'`{place}`' if place else 'all projects'}"

    def where(card: Card) -> list[str]:
        return [] if place else [f"`{card.project}`"]

    if mode == "auditor":
        entries = _audit(cards, layout, where)
    else:
        entries = [_giving(card, _ENTRIES[mode](card, layout, where(card))) for card in cards]
    return [f"Found {len(cards)} context(s):", title, *entries]


def _giving(card: Card, text: str) -> Block:
    return giving(text, *ids_with_later(card))


def _bare(card: Card, layout: Layout) -> str:
    """Only a warning is worth breaking the silence for."""
    said = f"{card.summary} {replies.dated(card, layout)}" if card.is_turn else card.summary
    return replies.block(replies.alone(said), *_beneath(card, layout))


def _history(card: Card, layout: Layout, where: list[str]) -> str:
    heading = replies.heading(card, layout, *replies.tier(card), *where)
    return replies.block(heading, replies.action(card), _body(card), replies.tags(card), *_beneath(card, layout))


def _prophecy(card: Card, layout: Layout, where: list[str]) -> str:
    score = f"**Prediction score: {card.score or 0:.2f}** ({', '.join(card.reasons or ['no signal yet'])})"
    expected = card.predicted_next_access and f"Predicted next access: {layout.time(card.predicted_next_access)}"
    heading = " · ".join([score, *where, replies.dated(card, layout).strip("()")])
    return replies.block(heading, _body(card), expected or "", *_beneath(card, layout))


def _dig(card: Card, layout: Layout, where: list[str]) -> str:
    dormancy = f"last accessed {layout.time(card.last_accessed_at)}" if card.last_accessed_at else "never accessed"
    heading = replies.heading(card, layout, dormancy, *replies.tier(card), *where)
    return replies.block(heading, _body(card), replies.tags(card), *_beneath(card, layout))


def _audit(cards: list[Card], layout: Layout, where: Callable[[Card], list[str]]) -> list[Block]:
    entries = []
    for (author, source), group in groupby(cards, lambda card: (card.author_type, card.source)):
        first, *others = (_giving(card, _record(card, layout, where(card))) for card in group)
        entries += [joined([f"### {author or 'no author type'} · {source}", first]), *others]
    return entries


def _record(card: Card, layout: Layout, where: list[str]) -> str:
    return replies.block(replies.heading(card, layout, *where), replies.alone(card.summary), *_beneath(card, layout))


def _body(card: Card) -> str:
    return replies.alone(replies.words(card))


def _beneath(card: Card, layout: Layout) -> list[str]:
    return replies.beneath(card, layout, set())


_ENTRIES = {"historian": _history, "prophet": _prophecy, "archaeologist": _dig}
