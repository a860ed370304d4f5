"""A rule file: each section becomes a context, and each list item that is a rule a bullet of the playbook."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import takewhile

from brain.transfer.items import File, Item, Note, Rule, RuleFile
from brain.transfer.sources.markdown import blocks, directives, scaffolding
from brain.transfer.sources.markdown.blocks import Block
from brain.transfer.sources.markdown.document import Document
from contexts.models import Origin
from wakeiq import limits
from wakeiq.text.files import decoded

_MARKER = re.compile(r"^[\s>]*+(?:[-*+]|\d+[.)])\s*")


def read(
    document: Document, name: str, key: str, written_at: datetime, time_of: Callable[[str], datetime]
) -> Iterator[Item]:
    """Rule files are edited for years, so a section dates from when its own lines last changed."""
    seen: Counter[str] = Counter()
    # A line that reading has altered would not be found in the history.
    as_written = set(map(str.strip, decoded(document.path.read_bytes()).split("\n"))) - {""}
    for title, text in _sections(document):
        seen[title] += 1
        if text := scaffolding.without_preamble(text):
            content = f"{title}\n\n{text}".strip()
            changed_at = max(map(time_of, as_written & set(map(str.strip, text.split("\n")))), default=written_at)
            fields = {"content": content, "timestamp": changed_at, "source": "rules", "action_type": "decision"}
            yield Note(
                f"{name}, {title}",
                f"{key}#{title}#{seen[title]}",
                fields,
                file=File(name, content),
                origin=Origin.RULES,
            )
    yield RuleFile(name, written_at, list(_rules(document)))


def _title(heading: Block) -> str:
    return heading.text[: limits.NAME_CHARS]


def _sections(document: Document) -> Iterator[tuple[str, str]]:
    lines = document.body.split("\n")
    headings = [Block("heading", "", 0, 0), *(block for block in document.blocks if block.kind == "heading")]
    ends = [*(heading.start for heading in headings[1:]), len(lines)]
    for heading, end in zip(headings, ends, strict=True):
        if text := "\n".join(lines[heading.end : end]).strip():
            yield _title(heading), text


def _rules(document: Document) -> Iterator[Rule]:
    lines = blocks.tidied(document.body).split("\n")
    headings: list[Block] = []
    lead_in, in_english = "", directives.is_english(document.body)
    for block in document.blocks:
        if block.kind == "heading":
            headings = [*(above for above in headings if above.level < block.level), block]
            lead_in = ""
        elif block.kind == "paragraph" and not block.level:
            lead_in = directives.lead_in_of(block.text, lead_in)
        elif block.kind == "item" and not block.level:
            own = lines[block.start : block.end]
            text, titles = _item_text(own), [heading.text for heading in headings]
            if text and directives.is_rule(text, lead_in, titles, in_english=in_english):
                section = _title(headings[-1]) if headings else ""
                bare = _item_text(list(takewhile(str.strip, own)))
                yield Rule(block.start + 1, section, directives.in_full(text, lead_in, titles), bare)


def _item_text(lines: list[str]) -> str:
    """Wrapped lines are joined. Items within it, and code, keep their own lines."""
    text = _MARKER.sub("", lines[0], count=1).strip() if lines else ""
    in_code = False
    for line in filter(None, (line.strip().removeprefix("> ") for line in lines[1:])):
        in_code ^= line.startswith("```")
        text += f"\n{line}" if in_code or line[0] in "-*`" else f" {line}"
    return text.strip()
