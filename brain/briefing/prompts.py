"""Decide whether anything stored matches a prompt clearly enough to be worth adding unasked."""

from datetime import datetime

from contexts import cards, search
from contexts.cards import Card
from contexts.search import Question, quote
from wakeiq.models import Project

_MOST = 3
_LONGEST_PROMPT = 1500
# "Continue" and "looks good" have too few terms to be about anything.
_FEWEST_TERMS = 2
# Set on benchmarks/labelled/prompts_tuning.json. With no model, only shared words can be clear.
_CLEAR, _CLEAR_BY_WORDS_ALONE = 0.45, 0.3
_NEAR_THE_BEST = 0.9


def clarity(hit: search.Hit, question: Question) -> float:
    """1 is the bar. Unlike a search's score, this does not depend on how poor the other matches are."""
    if not question.embedding:
        return hit.words / _CLEAR_BY_WORDS_ALONE
    return (hit.meaning + hit.words / 2) / _CLEAR


def clear_matches(project: Project, text: str, now: datetime) -> list[Card]:
    question = Question.read(text[:_LONGEST_PROMPT], now)
    if len(question.terms) < _FEWEST_TERMS:
        return []
    hits = search.find([project], question, search.Filters(), _MOST)
    bar = max([1, *(_NEAR_THE_BEST * clarity(hit, question) for hit in hits)])
    if not (clear := [hit for hit in hits if clarity(hit, question) >= bar]):
        return []
    found = cards.by_ids(hit.id for hit in clear)
    quote(found, {hit.id: hit.passage for hit in clear}, question)
    return found
