"""A query, read once: its terms, its vector, and the time that it names."""

import re
from dataclasses import dataclass
from datetime import datetime

from wakeiq.index import embedding
from wakeiq.index.embedding import Embedding
from wakeiq.text.dates import named_periods
from wakeiq.text.terms import term_ids

_MOST_TERMS = 200
_ASKS_WHEN = re.compile(
    r"\b(?:when|how long|(?:what|which) (?:year|month|day|date|time)|how many (?:day|week|month|year)s)\b"
)
# The cosine from which meaning alone makes a match. Gibberish lands near anything with odd tokens in it.
_CLOSE_ENOUGH, _CLOSE_ENOUGH_IF_UNFAMILIAR, _FAMILIAR = 0.25, 0.6, 3.0


@dataclass(frozen=True, slots=True)
class Question:
    lowered: str
    terms: list[int]
    embedding: Embedding | None
    periods: list[tuple[datetime, datetime]]
    asks_when: bool

    @classmethod
    def read(cls, text: str, now: datetime) -> "Question":
        model = embedding.current(wait=True)
        terms = list(dict.fromkeys(term_ids(text, as_query=True)))[:_MOST_TERMS]
        meaning = embedding.embed_one(model, text) if model and terms else None
        lowered = text.casefold()
        return cls(
            lowered,
            terms,
            meaning if meaning and meaning.familiarity else None,
            named_periods(text, now)[0],
            bool(_ASKS_WHEN.search(lowered)),
        )

    @property
    def close_enough(self) -> float:
        return (
            _CLOSE_ENOUGH if self.embedding and self.embedding.familiarity >= _FAMILIAR else _CLOSE_ENOUGH_IF_UNFAMILIAR
        )

    def names(self, source: str) -> bool:
        return source in self.lowered and bool(re.search(rf"(?<!\w){re.escape(source)}(?!\w)", self.lowered))
