"""Replace credentials with a label before text is stored or sent. Hashes and ids are left alone.

Every hook imports this, so its patterns are strings, compiled only once a text holds one of their cues.
"""

import binascii
import re
from collections.abc import Iterator

from wakeiq_client.masking import kubernetes, labels, places, private_keys, shapes
from wakeiq_client.masking.values import Span

MASK = "[masked]"
_SHORTEST = 10
_COLOUR = r"(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e)\[[\d;]{0,20}m"
_ESCAPE = rf"{_COLOUR}|\\{{1,8}}[nrt\"'/]|&quot;|</?(?:b|i|em|strong|code|tt)>"
_MEANINGS = {"n": "\n", "r": "\n", '"': '"', "'": "'", "/": "/", ";": '"'}
_BASE64 = r"(?a)(?<![\w+/-])[A-Za-z\d+/]{24,}+={0,2}"
_PERCENT_ESCAPE = r"(?i)%(?:0[9ad]|2[0267-9c]|3[a-f]|[57][b-d])"


def mask(text: str) -> tuple[str, set[str]]:
    """The text with its credentials masked, and the kinds that were found."""
    if len(text) < _SHORTEST:
        return text, set()
    found = [*_secrets(text), *_in_base64(text)]
    if not found:
        return text, set()
    pieces, kinds, read_to = [], set(), 0
    for start, end, kind in sorted(found, key=lambda span: span[0]):
        if start >= read_to:
            pieces += [text[read_to:start], MASK]
            kinds.add(kind)
        read_to = max(read_to, end)
    return "".join([*pieces, text[read_to:]]), kinds


def is_labelled_secret(key: str, value: object) -> bool:
    """For a mapping, whose key is the label that `mask` would look for in a text."""
    return isinstance(value, str) and labels.names_a_secret(key, value)


def _secrets(text: str) -> Iterator[Span]:
    yield from places.in_urls(text)
    for plain in _readings(text):
        lowered = labels.lowered(plain)
        yield from private_keys.find(plain)
        yield from shapes.find(plain, lowered)
        yield from places.in_commands(plain, lowered)
        yield from labels.find(plain, lowered)
        yield from places.in_literals_of_a_secret(plain)
        yield from kubernetes.find(plain)


def _in_base64(text: str) -> Iterator[Span]:
    """The whole of an encoded text that holds a secret."""
    for encoded in re.finditer(_BASE64, text):
        if len(encoded[0]) % 4 == 0:
            decoded = binascii.a2b_base64(encoded[0])
            if decoded.isascii() and any(_secrets(decoded.decode())):
                yield *encoded.span(), "secret in base64"


def _readings(text: str) -> list[str]:
    """Without colour codes, escapes and emphasis, which hide where a word starts. All else keeps its place."""
    text = text.replace("\\\n", "  ")  # a command that goes on in the next line
    if "\\" in text or "\x1b" in text or "&quot;" in text or "</" in text:
        text = re.sub(_ESCAPE, lambda escape: _MEANINGS.get(escape[0][-1], " ").rjust(len(escape[0])), text)
    if "%" not in text:
        return [text]
    # %20 may stand before a secret or inside one, so the text is read both ways.
    decoded = re.sub(_PERCENT_ESCAPE, lambda escape: chr(int(escape[0][1:], 16)).rjust(3), text)
    return [text] if decoded == text else [text, decoded]
