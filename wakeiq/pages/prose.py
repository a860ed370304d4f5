"""Set what was said in a conversation for reading: code, bold and headings, and the words that were searched for.

Agents write Markdown. A full parser takes longer than a page may, and would make links and images of pasted text.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.utils.html import escape
from django.utils.safestring import mark_safe

from wakeiq.text.markup import BOLD

_MARKUP = re.compile(
    rf"""
    ^[ ]*```[^`\n]*\n(?P<pre>(?s:.*?))(?:\n[ ]*```[ ]*(?:\n+|\Z)|\Z)
    |(?P<table>^\|[^\n]*(?:\n\|[^\n]*)+)\n*
    |^\#{{1,6}}[ ](?P<heading>[^\n]+)
    |`(?P<code>[^`\n]+)`
    |{BOLD}
    |^(?P<rule>)-{{3,}}$\n*
    """,
    re.MULTILINE | re.VERBOSE,
)
_HEADING_MARK = re.compile(r"^#+ |(?<= )##+ ")
_TAGS = {"pre": "pre", "table": "pre", "heading": "strong", "code": "code", "strong": "strong", "rule": ""}
# A text that is not much longer than its opening is shown whole.
_OPENING_CHARS = 900
_OPENING_LINES = 14
_WORTH_FOLDING = 300


@dataclass(frozen=True)
class Prose:
    opening: str
    rest: str
    rest_length: int
    rest_has_a_match: bool


def of(text: str, words: Sequence[str] = ()) -> Prose:
    sought = re.compile(f"({'|'.join(map(re.escape, words))})", re.IGNORECASE) if words else None
    cut, opening, rest = _fold_at(text), [], []
    for tag, start, end in _runs(text):
        if start < cut:
            opening.append(_element(tag, text[start : min(end, cut)], sought))
        if end > cut:
            rest.append(_element(tag, text[max(start, cut) : end], sought))
    has_a_match = bool(sought and sought.search(text, cut))
    return Prose(mark_safe("".join(opening)), mark_safe("".join(rest)), len(text) - cut, has_a_match)


def marked(text: str, words: Sequence[str]) -> str:
    """For a short text, which is not folded. Only whole words are marked."""
    sought = re.compile(rf"(?<![A-Za-z0-9])({'|'.join(map(re.escape, words))})(?![A-Za-z0-9])") if words else None
    return mark_safe("".join(_element(tag, text[start:end], sought) for tag, start, end in _runs(text)))


def inline(line: str) -> str:
    """For an excerpt, which is on one line."""
    line = _HEADING_MARK.sub("", line)  # else all of the line would be a heading
    return mark_safe("".join(_element(tag, line[start:end], None) for tag, start, end in _runs(line)))


def _fold_at(text: str) -> int:
    """After a line if there is one, else after a word."""
    most = len("".join(text[:_OPENING_CHARS].splitlines(keepends=True)[:_OPENING_LINES]))
    if len(text) - most < _WORTH_FOLDING:
        return len(text)
    return text.rfind("\n", most // 2, most) + 1 or text.rfind(" ", most // 2, most) + 1 or most


def _runs(text: str) -> Iterator[tuple[str, int, int]]:
    """Each stretch's tag, or none for plain text, and where it starts and ends."""
    position = 0
    for found in _MARKUP.finditer(text):
        assert found.lastgroup
        yield "", position, found.start()
        yield _TAGS[found.lastgroup], *found.span(found.lastgroup)
        position = found.end()
    yield "", position, len(text)


def _element(tag: str, text: str, sought: re.Pattern[str] | None) -> str:
    if tag == "strong":
        text = text.replace("`", "")
    pieces = [escape(piece) for piece in (sought.split(text) if sought else [text])]
    inner = "".join(f"<mark>{piece}</mark>" if place % 2 else piece for place, piece in enumerate(pieces))
    return f"<{tag}>{inner}</{tag}>" if tag else inner
