"""Decide whether anything stored matches a prompt clearly enough to be worth adding unasked."""

from collections.abc import Collection
from dataclasses import dataclass

from brain.briefing import matches, noise
from brain.briefing.matches import Matches
from contexts.cards import Card
from contexts.search import Filters, Question
from playbooks import books, selection
from playbooks.models import Bullet
from wakeiq.models import Project
from wakeiq.text.routine import telling_terms
from wakeiq.text.terms import term_ids

LONGEST_PROMPT = 1500
_MOST_BULLETS, _LOOKED_AT, _LEADERS = 2, 12, 3
_FEWEST_TERMS = 2
_TURN_MARGIN = 6.0  # wider than a note's, since only a sentence of each is quoted


@dataclass(frozen=True)
class Bar:
    """What a note must reach: a clarity, a score within a margin of the best, and a place among the first."""

    clarity: float
    margin: float
    most: int


UNASKED, ASKED_FOR = Bar(0, 1.5, 3), Bar(-1.5, 3, 6)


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
    return len(question.terms) >= _FEWEST_TERMS and telling_terms(question.terms) > 0


def clear_cards(found: Matches, question: Question, client: str, bar: Bar = UNASKED) -> list[Card]:
    useful = [card for card in noise.without_noise(found.cards, client) if not _only_repeats(card, question)]
    if not (clear := [card for card in useful[:_LEADERS] if found.clarity(card) >= bar.clarity]):
        return []
    best = clear[0].score or 0
    notes = [one for one in useful if not one.is_turn and found.clarity(one) >= bar.clarity]
    notes = [one for one in notes if _is_within(one, best, bar.margin)]
    turns = [one for one in useful if one.is_turn and _is_within(one, best, _TURN_MARGIN)]
    chosen = {card.pk for card in notes[: bar.most] + (turns if clear[0].is_turn else [])}
    return [card for card in useful if card.pk in chosen]


def clear_bullets(project: Project, question: Question) -> list[Bullet]:
    playbook = books.of_project(project)
    meaning = question.embedding if question.is_familiar else None
    return selection.pick(playbook, question.terms, meaning, _MOST_BULLETS, "prompt") if playbook else []


def _is_within(card: Card, best: float, margin: float) -> bool:
    return (card.score or 0) >= best - margin


def _only_repeats(card: Card, question: Question) -> bool:
    """An earlier asking of the same thing is no answer to it."""
    if not card.is_turn or card.author_type != "human" or card.pinned:
        return False
    return telling_terms(list(set(term_ids(card.summary)).difference(question.terms))) < 2
