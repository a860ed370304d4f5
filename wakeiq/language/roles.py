"""The part that a text plays in the story of some work, or that a prompt asks to be told.

Each role is a logistic model on the reader's view of the text, on its words, and on where it stands in its message.
It needs no vector, so old turns are read without the embedding model. `benchmarks.fit_roles` writes its weights.
"""

import json
import math
from enum import StrEnum, auto
from functools import cache, lru_cache
from pathlib import Path

from wakeiq.language import reader
from wakeiq.language.reader import KINDS_OF, Speaker
from wakeiq.language.statements import Statement

WEIGHTS_FILE = Path(__file__).with_name("roles.json")
_SURE = 5  # log-odds beyond which the reader says no more


class Role(StrEnum):
    REQUEST = auto()  # names what a session is for
    RESULT = auto()  # tells how the work came out, unlike "Done." or "All tests pass."
    OPEN = auto()  # names a piece of work that is left undone
    REASON = auto()  # tells why the code is as it is, or what breaks it
    ASKS_OVERVIEW = auto()  # "catch me up on", without the time that it names
    ASKS_OPEN = auto()  # "what is still open"


@cache
def _fitted() -> tuple[frozenset[str], dict[str, dict[str, float]]]:
    stored = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return frozenset(stored["words"].split()), stored["weights"]


def of_turn(role: Role, text: str, speaker: Speaker = Speaker.PERSON) -> float:
    """The chance that it has this role."""
    return chance(turn_features(text, speaker, _fitted()[0]), _fitted()[1][role])


@lru_cache(maxsize=4096)  # each briefing on a branch reads the same reports
def of_statement(statement: Statement) -> dict[Role, float]:
    words, weights = _fitted()
    found = statement_features(statement, words)
    return {role: chance(found, weights[role]) for role in (Role.RESULT, Role.OPEN, Role.REASON)}


def chance(features: dict[str, float], weights: dict[str, float]) -> float:
    log_odds = sum(value * weights.get(name, 0) for name, value in features.items())
    return (1 + math.tanh(log_odds / 2)) / 2


def turn_features(text: str, speaker: Speaker, vocabulary: frozenset[str]) -> dict[str, float]:
    log_odds = dict(zip(reader.Kind, reader.read(text, speaker).log_odds.tolist(), strict=True))
    read = {f"<read {kind}>": max(-1, min(1, log_odds[kind] / _SURE)) for kind in KINDS_OF[speaker]}
    return reader.features(text, speaker, vocabulary) | read


def statement_features(statement: Statement, vocabulary: frozenset[str]) -> dict[str, float]:
    above = [word for word in reader.words_of(statement.lead_in) if word in vocabulary]
    traits = [
        f"place {statement.place.bit_length()}",
        f"item {statement.is_item}",
        f"heading {statement.is_heading}",
        f"code {'`' in statement.text}",
    ]
    return (
        turn_features(statement.text, Speaker.AGENT, vocabulary)
        | {f"<under {word}>": 1.5 / (len(above) + 2) ** 0.5 for word in above}
        | {f"<{trait}>": 1.0 for trait in traits}
    )
