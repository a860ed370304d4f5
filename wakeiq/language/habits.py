"""Say whether a sentence that a person typed tells how they always want things done, and which sentences say the same.

These are logistic models on the words, and on the default embedding model's vector where the caller has one.
`benchmarks.fit_rules` writes their weights.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wakeiq.language import reader, sentences
from wakeiq.language.reader import Speaker
from wakeiq.text.terms import term_ids

WEIGHTS_FILE = Path(__file__).with_name("habits.npz")
# Nearly all that is longer was pasted.
_LONGEST_PROMPT = 1500
_FEWEST_WORDS = 2
_UNSEEN_TEXTS = 20  # so that among a few sentences, the words that they share still count
_DENIALS = frozenset(("no", "not", "never", "dont", "stop", "avoid"))
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# A quotation, a command, a table, markup, or an agent's question with the option that was picked.
_NOT_TYPED = re.compile(r"^\s*(?:[>$|<]|//|\[?\d\d:\d\d)| → ")


class Reading(NamedTuple):
    """Each is in log odds."""

    habit: float  # it shows a lasting wish, if only in passing: "push and open a draft PR"
    clear: float  # it is a rule as it stands: "never commit generated files"
    lifts: float  # it permits something, or takes a rule back: "merge without asking"
    again: float  # it complains of a broken rule, and so names what is not wanted: "you used npm again"


@dataclass(frozen=True)
class Weights:
    """The first three tables have a column for each part of a reading."""

    model: str  # the embedding model whose vectors it reads
    words: frozenset[str]
    rows: dict[str, int]  # by feature
    alone: np.ndarray  # of the features, where there is no vector
    beside_vector: np.ndarray
    of_vector: np.ndarray
    # How a rule is put ("never use…", "…again!") says nothing of its subject: those terms, and those directions.
    framing_terms: frozenset[int]
    framing: np.ndarray
    # Of 1, the words that two sentences share, and their cosine.
    alike_by_words: np.ndarray
    alike_with_vectors: np.ndarray


@cache
def weights() -> Weights:
    with np.load(WEIGHTS_FILE) as stored:
        words, names = (stored[name].tobytes().decode().split("\n") for name in ("words", "features"))
        tables = ("alone", "beside_vector", "of_vector", "framing", "alike_by_words", "alike_with_vectors")
        return Weights(
            model=str(stored["model"]),
            words=frozenset(words),
            rows={name: row for row, name in enumerate(names)},
            framing_terms=frozenset(stored["framing_terms"].tolist()),
            **{name: stored[name].astype(np.float32) for name in tables},
        )


def typed_sentences(prompt: str) -> list[str]:
    """Those that seem to be the person's own, each once."""
    if len(prompt) > _LONGEST_PROMPT:
        return []
    lines = [line for line in _FENCED.sub("", prompt).splitlines() if not _NOT_TYPED.search(line)]
    found = dict.fromkeys(sentence.removeprefix("- ") for line in lines for sentence in sentences.split(line))
    return [one for one in found if len(one) <= reader.CHARS_READ and len([*reader.words_of(one)]) >= _FEWEST_WORDS]


def read(sentence: str, prompt: str, cue: str, vector: np.ndarray | None) -> Reading:
    fitted = weights()
    found = features(sentence, prompt, cue, fitted.words)
    known = [name for name in found if name in fitted.rows]
    rows, values = [fitted.rows[name] for name in known], np.array([found[name] for name in known], np.float32)
    if vector is None:
        return Reading(*(values @ fitted.alone[rows]).tolist())
    return Reading(*(values @ fitted.beside_vector[rows] + vector @ fitted.of_vector).tolist())


def features(sentence: str, prompt: str, cue: str, vocabulary: frozenset[str]) -> dict[str, float]:
    found = reader.features(sentence, Speaker.PERSON, vocabulary, cue)
    # "Push without asking" permits, unless "never" came before it.
    in_context, is_denied = set(), False
    for word in reader.words_of(sentence):
        if word in vocabulary:
            in_context.add(f"<{'denied' if is_denied else 'stated'} {word}>")
        is_denied |= word in _DENIALS
    traits = [f"<prompt {(len(prompt) // 100).bit_length()}>", f"<asks {sentence.endswith(('?', '？'))}>"]
    return found | dict.fromkeys(in_context, 2 / (len(in_context) + 4) ** 0.5) | dict.fromkeys(traits, 1.0)


def likeness(texts: Sequence[str], vectors: np.ndarray | None) -> np.ndarray:
    """For each pair, the log odds that they are about the same rule. They may still disagree on it."""
    fitted, shared = weights(), shared_words(texts, weights().framing_terms)
    if vectors is None:
        return fitted.alike_by_words[0] + fitted.alike_by_words[1] * shared
    constant, of_words, of_cosine = fitted.alike_with_vectors
    return constant + of_words * shared + of_cosine * cosines(vectors, fitted.framing)


def cosines(vectors: np.ndarray, framing: np.ndarray) -> np.ndarray:
    subjects = vectors - vectors @ framing.T @ framing
    subjects /= np.linalg.norm(subjects, axis=1, keepdims=True).clip(min=1e-6)
    return subjects @ subjects.T


def shared_words(texts: Sequence[str], framing_terms: frozenset[int]) -> np.ndarray:
    """For each pair, the cosine of their terms, weighed by how rare those are among the texts."""
    holders = defaultdict(list)
    for number, text in enumerate(texts):
        for term in set(term_ids(text)) - framing_terms:
            holders[term].append(number)
    products = np.zeros((len(texts), len(texts)), np.float32)
    for numbers in holders.values():
        products[np.ix_(numbers, numbers)] += np.log((len(texts) + _UNSEEN_TEXTS) / (len(numbers) + 1)) ** 2
    lengths = np.sqrt(products.diagonal()).clip(min=1e-6)
    return products / np.outer(lengths, lengths)
