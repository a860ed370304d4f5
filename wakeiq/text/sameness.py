"""When two bullets say the same thing for certain, and how two that look alike differ."""

import hashlib
import re
import unicodedata

_TOKEN = re.compile(r"`[^`]*`|\"[^\"]*\"|\S+")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?[,.:;]?")
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "it's": "it is", "you're": "you are"}
_NEGATIONS = frozenset(
    "not no never avoid without nothing none nobody neither nor stop forbid forbidden disable".split()
)
_OPPOSITES = [
    set(pair.split("/"))
    for pair in """before/after first/last more/less min/max minimum/maximum true/false on/off sync/async tabs/spaces
    allow/deny include/exclude increase/decrease add/remove public/private required/optional""".split()
]


def tokens(text: str) -> list[str]:
    """The text without its capitals at word starts, contractions, "the", spacing and closing full stop.

    Anything that may be code or a name keeps every character: `-v` is not `-V`, and "US" is not "us".
    """
    text = unicodedata.normalize("NFC", text).translate(str.maketrans("’‘“”", "''\"\"")).strip()
    if "\n" in text:  # in a snippet even the indentation may matter
        return [text]
    found: list[str] = []
    for token in _TOKEN.findall(re.sub(r"(?<=[\w)`\"'])[.!。]$", "", text)):
        if _PLAIN_WORD.fullmatch(token) and token[1:] == token[1:].lower() and (len(token) > 1 or not found):
            token = token.lower()
            found += _CONTRACTIONS.get(token, token.replace("n't", " not")).split() if token != "the" else []
        else:
            found.append(token)
    return found or [text]


def meaning_key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b("\0".join(tokens(text)).encode(), digest_size=8).digest(), signed=True)


def difference(one: str, other: str) -> tuple[str, str]:
    """For two texts that look alike: "conflict" or "duplicate", and why."""
    first, second = (
        [word for token in tokens(text) for word in re.findall(r"[\w.+-]*\w", token.lower())] for text in (one, other)
    )
    only_first, only_second = set(first) - set(second), set(second) - set(first)
    if bool(_NEGATIONS & set(first)) != bool(_NEGATIONS & set(second)):
        return "conflict", "one is negated"
    if first != second and not only_first and not only_second:
        return "conflict", "the same words in another order"
    if all(any(word[0].isdigit() for word in words) for words in (only_first, only_second)):
        return "conflict", "the numbers differ"
    if any(pair & only_first and pair & only_second for pair in _OPPOSITES):
        return "conflict", "opposite words"
    if len(only_first) == len(only_second) == 1:
        return "conflict", "one word differs"
    return "duplicate", "the same words" if first == second else "similar meaning"
