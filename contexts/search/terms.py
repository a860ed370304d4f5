"""What search sees of a context: its text in passages, and marks for its tags, files and traits."""

import re
import zlib

from contexts.models import Context
from contexts.queries import TextRow
from wakeiq.index import postings
from wakeiq.text.passages import passages
from wakeiq.text.terms import term_ids

_TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tomorrow|tonight|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:last|next|this|past) (?:week|weekend|month|year|night|summer|winter|spring|fall)"
    r"|january|february|march|april|june|july|august|september|october|november|december"
    r"|(?:19|20)\d\d|\d+ (?:days|weeks|months|years))\b"
)


def mark(kind: str, value: str = "") -> int:
    return zlib.crc32(f"\0{kind}:{value.casefold()}".encode())


def file_mark(path: str) -> int:
    return mark("file", path.replace("\\", "/").removeprefix("./"))


ASKS = mark("asks")
TELLS_TIME = mark("tells time")


def text_of(context: Context | TextRow) -> str:
    """The content, then whatever else the caller said. What was derived from the content would only count twice."""
    is_implied = "summary" in context.derived or context.summary in context.content
    tags = [] if "tags" in context.derived else context.tags
    parts = (context.content, "" if is_implied else context.summary, context.rationale, ", ".join(tags + context.files))
    return "\n".join(filter(None, parts))


def packed_terms(context: Context) -> bytes:
    marks = {mark("tag", tag) for tag in context.tags} | set(map(file_mark, context.files))
    if "?" in context.content[-200:]:
        marks.add(ASKS)
    if _TELLS_TIME.search(context.content[:2000].lower()):
        marks.add(TELLS_TIME)
    return postings.pack(map(term_ids, passages(text_of(context))), marks)
