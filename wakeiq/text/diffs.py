"""Word-by-word differences between two texts, for people to read."""

import re
from difflib import SequenceMatcher

_WORDS = re.compile(r"\w+|\s+|[^\w\s]")
_MOST_COMPARED = 3000  # matching is quadratic; a larger change shows as one replacement
_AROUND = 120


def word_diff(before: str, after: str) -> list[tuple[str, str]]:
    """Pieces tagged span (kept), del or ins. Long kept stretches are shortened."""
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    head = _common(old, new)
    tail = _common(old[head:][::-1], new[head:][::-1])
    old_part, new_part = old[head : len(old) - tail], new[head : len(new) - tail]
    changes = [("replace", 0, len(old_part), 0, len(new_part))]
    if len(old_part) + len(new_part) <= _MOST_COMPARED:
        changes = list(SequenceMatcher(str.isspace, old_part, new_part, autojunk=False).get_opcodes())
    pieces = [("span", old[:head])]
    for kind, old_start, old_end, new_start, new_end in changes:
        if kind == "equal":
            pieces.append(("span", old_part[old_start:old_end]))
        else:
            pieces += [("del", old_part[old_start:old_end]), ("ins", new_part[new_start:new_end])]
    pieces.append(("span", old[len(old) - tail :]))
    return [(tag, _shortened("".join(words), _AROUND if tag == "span" else 5000)) for tag, words in pieces if words]


def _common(first: list[str], second: list[str]) -> int:
    differing = (place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def _shortened(text: str, around: int) -> str:
    return text if len(text) <= 3 * around else f"{text[:around]} […] {text[-around:]}"
