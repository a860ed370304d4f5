"""The stretch of a context that answers a query."""

import re

from contexts import queries
from contexts.cards import Card
from contexts.search import terms
from contexts.search.query import Question
from wakeiq.api.replies import clip
from wakeiq.text.passages import passage_ends
from wakeiq.text.terms import term_ids

EXCERPT_CHARS = 450
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n+")


def quote(cards: list[Card], passage_of: dict[int, int], question: Question) -> None:
    """Give each card that has none an excerpt, from the passage that `passage_of` names for it."""
    chosen = {}
    for context_id, row in queries.texts(passage_of).items():
        if len(row.content) <= EXCERPT_CHARS:
            chosen[context_id] = " ".join(row.content.split())
        else:
            chosen[context_id] = _excerpt(terms.text_of(row), passage_of[context_id], set(question.terms))
    for card in cards:
        card.passage = card.passage or chosen.get(card.pk)


def _excerpt(text: str, passage: int, wanted: set[int]) -> str:
    bounds = [0, *passage_ends(text)]
    passage = min(passage, len(bounds) - 2)
    sentences = _BETWEEN_SENTENCES.split(text[bounds[passage] : bounds[passage + 1]].strip())
    pieces = [piece for sentence in sentences for piece in re.findall(r"\S.{0,200}\S*", sentence)] or [""]
    matches = [len(wanted.intersection(term_ids(piece))) for piece in pieces]
    start = matches.index(max(matches))
    while start and sum(len(piece) + 1 for piece in pieces[start - 1 :]) < EXCERPT_CHARS:
        start -= 1
    opening = "… " if passage or start else ""
    return opening + clip(" ".join(" ".join(pieces[start:]).split()), EXCERPT_CHARS)
