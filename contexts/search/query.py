"""A query, read once: its terms, its vector, and the time, source or ids that it names."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

import numpy as np

from wakeiq.index import embedding
from wakeiq.index.embedding import Embedding
from wakeiq.language.dates import named_periods
from wakeiq.text.ids import CONTEXT_ID
from wakeiq.text.terms import STOP_WORDS, term_ids

_MOST_TERMS = 200
_ASKS_WHEN = re.compile(
    r"\b(?:when|how long|(?:what|which) (?:year|month|day|date|time)|how many (?:day|week|month|year)s)\b"
)
_ASKS_LATEST = re.compile(r"\b(?:latest|newest|most recent|current(?:ly)?|now(?:adays)?|these days)\b")
# Beside a time, these words name no subject: "what did we work on last week".
_ABOUT_ANYTHING = frozenset(
    """anything everything else new happen happened happening work worked working done change changed changes go going
    went get got show list tell summary summarise summarize recap activity progress session sessions note notes save
    saved decide decided discuss discussed talk talked since between from up please""".split()
)
_CLOSE_ENOUGH = 0.25  # the cosine from which meaning alone makes a match
_CLOSE_ENOUGH_IF_UNFAMILIAR = 0.6  # gibberish lands near anything with odd tokens in it
_FAMILIAR = 3.0  # letters per token
_STILL_SAYS_SOMETHING = 0.3  # what is left of a unit vector
_VAGUE = (
    *(".", "something", "某个东西", "что-то такое", "어떤 것"),
    *("xq zv kj", "丌 乜 亍", "щыж фюц", "뷁 쉛 뾱", "ヌヮヰ ぬゐ"),
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    lowered: str
    terms: list[int]
    embedding: Embedding | None
    periods: list[tuple[datetime, datetime]]
    is_only_about_time: bool

    @classmethod
    def read(cls, text: str, now: datetime) -> "Question":
        model = embedding.current(wait=True)
        terms = list(dict.fromkeys(term_ids(text, as_query=True)))[:_MOST_TERMS]
        meaning = embedding.embed_one(model, text) if model and terms else None
        periods, rest = named_periods(text, now)
        only_time = bool(periods) and set(re.findall(r"\w+", rest.casefold())) <= STOP_WORDS | _ABOUT_ANYTHING
        return cls(
            text, text.casefold(), terms, meaning if meaning and meaning.familiarity else None, periods, only_time
        )

    @classmethod
    def of_words(cls, text: str) -> "Question":
        """Without the model's time."""
        return cls(text, text.casefold(), list(dict.fromkeys(term_ids(text)))[:_MOST_TERMS], None, [], False)

    def subject(self, speakers: list[str]) -> "Question":
        """With two things taken out of its vector, since each would match many texts that are on another subject.

        One is the names of these speakers. The other is what all texts share of which the model can make little.
        """
        model = embedding.current()
        if not model or not self.embedding or not self.embedding.words or model.size != len(self.embedding.vector):
            return self
        names = filter(None, (embedding.embed_one(model, speaker) for speaker in speakers))
        vector = self.embedding.vector
        for unwanted in (_vagueness(model), *(name.vector for name in names)):
            vector = vector - (vector @ unwanted) * unwanted
        if (length := np.linalg.norm(vector)) < _STILL_SAYS_SOMETHING:
            return self
        return replace(self, embedding=replace(self.embedding, vector=vector / length))

    @property
    def asks_when(self) -> bool:
        return bool(_ASKS_WHEN.search(self.lowered))

    @property
    def asks_latest(self) -> bool:
        return bool(_ASKS_LATEST.search(self.lowered))

    @property
    def context_ids(self) -> list[str]:
        return CONTEXT_ID.findall(self.lowered) if "ctx_" in self.lowered else []

    @property
    def is_familiar(self) -> bool:
        """Whether the model knows its words. To it, any two texts in a script that it does not know look alike."""
        return self.embedding is not None and self.embedding.familiarity >= _FAMILIAR

    @property
    def close_enough(self) -> float:
        return _CLOSE_ENOUGH if self.is_familiar else _CLOSE_ENOUGH_IF_UNFAMILIAR

    def has_word(self, word: str) -> bool:
        return word in self.lowered and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", self.lowered))

    def names_source(self, source: str) -> bool:
        """A name counts anywhere. An ordinary word such as "git" counts only where it is said to be the source."""
        if not self.has_word(source.casefold()):
            return False
        name = re.escape(source.casefold())
        as_a_source = rf"\b(?:from|by|did|has|have|had) (?:the )?{name}\b|\b{name}(?:'s| said| says| wrote| saved)\b"
        return (source[0].isupper() and source in self.text) or bool(re.search(as_a_source, self.lowered))


@lru_cache(maxsize=1)
def _vagueness(model: embedding.Model) -> np.ndarray:
    total = np.sum([one.vector for one in model.embed(list(_VAGUE))], axis=0)
    return total / (np.linalg.norm(total) or 1)
