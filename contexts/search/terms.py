"""What search sees of a context: its text in passages, and marks for its tags, files and traits."""

import re
import zlib
from collections.abc import Sequence

from contexts.models import Context
from wakeiq.index import postings
from wakeiq.text.passages import passages
from wakeiq.text.terms import term_ids

TEXT_FIELDS = ("content", "summary", "rationale", "tags", "files", "derived")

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


def text_from(
    content: str, summary: str, rationale: str, tags: Sequence[str], files: Sequence[str], derived: Sequence[str]
) -> str:
    """The content, then whatever else the caller said. What was derived from the content would only count twice."""
    summary = "" if "summary" in derived or summary in content else summary
    labels = ", ".join([*(() if "tags" in derived else tags), *files])
    return "\n".join(filter(None, (content, summary, rationale, labels)))


def text_of(context: Context) -> str:
    return text_from(*(getattr(context, name) for name in TEXT_FIELDS))


def packed_terms(context: Context) -> bytes:
    marks = {mark("tag", tag) for tag in context.tags} | set(map(file_mark, context.files))
    if "?" in context.content[-200:]:
        marks.add(ASKS)
    if _TELLS_TIME.search(context.content[:2000].lower()):
        marks.add(TELLS_TIME)
    return postings.pack(map(term_ids, passages(text_of(context))), marks)
