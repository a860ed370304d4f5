"""What search sees of a context: its text in passages, and marks for its tags, files and traits."""

import re
import zlib
from collections.abc import Iterable

from contexts.models import Context, Origin
from contexts.queries import TextRow
from wakeiq.index import postings
from wakeiq.language import paths
from wakeiq.language.passages import passages
from wakeiq.language.substance import only_announces
from wakeiq.text.terms import term_ids

_PATHS_READ_CHARS = 20_000
_DISTINCTIVE_NAME = re.compile(r"[a-z][_-][a-z]|[a-z][A-Z]|^\w{9}")
_TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tomorrow|tonight|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:last|next|this|past) (?:week|weekend|month|year|night|summer|winter|spring|fall)"
    r"|january|february|march|april|june|july|august|september|october|november|december"
    r"|(?:19|20)\d\d|\d+ (?:days|weeks|months|years))\b"
)


def mark(kind: str, value: str = "") -> int:
    return zlib.crc32(f"\0{kind}:{value.casefold()}".encode())


def file_mark(path: str) -> int:
    return mark("file", paths.normal_path(path))


def spellings(path: str) -> list[str]:
    """The ways in which a text may name this file. A plain name such as `index.ts` could be any folder's."""
    whole, *shorter = paths.endings(path)
    return [whole, *(ending for ending in shorter if "/" in ending or _DISTINCTIVE_NAME.search(ending))]


def files_of(context: Context) -> set[str]:
    """Those that it lists, and those that its text names. A turn is about too many."""
    in_text = [] if context.origin == Origin.CAPTURED else paths.named_paths(context.content[:_PATHS_READ_CHARS])
    return {paths.normal_path(path).casefold() for path in (*context.files, *in_text)}


def is_about_any(context: Context, files: Iterable[str]) -> bool:
    return not files_of(context).isdisjoint(spelling.casefold() for path in files for spelling in spellings(path))


ASKS = mark("asks")
ANNOUNCES = mark("announces")
TELLS_TIME = mark("tells time")


def text_of(context: Context | TextRow) -> str:
    """The content, then whatever else the caller said. What was derived from the content would only count twice."""
    is_implied = "summary" in context.derived or context.summary in context.content
    tags = [] if "tags" in context.derived else context.tags
    parts = (context.content, "" if is_implied else context.summary, context.rationale, ", ".join(tags + context.files))
    return "\n".join(filter(None, parts))


def copy_mark(context: Context) -> int:
    """The same for copies of one statement. It is always a text's first mark."""
    return mark("text", " ".join(f"{context.content.rstrip().rstrip('.!')} {context.rationale}".split()))


def packed_terms(context: Context) -> bytes:
    marks = {mark("tag", tag) for tag in context.tags} | set(map(file_mark, files_of(context)))
    if "?" in context.content[-200:]:
        marks.add(ASKS)
    if context.origin == Origin.CAPTURED and context.author_type == "ai-agent" and only_announces(context.content):
        marks.add(ANNOUNCES)
    if _TELLS_TIME.search(context.content[:2000].lower()):
        marks.add(TELLS_TIME)
    return postings.pack(map(term_ids, passages(text_of(context))), [copy_mark(context), *sorted(marks)])
