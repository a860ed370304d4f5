"""Private keys in PEM, whole or with their first line, their last line or both cut off."""

import re
from collections.abc import Iterator

from wakeiq_client.masking.values import Span, is_random

_KIND = "private key"
_BEGIN = r"-----BEGIN[ A-Z\d]{0,30} PRIVATE KEY(?: BLOCK)?-----"
_END = r"-{5,6}END[ A-Z\d]{0,30} PRIVATE KEY(?: BLOCK)?-----"  # a diff adds a dash
_WHOLE = rf"{_BEGIN}(?:(?!-----)[^`])*+{_END}"
# What may stand between two lines of a key: indents, line numbers, quotes, and the marks of a comment or a diff.
_GAP = r"""(?:[\s"',>#*|→]|[+-](?=\s)|(?<=\n)-(?!-)|(?<=\s)\d{1,6}+(?=[\s→:|]):?){1,80}+"""
_HEADERS = r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n]{1,99}+\s{1,80}+){0,4}+"
_LINE = r"[A-Za-z\d+/]{16,}+={0,2}"
_LINES = rf"(?<![A-Za-z\d+/]){_LINE}(?:{_GAP}{_LINE})*+"
_SHORT_LINE = r"[A-Za-z\d+/=]{1,17}+"
_OPENING = rf"(?:{_BEGIN}|Private-Lines: \d{{1,3}})(?:{_GAP})?{_HEADERS}"  # the second is PuTTY's
_CLOSING = rf"(?:{_GAP}{_SHORT_LINE}){{0,2}}(?:{_GAP})?{_END}"
# How the base64 of a key starts, and that of no certificate or public key: RSA, PKCS #8, elliptic curves, OpenSSH.
_FIRST_BYTES = r"\+?(?:MII...IBA(?:AK|DA)|M[CH].CAQ(?:EE|Aw)|MI..Ag(?:EAMB|EBB)|b3BlbnNzaC1rZXktdjE)"
_CUES = (" PRIVATE KEY", "Private-Lines", "IBAAK", "IBADA", "CAQEE", "CAQAw", "AgEAMB", "AgEBB", "b3BlbnNzaC1rZXktdjE")
_TELLING_CHARS = 200


def find(text: str) -> Iterator[Span]:
    if not any(map(text.__contains__, _CUES)):
        return
    yield from ((*key.span(), _KIND) for key in re.finditer(_WHOLE, text))
    opened_at = {opening.end(): opening.start() for opening in re.finditer(_OPENING, text)}
    for lines in re.finditer(_LINES, text):
        closing = re.compile(_CLOSING).match(text, lines.end())
        is_closed = closing and is_random(lines[0][:_TELLING_CHARS])
        if lines.start() in opened_at or is_closed or re.match(_FIRST_BYTES, lines[0]):
            end = closing.end() if closing else _after_a_short_last_line(text, lines.end())
            yield opened_at.get(lines.start(), lines.start()), end, _KIND


def _after_a_short_last_line(text: str, end: int) -> int:
    last = re.compile(f"{_GAP}({_SHORT_LINE})").match(text, end)
    return last.end() if last and (last[1].endswith("=") or is_random(last[1])) else end
