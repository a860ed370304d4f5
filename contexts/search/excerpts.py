"""The stretch of a context that answers a query."""

import json
import re

from contexts.cards import Card
from contexts.search import terms
from contexts.search.query import Question
from wakeiq.api.replies import clip
from wakeiq.storage import db
from wakeiq.text.passages import passage_ends
from wakeiq.text.terms import term_ids

EXCERPT_CHARS = 450
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n+")


def quote(cards: list[Card], passage_of: dict[int, int], question: Question) -> None:
    """Give each card that has none an excerpt, from the passage that `passage_of` names for it."""
    condition, parameters = db.one_of("id", passage_of)
    found = db.rows(f"SELECT id, {', '.join(terms.TEXT_FIELDS)} FROM contexts_context WHERE {condition}", parameters)
    chosen = {}
    for context_id, content, summary, rationale, *lists in found:
        if len(content) <= EXCERPT_CHARS:
            chosen[context_id] = " ".join(content.split())
        else:
            text = terms.text_from(content, summary, rationale, *map(json.loads, lists))
            chosen[context_id] = _excerpt(text, passage_of[context_id], set(question.terms))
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
