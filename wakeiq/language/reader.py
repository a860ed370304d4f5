"""Say what a prompt, a sentence of an agent or a note is, with a chance for each kind.

It is a logistic model on the words, on what the transcript shows, and on the default embedding model's vector where
the caller has one. `benchmarks.fit_reader` writes its weights. A reading is a guess: rank by it, never discard by it.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from wakeiq.index import embedding
from wakeiq.index.embedding import Embedding
from wakeiq.text.terms import unaccented

WEIGHTS_FILE = Path(__file__).with_name("reader.npz")
CHARS_READ = 400
RARE = "<rare>"  # stands for any word outside the vocabulary, which is mostly what names a subject

_SYLLABLES = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # kana, Han and Hangul
_WORD = re.compile(rf"([{_SYLLABLES}])|([^\W{_SYLLABLES}]+(?:[./]\w+)*)")


class Kind(StrEnum):
    SUBJECT = auto()  # names something that can be looked up: "why is the queue in SQLite"
    ROUTINE = auto()  # "commit this", "yes, go on", "WIP"
    FOLLOW_UP = auto()  # makes sense only in its own session: "fix the second one too"
    RESUME = auto()  # "where were we"
    CORRECTION = auto()  # "no, the other file"
    RULE = auto()  # meant to hold beyond this task: "never push to main"
    ORDER = auto()  # wholly an order to remember something that lasts
    PASTED = auto()  # a log, a plan or a reviewer's comment
    FINDING = auto()  # states a fact, a cause or a choice
    CHANGE = auto()  # tells that something is no longer as it was
    ANNOUNCEMENT = auto()  # "Let me read the file."
    PROGRESS = auto()  # "All tests pass.", "Both reviewers approve."
    OPEN = auto()  # an item that is left undone
    DECISION = auto()
    RESEARCH = auto()
    EDIT = auto()
    COMMAND = auto()


class Speaker(StrEnum):
    PERSON = auto()
    AGENT = auto()
    NOTE = auto()  # saved or imported, as a commit is


_ANYONES = (Kind.FINDING, Kind.CHANGE)
KINDS_OF = {
    Speaker.PERSON: (
        *(Kind.SUBJECT, Kind.ROUTINE, Kind.FOLLOW_UP, Kind.RESUME),
        *(Kind.CORRECTION, Kind.RULE, Kind.ORDER, Kind.PASTED),
        *_ANYONES,
    ),
    Speaker.AGENT: (Kind.ANNOUNCEMENT, Kind.PROGRESS, Kind.OPEN, *_ANYONES),
    Speaker.NOTE: (Kind.ROUTINE, Kind.DECISION, Kind.RESEARCH, Kind.EDIT, Kind.COMMAND, *_ANYONES),
}
_COLUMNS = {kind: column for column, kind in enumerate(Kind)}


@dataclass(frozen=True, slots=True)
class Reading:
    speaker: Speaker
    log_odds: np.ndarray  # in the order of `Kind`

    def chance(self, kind: Kind) -> float:
        """It is 0 for a kind that this speaker's texts never are."""
        if kind not in KINDS_OF[self.speaker]:
            return 0.0
        return (1 + math.tanh(self.log_odds.item(_COLUMNS[kind]) / 2)) / 2

    def says(self, kind: Kind) -> bool:
        return self.chance(kind) >= 0.5


@dataclass(frozen=True)
class Weights:
    """Each table has a column for each kind."""

    model: str  # the embedding model whose vectors it reads
    words: frozenset[str]
    rows: dict[str, int]  # by feature
    alone: np.ndarray  # of the features, where there is no vector
    beside_vector: np.ndarray
    of_vector: np.ndarray


@cache
def weights() -> Weights:
    with np.load(WEIGHTS_FILE) as stored:
        words, names = (stored[name].tobytes().decode().split("\n") for name in ("words", "features"))
        tables = [stored[name].astype(np.float32, order="C") for name in ("alone", "beside_vector", "of_vector")]
        return Weights(str(stored["model"]), frozenset(words), {name: row for row, name in enumerate(names)}, *tables)


def read(
    text: str, speaker: Speaker, meaning: Embedding | None = None, *, cue: str = "", is_first: bool | None = None
) -> Reading:
    """`meaning` is the text's own, by the current model. `cue` is "rejection" or "interruption" if it follows one."""
    fitted = weights()
    found = features(text, speaker, fitted.words, cue, is_first)
    known = {row: value for name, value in found.items() if (row := fitted.rows.get(name)) is not None}
    rows, values = list(known), np.fromiter(known.values(), np.float32)
    if meaning and reads_vectors():
        return Reading(speaker, values @ fitted.beside_vector.take(rows, axis=0) + meaning.vector @ fitted.of_vector)
    return Reading(speaker, values @ fitted.alone.take(rows, axis=0))


def read_prompt(text: str) -> Reading:
    """With its vector, which the prompt hook has just made. Never call it inside a transaction."""
    model = embedding.current()
    return read(text, Speaker.PERSON, embedding.embed_one(model, text) if model and reads_vectors() else None)


def reads_vectors() -> bool:
    model = embedding.current()
    return model is not None and model.name == weights().model


def features(
    text: str, speaker: Speaker, vocabulary: frozenset[str], cue: str = "", is_first: bool | None = None
) -> dict[str, float]:
    """A person's case and punctuation are no feature, so that they cannot sway a reading."""
    words = [word if word in vocabulary else RARE for word in words_of(text)]
    said = {*words, *map(" ".join, pairwise(words))}
    found = dict.fromkeys(said, 2 / (len(said) + 4) ** 0.5)
    traits = [
        f"first {' '.join(words[:1])}",
        f"opens {' '.join(words[:2])}",
        f"last {' '.join(words[-1:])}",
        f"{speaker}",
        f"cue {cue}",
        f"is first {is_first}",
    ]
    if speaker != Speaker.NOTE:  # the notes that it learned from were written for it, so their lengths mean nothing
        sizes = {"words": len(words), "rare": words.count(RARE), "size": len(text) // CHARS_READ}
        traits += [f"{speaker} {name} {size.bit_length()}" for name, size in sizes.items()]
    if speaker == Speaker.AGENT:
        traits += [
            f"{end} mark {mark}" for end, mark in (("first", text[:1]), ("last", text[-1:])) if not mark.isalnum()
        ]
    return found | {f"<{trait}>": 1.0 for trait in traits}


def words_of(text: str) -> Iterator[str]:
    """In Chinese, Japanese and Korean, each character counts as a word."""
    plain = unaccented(text[:CHARS_READ]).casefold().replace("'", "").replace("’", "")
    for character, word in _WORD.findall(plain):
        yield character or (word if word.isalpha() else "<number>" if word[0].isdigit() else "<name>")
