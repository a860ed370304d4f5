"""Choose what to add to a prompt unasked: what is likely to help, and has not been given yet."""

from collections.abc import Collection
from dataclasses import dataclass

from brain.recall import matches, noise, offers
from brain.recall.matches import Matches
from brain.recall.offers import Prompt
from contexts import search
from contexts.cards import Card
from contexts.search import Filters, Question
from playbooks import selection
from playbooks.models import Bullet
from wakeiq.language.reader import Kind
from wakeiq.models import Project
from wakeiq.text.terms import term_ids

LONGEST_PROMPT = 1500
MOST_CHARS = 2000  # of a reply

_LOOKED_AT = 16
_MOST_NOTES = 3
_MOST_BULLETS = 2
_FEWEST_TERMS = 2  # of a prompt that bullets are picked for
_SHORT_TURN = 60  # characters


@dataclass(frozen=True)
class Recall:
    cards: list[Card]
    bullets: list[Bullet]
    matches: Matches
    why_silent: str = ""


def recall(project: Project, prompt: Prompt, filters: Filters, client: str, given: Collection[str]) -> Recall:
    question = prompt.question
    found = candidates(project, question, filters, client)
    chosen = likely_to_help(prompt, found)
    names_no_subject = not prompt.is_error and prompt.reading.says(Kind.ROUTINE)
    bullets = []
    if len(question.terms) >= _FEWEST_TERMS and not names_no_subject:
        bullets = noise.not_loaded(clear_bullets(project, question), client)
    if not chosen and not bullets:
        why = "The prompt names no subject." if names_no_subject else "Nothing matches it clearly."
        return Recall([], [], found, why)
    # If the best match has been given, the lesser ones are no news either.
    fresh = [] if chosen and chosen[0].id in given else [card for card in chosen if card.id not in given]
    bullets = [bullet for bullet in bullets if bullet.uid not in given]
    matches.complete([project], fresh, found, question, filters)
    return Recall(fresh, bullets, found, "" if fresh or bullets else "What matches has been given in this session.")


def candidates(project: Project, question: Question, filters: Filters, client: str) -> Matches:
    """The best matches that are no noise, quoted."""
    found = matches.find([project], question, filters, _LOOKED_AT) if question.terms else Matches()
    found.cards = noise.without_noise(found.cards, client)
    search.quote(project, found.cards, found.hits, question)
    return found


def likely_to_help(prompt: Prompt, found: Matches) -> list[Card]:
    """The best match first."""
    likely = [card for offer in offers.gather(prompt, found) if offer.is_worth_saying for card in offer.cards]
    notes = [card for card in likely if not offers.is_talk(card)][:_MOST_NOTES]
    return sorted([*notes, *filter(offers.is_talk, likely)], key=lambda card: -(card.score or 0))


def clear_bullets(project: Project, question: Question) -> list[Bullet]:
    meaning = question.embedding if question.is_familiar else None
    return selection.pick(project, question.terms, meaning, _MOST_BULLETS, "prompt")


def only_asks(card: Card, question: Question) -> bool:
    """An earlier asking of the same thing is no answer to it, and nor is any other short question."""
    if not card.is_persons_turn or card.pinned:
        return False
    if len(card.summary) < _SHORT_TURN and card.summary.endswith("?"):
        return True
    return len(set(term_ids(card.summary)).difference(question.terms)) < 2
