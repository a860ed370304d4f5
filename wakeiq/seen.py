"""The guard against acting on an old page: an action says which state it saw, and is refused if that has changed.

A state is a few facts by name, such as `{"its status": "claimed by codex"}`. A page carries only their marks, in the
hidden field `seen`. Facts are compared one by one, so that the refusal can say what the news is.
"""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.text import Truncator, capfirst

from wakeiq.errors import Conflict

FIELD = "seen"
_NEWS_CHARS = 500

State = Mapping[str, object]
Marks = dict[str, str]


@dataclass(frozen=True)
class Told:
    """A fact that is compared by something which would mean nothing to a person, such as a row's id."""

    identity: object
    words: str

    def __str__(self) -> str:
        return self.words


def mark(fact: object) -> str:
    """Browsers send every line break as CRLF, which is no change."""
    compared = fact.identity if isinstance(fact, Told) else fact
    text = "" if compared is None else str(compared).replace("\r", "")
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def marks(state: State) -> Marks:
    return {name: mark(fact) for name, fact in state.items()}


def to_field(given: Marks) -> str:
    return json.dumps(given, separators=(",", ":"))


def from_field(posted: str | None) -> Marks:
    try:
        found = json.loads(posted or "{}")
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise Conflict("This page does not say what it showed, so nothing was done. Load it again.")
    return found


def require_unchanged(seen: Marks, now: State) -> None:
    """A fact that is missing on either side is not compared. If the thing is gone, its operation says so."""
    news = {
        name: Truncator(str(fact or "empty")).chars(_NEWS_CHARS)
        for name, fact in now.items()
        if seen.get(name, mark(fact)) != mark(fact)
    }
    if not news:
        return
    told = " ".join(f"{capfirst(name.replace('_', ' '))} is now “{words}”." for name, words in news.items())
    beside_fields = {
        name: f"Someone changed this meanwhile. It is now “{words}”. Save again to replace that."
        for name, words in news.items()
    }
    raise Conflict(f"This has changed meanwhile, so nothing was done. {told}", fields=beside_fields)
