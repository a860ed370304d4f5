"""What could be said on a prompt, and the chance that it would help. `benchmarks.fit_hook` writes the weights.

Each note is an offer by itself. What was said in earlier sessions is one offer together, since an answer is often
spread over several turns.
"""

import json
import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

from brain.recall.matches import Matches
from contexts import replies
from contexts.cards import Card, Quote
from contexts.search import Question
from wakeiq.language import reader, sentences, substance
from wakeiq.language.reader import Kind, Reading, Speaker
from wakeiq.text.terms import term_ids

WEIGHTS_FILE = Path(__file__).with_name("hook_weights.json")

QUOTE_SIGNS = ("worth in a search", "knowledge", "typed")

_LEADERS = 3  # turns, and quotes, by which the others are judged too
_STRAGGLERS = 6  # the last of the matches
_SHORT_PROMPT = 6  # terms
_LONG_PROMPT = 15
_FEWEST_NEW_TERMS = 2
_LEAST_KNOWLEDGE = 0.05
_LEAST_KNOWLEDGE_IF_TYPED = 0.2  # an old order does more harm than an old report
_OF_ANY_SEARCH = ("unknown_words", "words")  # the first is the same for all matches
_OF_A_SEARCH_BY_MEANING = (*_OF_ANY_SEARCH, "meaning", "word_by_word")
_OF_A_CONVERSATION = ("session", "opening", "with_neighbours")
_OF_THE_BEST_QUOTES = ("fit", "knowledge", "typed", "new terms")
_KINDS_OF_PROMPT = (Kind.SUBJECT, Kind.ROUTINE, Kind.FOLLOW_UP, Kind.PASTED)
# An error's code, a port, a file or an identifier.
_NAME = re.compile(r"\b(?:[A-Z]{4,}|\d{3,}|\w+[a-z][A-Z]\w+|\w+(?:[_.]\w\w+)+|[A-Z]+\d+)\b")


@dataclass(frozen=True)
class Prompt:
    question: Question
    reading: Reading
    is_error: bool = False

    @classmethod
    def of(cls, question: Question, *, is_error: bool = False) -> "Prompt":
        return cls(question, reader.read(question.text, Speaker.PERSON, question.embedding), is_error)


@dataclass(frozen=True)
class Offer:
    cards: list[Card]
    signs: dict[str, float]
    by_meaning: bool  # whether the prompt and these texts were compared by their vectors

    @property
    def chance(self) -> float:
        fitted = weights()["by meaning" if self.by_meaning else "by words"]
        return (1 + math.tanh(sum(fitted[name] * value for name, value in self.signs.items()) / 2)) / 2

    @property
    def is_worth_saying(self) -> bool:
        return self.chance >= 0.5


@cache
def weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))


def gather(prompt: Prompt, found: Matches) -> list[Offer]:
    """The matches are quoted, and the best is first."""
    offers = [_offer(prompt, [card], found) for card in found.cards if not is_talk(card)]
    said = {prompt.question.text}
    turns = [own for card in found.cards if is_talk(card) and (own := _with_what_it_knows(card, prompt, said))]
    return [*offers, _offer(prompt, turns, found)] if turns else offers


def is_talk(card: Card) -> bool:
    """A turn that stands counts as a note."""
    return card.is_turn and not card.pinned


def _with_what_it_knows(turn: Card, prompt: Prompt, said: set[str]) -> Card | None:
    """Only its quotes that state something which is not `said` yet: no old order, approval or report of progress."""
    kept = []
    for quote in turn.quotes:
        signs = quote_signs(quote, turn, prompt)
        least = _LEAST_KNOWLEDGE_IF_TYPED if signs["typed"] else _LEAST_KNOWLEDGE
        if signs["knowledge"] >= least and signs["new terms"] and quote.text not in said:
            said.add(quote.text)
            worth = sum(weight * signs[name] for name, weight in weights()["quotes"].items())
            text = _without_approvals(quote.text) if signs["typed"] else quote.text
            kept.append(quote._replace(worth=worth, text=text))
    return turn.model_copy(update={"quotes": kept, "passage": max(kept).text}) if kept else None


def _without_approvals(typed: str) -> str:
    """A person often says "yes, do it" and something that lasts in one breath."""
    kept = [one for one in sentences.split(typed) if substance.states_something(one, Speaker.PERSON)]
    return " ".join(kept) or typed


def quote_signs(quote: Quote, turn: Card, prompt: Prompt) -> dict[str, float]:
    # A plan or a report that a person has pasted reads as an agent's does.
    is_typed = turn.is_persons_turn and not substance.has(Kind.PASTED, turn.summary, Speaker.PERSON)
    readings = substance.readings(quote.text, Speaker.PERSON if is_typed else Speaker.AGENT)
    terms = set(term_ids(quote.text))
    new = len(terms.difference(prompt.question.terms))
    return {
        "worth in a search": quote.worth,
        "fit": quote.fit,
        "knowledge": max(map(substance.knowledge, readings), default=0),
        "typed": is_typed,
        "new terms": new / len(terms) if new >= _FEWEST_NEW_TERMS else 0,
    }


def _offer(prompt: Prompt, cards: list[Card], found: Matches) -> Offer:
    question, hits = prompt.question, [found.hits[card.pk] for card in cards[:_LEADERS]]
    by_meaning = bool(question.embedding and question.embedding.words and hits[0].feature("embedded"))
    of_turns = is_talk(cards[0])
    quoted = [(quote, card) for card in cards if of_turns for quote in card.quotes]
    quoted = sorted(quoted, key=lambda pair: -pair[0].worth)[:_LEADERS]

    signs = {"behind the best": (found.cards[0].score or 0) - (cards[0].score or 0)}
    signs |= _of_the_prompt(prompt)
    signs |= _of_what_is_shared(question, quoted[0][0].text if quoted else replies.words(cards[0]))
    features = _OF_A_SEARCH_BY_MEANING if by_meaning else _OF_ANY_SEARCH
    among_few = signs | {name: max(hit.feature(name) for hit in hits) for name in features} | {"turns": of_turns}

    # Among thousands of turns something resembles any prompt, so what counts there is whether the best stand out.
    last = list(found.hits.values())[-_STRAGGLERS:]
    among_many = signs | {
        "lead": hits[0].score - last[-1].score,
        "sessions": math.log(len({card.session for card in cards[: 2 * _LEADERS]})),
        "only talk": 1 - len(cards) / len(found.hits),
    }
    for name in (*features, *(_OF_A_CONVERSATION if by_meaning else ())):
        among_many[name] = fmean(hit.feature(name) for hit in hits)
    for name in features[1:]:
        among_many[f"stragglers' {name}"] = fmean(hit.feature(name) for hit in last)
    of_quotes = [quote_signs(quote, card, prompt) for quote, card in quoted]
    for name in _OF_THE_BEST_QUOTES:
        among_many[f"quotes' {name}"] = fmean(one[name] for one in of_quotes) if of_quotes else 0

    crowded = hits[0].crowded * of_turns
    blended = {name: value * (1 - crowded) for name, value in among_few.items()}
    blended |= {f"among many turns: {name}": value * crowded for name, value in among_many.items()}
    return Offer(cards, {"bias": 1.0, "crowded": crowded} | blended, by_meaning)


def _of_the_prompt(prompt: Prompt) -> dict[str, float]:
    question, terms = prompt.question, len(prompt.question.terms)
    signs = {f"is {kind}": 0 if prompt.is_error else prompt.reading.chance(kind) for kind in _KINDS_OF_PROMPT}
    return signs | {
        "is anything like routine": math.log(signs[f"is {Kind.ROUTINE}"] + 0.005),
        "is an error": prompt.is_error,
        "is unfamiliar": question.embedding is not None and not question.is_familiar,
        "is short": max(_SHORT_PROMPT - terms, 0),
        "is long": math.log(max(terms / _LONG_PROMPT, 1)),
    }


def _of_what_is_shared(question: Question, text: str) -> dict[str, float]:
    """`text` is what the agent would read first."""
    terms = set(term_ids(text))
    shared = len(terms.intersection(question.terms))
    names = set(_NAME.findall(question.text)).intersection(_NAME.findall(text))
    return {
        "shared terms": math.log1p(shared),
        "share of its terms": shared / max(len(terms), 1),
        "shared names": math.log1p(len(names)),
    }
