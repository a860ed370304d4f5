"""When two texts say the same thing for certain, and how two that look alike differ."""

import hashlib
import re
import unicodedata

from wakeiq.language import contrasts

_TOKEN = re.compile(r"`[^`]*`|\"[^\"]*\"|\S+")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?[,.:;]?")
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "it's": "it is", "you're": "you are"}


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
    first, second = contrasts.Wording.of(one), contrasts.Wording.of(other)
    for reason, differ in contrasts.CHECKS.items():
        if differ(first, second):
            return "conflict", reason
    return "duplicate", "the same words" if first.words == second.words else "similar meaning"


def cannot_be_opposites(one: str, other: str) -> bool:
    """As far as words can show it. Beyond `difference`, it doubts a lone negation, and one word put for two."""
    first, second = contrasts.Wording.of(one), contrasts.Wording.of(other)
    if bool(first.denials) != bool(second.denials) or contrasts.unmatched_words(first, second) in ((1, 2), (2, 1)):
        return False
    return difference(one, other)[0] == "duplicate"
