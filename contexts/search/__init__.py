"""Search, and whatever else is answered from a project's index. This module is the only way in."""

from contexts.search import rivals, terms
from contexts.search.dialogues import SESSION_GAP_SECONDS
from contexts.search.excerpts import joined, quote
from contexts.search.filters import EVERYONE, Filters, State
from contexts.search.last_word import endings
from contexts.search.mentions import Mention, related
from contexts.search.pipeline import Stages, find
from contexts.search.query import Question
from contexts.search.ranking import Hit
from contexts.search.selection import Facts, Match, Selection, has_turns, select
from contexts.search.surroundings import Surroundings, around
from contexts.search.terms import is_about_any, packed_terms, text_of

__all__ = [
    "EVERYONE",
    "SESSION_GAP_SECONDS",
    "Facts",
    "Filters",
    "Hit",
    "Match",
    "Mention",
    "Question",
    "Selection",
    "Stages",
    "State",
    "Surroundings",
    "around",
    "endings",
    "find",
    "has_turns",
    "is_about_any",
    "joined",
    "packed_terms",
    "quote",
    "related",
    "rivals",
    "select",
    "terms",
    "text_of",
]
