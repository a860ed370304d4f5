"""An agent's message as the statements that could be quoted from it, each with the line that leads in to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wakeiq.language import sentences
from wakeiq_client.shared import clip

_CHARS_READ = 4000  # at each end of a message
_MARK = re.compile(r"(?P<heading>#{1,6} )|(?P<item>(?:[-*+•]|\d{1,2}[.)]) (?:\[[ x]\] )?)|> ")
_DATA = re.compile(r'\||\{?"\w{1,40}": |</?\w{1,20}>$')  # a row of a table, or JSON or a tag with no fence
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_LONGEST_LEAD_IN = 120


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    start: int
    place: int  # among the message's statements
    line: str
    lead_in: str  # the heading, or the line that ends in a colon, under which it stands
    is_item: bool
    is_heading: bool
    is_nested: bool


def of(message: str) -> list[Statement]:
    """Code and data state nothing."""
    found: list[Statement] = []
    lead_in, has_items = "", False
    for offset, indent, line in _prose_lines(message):
        mark = _MARK.match(line)
        kind, skipped = (mark.lastgroup, mark.end()) if mark else (None, 0)
        body, is_item = line[skipped:], kind == "item"
        is_heading = kind == "heading" or (not is_item and body.startswith("**") and body.rstrip(":").endswith("**"))
        if is_heading or (has_items and not is_item):
            lead_in, has_items = "", False
        has_items |= is_item
        for start, end in sentences.spans(body):
            if any(map(str.isalpha, text := _plain(body[start:end]))):
                found.append(
                    Statement(
                        text, offset + skipped + start, len(found), body, lead_in, is_item, is_heading, indent > 0
                    )
                )
        if found and not is_item and (is_heading or body.rstrip("*").endswith(":")):
            lead_in, has_items = found[-1].text[-_LONGEST_LEAD_IN:], False
    return found


def in_its_line(statement: Statement, most_chars: int) -> str:
    """With as much of its line as fits. The sentences before it come first, since they say what "this" is."""
    line = [_plain(sentence) for sentence in sentences.split(statement.line)]
    start = line.index(statement.text)
    end = start + 1
    while start and len(" ".join(line[start - 1 : end])) <= most_chars:
        start -= 1
    while end < len(line) and len(" ".join(line[start : end + 1])) <= most_chars:
        end += 1
    return clip(" ".join(line[start:end]), most_chars)


def joined(texts: Sequence[str]) -> str:
    """On one line. An item of a list has no stop of its own."""
    stopped = [text if text.endswith((*sentences.STOPS, ":", "…")) else f"{text};" for text in texts[:-1]]
    return " ".join([*stopped, *texts[-1:]])


def _prose_lines(message: str) -> Iterator[tuple[int, int, str]]:
    offset, is_code = 0, False
    for line in message.split("\n"):
        stripped = line.strip()
        is_near_an_end = min(offset, len(message) - offset) < _CHARS_READ
        if stripped.startswith("```"):
            is_code = not is_code
        elif stripped and is_near_an_end and not (is_code or _DATA.match(stripped)):
            indent = len(line) - len(line.lstrip())
            yield offset + indent, indent, stripped[:_CHARS_READ]
        offset += len(line) + 1


def _plain(sentence: str) -> str:
    """Without links' addresses, and without the stars of bold text, which may run over a sentence's end."""
    pieces = _LINK.sub(r"\1", sentence).split("`")
    pieces[::2] = [piece.replace("**", "") for piece in pieces[::2]]
    return " ".join("`".join(pieces).split())
