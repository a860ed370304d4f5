"""The fourth stage: cut the best passages of each hit into runs of sentences, and weigh each as an answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from contexts import queries
from contexts.cards import Card, Quote
from contexts.queries import EXCERPT_CHARS
from contexts.search import terms, weights
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from contexts.search.ranking import Hit
from contexts.search.word_by_word import Words
from wakeiq.index.corpus import NO_SLOT
from wakeiq.language import sentences
from wakeiq.language.passages import passage_ends
from wakeiq.language.substance import without_announcement
from wakeiq.models import Project
from wakeiq.text.markup import flowing
from wakeiq.text.terms import STOP_WORDS, term_ids

_SAYS_NOTHING = 5.0  # taken from the worth of a run that only announces the next step
_SHORTEST_RUN, _LONGEST_RUN = 100, 400
# A heading, or a line that ends in a colon.
_LEAD_IN = re.compile(r"\s*+(?:#{1,6} .*|.*:\**|\*\*[^*]+\*\*|```\w*)")
_WORD = re.compile(r"[^\W_]+")
_GIVES_A_REASON = re.compile(r"\b(?:because|since|so|reason|cause[sd]?|due to)\b")


class Run(NamedTuple):
    context_id: int
    passage: int
    start: int
    end: int
    text: str


def quote(project: Project, cards: Sequence[Card], hits: Mapping[int, Hit], question: Question) -> None:
    """Give each of the project's cards that has no passage its quotes, and the best of them as its passage."""
    unquoted = {}
    for card in cards:
        if card.passage is None and card.short_content is not None and not card.is_turn:
            card.passage = flowing(card.short_content)
        elif card.passage is None:
            unquoted[card.pk] = card
    if not unquoted or not (rows := queries.texts(unquoted)):
        return
    texts = {context_id: terms.text_of(row) for context_id, row in rows.items()}
    runs, features = measure(project, texts, hits, question)
    worth = np.array([features[name] for name in weights.QUOTES]).T @ list(weights.QUOTES.values())
    for run, value, fit in zip(runs, worth.tolist(), features["word_by_word"].tolist(), strict=True):
        card = unquoted[run.context_id]
        card.quotes = [*card.quotes, _quoted(run, value, card)._replace(fit=fit)]
    for context_id in texts:
        unquoted[context_id].passage = joined(_around_the_best(unquoted[context_id].quotes))


def _quoted(run: Run, worth: float, card: Card) -> Quote:
    if text := without_announcement(run.text) if card.is_agents_turn else run.text:
        return Quote(worth, run.start, run.end, text)
    return Quote(worth - _SAYS_NOTHING, run.start, run.end, run.text)


def joined(quotes: Sequence[Quote]) -> str:
    """In the order of the text, with a mark where something is left out before."""
    parts, position = [], 0
    for one in sorted(quotes, key=lambda one: one.start):
        parts.append(one.text if one.start == position else f"… {one.text}")
        position = one.end
    return " ".join(parts)


def measure(
    project: Project, texts: dict[int, str], hits: Mapping[int, Hit], question: Question
) -> tuple[list[Run], dict[str, np.ndarray]]:
    by_passage = []
    for context_id, text in texts.items():
        bounds = [0, *passage_ends(text)]
        for passage in hits[context_id].passages if context_id in hits else range(3):
            if passage < len(bounds) - 1 and (cut := list(_runs(text, bounds[passage], bounds[passage + 1]))):
                by_passage.append([Run(context_id, passage, *run) for run in cut])
    runs = [run for own in by_passage for run in own]
    own_fit, passage_fit = _fit(project, by_passage, question)
    return runs, {
        "context": np.array([hits[run.context_id].score if run.context_id in hits else 0 for run in runs]),
        "word_by_word": own_fit,
        "passage": passage_fit,
        "length": np.log([len(run.text) + 1 for run in runs]),
        "position": np.log1p([run.passage for run in runs]),
        "passages": np.log1p([len(texts[run.context_id]) // EXCERPT_CHARS for run in runs]),
        "reason": np.array([bool(_GIVES_A_REASON.search(run.text.lower())) for run in runs], float),
        "asks": np.array(["?" in run.text for run in runs], float),
    }


def _runs(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    """A lead-in stays with what it introduces."""
    cuts = [start]
    for (_, ends_at), (next_starts_at, _) in pairwise(sentences.spans(text[start:end])):
        cut = start + next_starts_at
        is_long_enough = cut - cuts[-1] >= _SHORTEST_RUN and end - cut >= _SHORTEST_RUN // 2
        if is_long_enough and not _ends_on_a_lead_in(text, start, start + ends_at):
            cuts.append(cut)
    for first, last in pairwise([*cuts, end]):
        middle = text.find(" ", (first + last) // 2, last) + 1 or (first + last) // 2
        for begin, stop in pairwise([first, middle, last] if last - first > _LONGEST_RUN else [first, last]):
            if words := flowing(text[begin:stop]):
                yield begin, stop, words


def _ends_on_a_lead_in(text: str, start: int, end: int) -> bool:
    line_start = max(start, text.rfind("\n", start, end) + 1)
    return bool(_LEAD_IN.fullmatch(text, line_start, end))


def _fit(project: Project, by_passage: list[list[Run]], question: Question) -> tuple[np.ndarray, np.ndarray]:
    """For each run, from 0 to 1: how well it covers the question word by word, and how well its passage does."""
    with ProjectIndex.opened(project) as index:
        asked, rarity = Words.of(index, question.embedding), index.rarity(question.terms)
        slots, positions = (
            index.slots_of([own[0].context_id for own in by_passage]),
            [own[0].passage for own in by_passage],
        )
        is_held = (slots != NO_SLOT) & (positions < index.slots.passage_count[slots])
        stored = index.word_bits(np.where(is_held, index.slots.first_passage[slots] + positions, 0))
    sizes = np.array([len(own) for own in by_passage])
    if asked and is_held.all() and all(stored):
        shares = [share for own, bits in zip(by_passage, stored, strict=True) for share in _shares(own, bits, asked)]
        closeness, word_weights = np.sqrt(asked.closeness(shares)), asked.weights
    else:  # shared terms stand in
        held = [set(term_ids(run.text)) for own in by_passage for run in own]
        closeness = 0.5 + 0.3 * np.array([[term in own for own in held] for term in question.terms or [0]])
        word_weights = rarity / rarity.sum() if question.terms else np.ones(1)
    of_passages = np.maximum.reduceat(closeness, sizes.cumsum() - sizes, axis=1)
    return word_weights @ closeness, np.repeat(word_weights @ of_passages, sizes)


def _shares(runs: list[Run], bits: bytes, asked: Words) -> Iterator[bytes]:
    """Each run's part of its passage's word vectors. Counting words finds it nearly as well as tokenizing would."""
    if len(runs) == 1:
        yield bits
        return
    width = asked.bits[0].nbytes
    counts = [sum(word not in STOP_WORDS for word in _WORD.findall(run.text.lower())) for run in runs]
    stored, total, done = len(bits) // width, sum(counts) or 1, 0
    for count in counts:
        first = min(done * stored // total, stored - 1)
        done += count
        yield bits[first * width : max(done * stored // total, first + 1) * width]


def _around_the_best(quotes: Sequence[Quote]) -> list[Quote]:
    """The best, and as much of what adjoins it as an excerpt has room for."""
    chosen = [max(quotes)] if quotes else []
    while True:
        room = EXCERPT_CHARS - sum(len(one.text) + 1 for one in chosen)
        first, last = min((one.start for one in chosen), default=0), max((one.end for one in chosen), default=0)
        adjoining = [one for one in quotes if (one.end == first or one.start == last) and len(one.text) < room]
        if not adjoining:
            return chosen
        chosen.append(max(adjoining))
