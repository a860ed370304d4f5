"""A turn is read with its conversation: a question with its answer, a statement with its correction and its end."""

from collections.abc import Sequence
from dataclasses import replace

from contexts import cards, search
from contexts.cards import Card
from contexts.models import Context
from contexts.search import Filters, Hit, Question
from wakeiq.api.replies import clip
from wakeiq.language import reader, substance
from wakeiq.language.reader import Kind, Speaker
from wakeiq.models import Project

_LEADERS = 3  # lesser matches are not worth the room
_CORRECTION_CHARS = 220


def answer_questions(found: list[Card], hits: dict[int, Hit], filters: Filters) -> list[Card]:
    """Each leading question gives its place to its answer. `hits` gains those answers."""
    answered: dict[int, Card] = {}
    for place, card in enumerate(found):
        if place < _LEADERS and _asks(card):
            hit = hits[card.pk]
            with search.select(hit.project, filters) as turns:
                answer_id = turns.exchange(card.pk)[0]
            if answer_id in answered:
                continue
            for answer in cards.by_ids([answer_id] if answer_id else [], filters.as_of, [hit.project]):
                passages = hits[answer.pk].passages if answer.pk in hits else (0, 1)
                hits[answer.pk] = replace(hit, id=answer.pk, passages=passages)
                answer.score, answer.asked = card.score, card.summary
                card = answer
        answered.setdefault(card.pk, card)
    return list(answered.values())


def _asks(card: Card) -> bool:
    """A long prompt, or one that states something, may be the answer itself."""
    if not card.is_persons_turn or card.pinned or card.short_content is None:
        return False
    return not substance.states_something(card.short_content, Speaker.PERSON)


def add_corrections(project: Project, turns: Sequence[Card], filters: Filters) -> None:
    said = [card for card in turns[:_LEADERS] if card.is_agents_turn]
    with search.select(project, replace(filters, with_turns=True)) as selection:
        exchanges = {card.pk: selection.exchange(card.pk) for card in said}
    # The person saw the end of the agent's answer, or stopped it there.
    replies = {card.pk: reply for card in said for last, reply in [exchanges[card.pk]] if reply and last == card.pk}
    corrections = {}
    for reply_id, text, cue in Context.objects.filter(id__in=replies.values()).values_list("id", "content", "cue"):
        if reader.read(text, Speaker.PERSON, cue=cue).says(Kind.CORRECTION):
            corrections[reply_id] = clip(" ".join(text[: 2 * _CORRECTION_CHARS].split()), _CORRECTION_CHARS)
    for correction in cards.by_ids(corrections, filters.as_of, [project]):
        correction.passage = corrections[correction.pk]
        for card in said:
            if replies.get(card.pk) == correction.pk:
                card.correction = correction


def last_word(
    project: Project, question: Question, filters: Filters, matched: list[Card], hits: dict[int, Hit]
) -> list[Card]:
    """The likeliest first, each with the words that matter as its passage."""
    likely = search.endings(project, question, filters, [hits[card.pk] for card in matched])
    found = cards.by_ids(dict.fromkeys(one.context_id for one in likely), filters.as_of, [project])
    for card in found:
        card.quotes = [one.quote for one in likely if one.context_id == card.pk]
        card.passage = search.joined(card.quotes)
    first = min((card.timestamp, card.pk) for card in matched)
    return [card for card in found if (card.timestamp, card.pk) > first]


def endings_among(found: Sequence[Card]) -> list[Card]:
    """For a page. The latest first."""
    endings = [ending for card in found for ending in card.last_word or ()]
    return sorted(endings, key=lambda ending: ending.timestamp, reverse=True)
