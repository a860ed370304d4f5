"""A word that no context has may be the start of one, such as `auth`, or a slip, such as `kuberentes`."""

import re
from difflib import SequenceMatcher

import numpy as np

from contexts import queries
from contexts.search import terms
from contexts.search.index import ProjectIndex
from contexts.search.query import Question
from wakeiq.language.passages import passages
from wakeiq.text.terms import FAMILY_CHARS, term_ids, unaccented

_LONGEST_QUERY = 6  # terms; a longer one finds enough without
_MOST_RELATIVES = 8
_RARE = 200
_SHORTEST_SLIP = 6
_ALIKE = 0.85  # of their letters, for one word to be a slip for another


def with_near_words(index: ProjectIndex, question: Question, allowed: np.ndarray) -> list[int]:
    """The question's terms, each unknown one replaced by those that it may stand for."""
    if len(question.terms) > _LONGEST_QUERY or not (unknown := _unknown(index, question.terms, allowed)):
        return question.terms
    found = list(question.terms)
    for word in re.findall(rf"\b[a-z]{{{FAMILY_CHARS},}}\b", unaccented(question.lowered)):
        if (term := term_ids(word)[0]) in unknown:
            near = [other for other in _relatives(index, word, term, allowed) if _may_stand_for(word, other)]
            if near:
                found = [one for one in found if one != term] + [term_ids(other)[0] for other in near]
    return list(dict.fromkeys(found))


def _unknown(index: ProjectIndex, terms: list[int], allowed: np.ndarray) -> set[int]:
    """A rare word counts only where the reader may see it, or a search would tell what a colleague has typed."""
    most = _RARE if index.slots.private_to.any() else 0
    rare = [term for term, count in zip(terms, index.postings.frequencies(terms), strict=True) if count <= most]
    return {term for term in rare if not allowed[index.passages.slot[index.postings.lookup([term])[1]]].any()}


def _relatives(index: ProjectIndex, word: str, term: int, allowed: np.ndarray) -> list[str]:
    """The index holds no words, so each of the commonest terms that begin alike is looked up in one text."""
    family, found = index.postings.family(term)
    is_allowed = allowed[index.passages.slot[found]]
    _, firsts, counts = np.unique(family[is_allowed], return_index=True, return_counts=True)
    examples = found[is_allowed][firsts[np.argsort(-counts, kind="stable")[:_MOST_RELATIVES]]]
    slots = index.passages.slot[examples]
    texts = queries.texts(index.slots.id[slots].tolist()) if len(slots) else {}
    words = set()
    for slot, position in zip(slots.tolist(), (examples - index.slots.first_passage[slots]).tolist(), strict=True):
        if row := texts.get(int(index.slots.id[slot])):
            passage = "".join(passages(terms.text_of(row))[position : position + 1])
            words.update(re.findall(rf"{word[:FAMILY_CHARS]}[a-z]*", unaccented(passage).casefold()))
    return sorted(words)


def _may_stand_for(word: str, other: str) -> bool:
    is_slip = len(word) >= _SHORTEST_SLIP and SequenceMatcher(None, word, other).ratio() >= _ALIKE
    return other.startswith(word) or is_slip
