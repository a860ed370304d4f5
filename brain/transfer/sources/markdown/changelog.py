"""A changelog, in Markdown, reStructuredText or plain text: each release is a context with its date."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from brain.transfer.items import File, Item, Note, Notice, Options, Skipped
from brain.transfer.sources.markdown.document import Document
from contexts.models import Origin
from wakeiq.language import times

_DATE = re.compile(
    r"""(?ix) \b(?:
        \d{4} [-/.] \d\d [-/.] \d\d
        | \d\d? [-/.] \d\d? [-/.] \d{4}
        | \d\d? (?:st|nd|rd|th)? \ (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) [a-z]* \.?,?\ \d{4}
        | (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) [a-z]* \.?\ \d\d? (?:st|nd|rd|th)? ,?\ \d{4}
    )\b"""
)
_VERSION = re.compile(r"(?i)\W{0,4}(?:[\w@/-]+[ @]){0,2}\[?v?(?P<version>\d+(?:\.\d+)+(?:[-+.]?[a-z][\w.+-]*)?)")
_UNRELEASED = re.compile(r"(?i)\W*(?:unreleased|upcoming|in development)\W*")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)|\]\[[^\[\]]*\]")
_LINK_DEFINITION = re.compile(r"(?m)^\[[^\[\]\n]+\]: \S+$")
_DATE_LINE_CHARS = 60
_HEADING_CHARS = 400


@dataclass(frozen=True)
class Release:
    title: str
    line: str  # its heading as it is written
    text: str


def releases(document: Document) -> list[Release]:
    """None at all if the file is no changelog after all, as a note on History is not."""
    lines = document.body.split("\n")
    headings = [block for block in document.blocks if block.kind == "heading" and _opens_a_release(block.text)]
    # Under a version, a deeper heading such as "Python 3.12 support" is part of it, unless it only names a release.
    top = min((heading.level for heading in headings), default=0)
    starts = [(one.text, one.start, one.end) for one in headings if one.level == top or _is_only_a_name(one.text)]
    if not starts:
        bare = ((number, line) for number, line in enumerate(lines) if line[:1].isalnum() and _is_only_a_name(line))
        starts = [(line, number, number + 1) for number, line in bare]
    ends = [start for _, start, _ in starts[1:]] + [len(lines)]
    return [
        Release(_plain(title), lines[start], _LINK_DEFINITION.sub("", "\n".join(lines[below:end])).strip())
        for (title, start, below), end in zip(starts, ends, strict=False)
    ]


def read(
    found: list[Release], name: str, key: str, options: Options, time_of_line: Callable[[str], datetime]
) -> Iterator[Item]:
    dates = [_written_date(release) for release in found]
    shown = {times.order_shown_by(date) for date in dates} & {"dmy", "mdy"}
    order = options.date_order or (shown.pop() if len(shown) == 1 else None)
    seen: Counter[str] = Counter()
    for release, date in zip(found, dates, strict=True):
        place = f"{name}, {release.title}"
        if not release.text:
            continue
        if _UNRELEASED.fullmatch(release.title):
            yield Notice(place, "it is left until it has a version")
            continue
        version = _VERSION.match(_DATE.sub("", release.title))
        identity = version["version"] if version else release.title
        seen[identity] += 1
        try:
            at = times.read(date, options.zone, order) if date else time_of_line(release.line)
        except ValueError as error:
            yield Skipped(place, str(error))
            continue
        content = f"{name.rpartition('.')[0] or name} {release.title}\n\n{release.text}"
        fields = {"content": content, "timestamp": at, "source": "changelog", "action_type": "file_edit"}
        file = File(name, f"{release.title}\n{release.text}", is_dated=True)
        yield Note(place, f"{key}#{identity}#{seen[identity]}", fields, file=file, origin=Origin.CHANGELOG)


def _plain(title: str) -> str:
    return re.sub(r"[\[\]*`]|</?small>", "", _LINK_TARGET.sub("", title[:_HEADING_CHARS])).strip()


def _opens_a_release(title: str) -> bool:
    title = _plain(title)
    return bool(_VERSION.match(title) or _DATE.search(title) or _UNRELEASED.fullmatch(title))


def _is_only_a_name(title: str) -> bool:
    rest = _DATE.sub("", re.sub(r"(?i)^\W*+(?:version|release)?\W*+v?\d+(?:\.\d+)+[\w.+-]*", "", _plain(title)))
    return _opens_a_release(title) and not re.search(r"\w", re.sub(r"(?i)released|unreleased|yanked", "", rest))


def _written_date(release: Release) -> str:
    """In its heading, or on a short line of its own below that."""
    first = release.text.partition("\n")[0]
    is_date_line = len(first) <= _DATE_LINE_CHARS and not first.startswith(("- ", "* "))
    found = _DATE.search(release.title) or (_DATE.search(first) if is_date_line else None)
    return found[0] if found else ""
