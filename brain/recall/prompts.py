"""Decide whether anything stored matches a prompt clearly enough to be worth adding unasked."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from brain.recall import matches, noise
from brain.recall.matches import Matches
from contexts.cards import Card
from contexts.search import Filters, Question
from playbooks import selection
from playbooks.models import Bullet
from wakeiq.language import reader
from wakeiq.language.reader import Kind, Speaker
from wakeiq.models import Project
from wakeiq.text.terms import term_ids

LONGEST_PROMPT = 1500
_MOST_BULLETS, _LOOKED_AT, _LEADERS = 2, 12, 3
_FEWEST_TERMS = 2


@dataclass(frozen=True)
class Bar:
    """What a match must reach: a clarity, a score within a margin of the best, and a place among the first."""

    clarity: float
    margin: float
    most: int


UNASKED, ASKED_FOR = Bar(0, 1.5, 3), Bar(-1.5, 3, 6)
# Nearly every prompt resembles something that its team has said before. Only a question that stands by itself is
# likely to be answered by that. It gets many turns, since only a sentence of each is quoted.
_TURNS_FOR_A_QUESTION, _TURNS_OTHERWISE = Bar(0.5, 6, _LOOKED_AT), Bar(3, 1.5, 2)
_A_YOUNG_PROJECTS_ANSWER = -1.5
_TELLING_TERMS_FOR_TURNS, _LEAST_MARGIN, _SHORT_TURN = 3, 3.0, 60
_POINTS_AT_THE_CONVERSATION = re.compile(r"\b(?:this|these|those|here|above)\b|^(?:can|could|would|will) you\b")


@dataclass(frozen=True)
class Recall:
    cards: list[Card]
    bullets: list[Bullet]
    matches: Matches
    why_silent: str = ""


def recall(project: Project, question: Question, filters: Filters, client: str, given: Collection[str]) -> Recall:
    if not asks_something(question):
        return Recall([], [], Matches(), "The prompt names no subject.")
    found = matches.find([project], question, filters, _LOOKED_AT)
    clear = clear_cards(found, question, client)
    bullets = noise.not_loaded(clear_bullets(project, question), client)
    if not clear and not bullets:
        return Recall([], [], found, "Nothing matches it clearly.")
    # If the best match has been given, the lesser ones are no news either.
    fresh = [] if clear and clear[0].id in given else [card for card in clear if card.id not in given]
    bullets = [bullet for bullet in bullets if bullet.uid not in given]
    matches.complete([project], fresh, found, question, filters)
    return Recall(fresh, bullets, found, "" if fresh or bullets else "What matches has been given in this session.")


def asks_something(question: Question) -> bool:
    """ "Continue" and "commit this" match many earlier prompts, and need none of them."""
    reading = reader.read(question.text, Speaker.PERSON, question.embedding)
    return len(question.terms) >= _FEWEST_TERMS and not reading.says(Kind.ROUTINE)


def clear_cards(found: Matches, question: Question, client: str, for_notes: Bar = UNASKED) -> list[Card]:
    for_turns = _bar_for_turns(question, max((hit.crowded for hit in found.hits.values()), default=0))
    useful = [card for card in noise.without_noise(found.cards, client) if not only_asks(card, question)]
    notes = [card for card in useful if not card.is_turn and found.clarity(card) >= for_notes.clarity]
    turns = [card for card in useful if card.is_turn]
    leaders = useful[:_LEADERS]
    if not for_turns or not any(card.is_turn and found.clarity(card) >= for_turns.clarity for card in leaders):
        turns = []
    wanted = {card.pk for card in notes + turns}
    if not (clear := [card for card in useful if card.pk in wanted]):
        return []
    chosen = _within(notes, notes[0], for_notes) if notes else []
    if for_turns and clear[0].is_turn:
        chosen += _within(turns, clear[0], for_turns)
    wanted = {card.pk for card in chosen}
    return [card for card in clear if card.pk in wanted]


def clear_bullets(project: Project, question: Question) -> list[Bullet]:
    meaning = question.embedding if question.is_familiar else None
    return selection.pick(project, question.terms, meaning, _MOST_BULLETS, "prompt")


def _bar_for_turns(question: Question, crowded: float) -> Bar | None:
    if len(question.terms) < _TELLING_TERMS_FOR_TURNS * crowded:
        return None
    stands_alone = question.text.rstrip().endswith("?") and not _POINTS_AT_THE_CONVERSATION.search(question.lowered)
    bar = _TURNS_FOR_A_QUESTION if stands_alone else _TURNS_OTHERWISE
    while_young = _A_YOUNG_PROJECTS_ANSWER if stands_alone else 0
    return Bar(bar.clarity * crowded + while_young * (1 - crowded), max(bar.margin * crowded, _LEAST_MARGIN), bar.most)


def _within(cards: list[Card], best: Card, bar: Bar) -> list[Card]:
    return [card for card in cards if (card.score or 0) >= (best.score or 0) - bar.margin][: bar.most]


def only_asks(card: Card, question: Question) -> bool:
    """An earlier asking of the same thing is no answer to it, and nor is any other short question."""
    if not card.is_persons_turn or card.pinned:
        return False
    if len(card.summary) < _SHORT_TURN and card.summary.endswith("?"):
        return True
    return len(set(term_ids(card.summary)).difference(question.terms)) < 2
