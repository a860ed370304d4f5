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
_MOST_NOTES, _MOST_BULLETS, _LOOKED_AT, _LEADERS = 3, 2, 12, 3
_FEWEST_TERMS = 2
# How far below the best score a further note may be, and a further turn, of which only a sentence is quoted.
_NOTE_MARGIN, _TURN_MARGIN = 1.5, 6.0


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


def clear_cards(found: Matches, question: Question, client: str) -> list[Card]:
    useful = [card for card in noise.without_noise(found.cards, client) if not _only_repeats(card, question)]
    if not (clear := [card for card in useful[:_LEADERS] if found.clarity(card) >= 0]):
        return []
    best = clear[0].score or 0
    notes = [
        one for one in useful if not one.is_turn and found.clarity(one) >= 0 and _is_within(one, best, _NOTE_MARGIN)
    ]
    turns = [one for one in useful if one.is_turn and _is_within(one, best, _TURN_MARGIN)]
    chosen = {card.pk for card in notes[:_MOST_NOTES] + (turns if clear[0].is_turn else [])}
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
