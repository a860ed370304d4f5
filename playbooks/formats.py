"""Playbooks as files: three ACE forms and Markdown, in and out."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from playbooks import skillbooks
from playbooks.models import Bullet
from wakeiq.errors import Refused
from wakeiq.text import json_faults

# Where in the file, and either a bullet's fields or why it was not taken.
Entry = tuple[str, dict[str, Any] | str]

_HEADING = re.compile(r"##\s++(.+)")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_BULLET = re.compile(
    r"""\[(?P<id> (?=[^\s\[\]]*[-_][^\s\[\]]) [^\s\[\]]+ | [^\s\[\]]+(?=\]\ helpful=) )\] \s*  # not "[x]" or "[1]"
    (?: (?:helpful=(?P<helpful_count>\d+) \s+ harmful=(?P<harmful_count>\d+) \s*)? :: \s? )?
    (?P<content>.*)""",
    re.VERBOSE,
)
_LIST_ITEM = re.compile(r"^[-*+] +(?=\S)", re.MULTILINE)
_MARKER = re.compile(r"^(?=\\*(?:##\s|\[))", re.MULTILINE)
_ONLY_IN_MEMORIES = {"content_hash", "memory_type", "timestamp", "date"}
_NOT_EXTRA = frozenset(
    """id section content insight helpful harmful helpful_count harmful_count created_at last_used_at metadata
    embedding status active extra""".split()
)


def is_ace_text(text: str) -> bool:
    return any(map(_BULLET.match, text.splitlines()[:200])) and bool(re.search(r"^\[\w+-\w+\] ", text, re.MULTILINE))


def is_ace_json(data: Any) -> bool:
    if isinstance(data, dict):
        return isinstance(data.get("bullets", data.get("skills")), list | dict)
    return isinstance(data, list) and any(map(_is_bullet, data))


def _is_bullet(record: Any) -> bool:
    if not isinstance(record, dict) or "content" not in record:
        return False
    return "section" in record or not _ONLY_IN_MEMORIES & record.keys()


def read(text: str) -> Iterator[Entry]:
    if not is_ace_text(text) and not text.lstrip().startswith(("{", "[")) and _LIST_ITEM.search(text):
        return read_markdown(text)
    if not is_ace_text(text) or text.lstrip().startswith("{"):
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            fault = json_faults.explain(text)
            raise Refused(f"This is no Markdown list, no lines like `[id-00001] text`, and no JSON: {fault}.") from None
        return read_json(data)
    return read_text(text)


def read_text(text: str) -> Iterator[Entry]:
    section, place, fields = "", "", None
    for number, line in enumerate([*_LINE_BREAK.split(text), "## end"], 1):
        heading, bullet = _HEADING.match(line), _BULLET.match(line)
        if (heading or bullet) and fields:
            yield place, fields
            fields = None
        if heading:
            section = heading[1].rstrip()
        elif bullet:
            place = f"line {number}"
            fields = bullet.groupdict() | {"section": section}
        elif fields:
            fields["content"] += "\n" + re.sub(r"^\\(?=\\*(?:##\s|\[))", "", line)
        elif line.strip():
            yield f"line {number}", "it belongs to no bullet"


def read_markdown(text: str) -> Iterator[Entry]:
    """Each item of a list is a bullet, with the indented lines after it. A heading below the title names a section."""
    section, place = "", ""
    lines: list[str] = []
    for number, line in enumerate([*_LINE_BREAK.split(text), "# end"], 1):
        if lines and (line.startswith(("  ", "\t")) or not line.strip()):
            lines.append(line.removeprefix("  "))
            continue
        if lines:
            yield place, {"content": "\n".join(lines), "section": section}
        place, lines = f"line {number}", []
        if item := _LIST_ITEM.match(line):
            lines = [line[item.end() :]]
        elif heading := re.match(r"(#+) +(.+)", line):
            section = heading[2].strip() if len(heading[1]) > 1 else ""
        elif line.strip():
            yield place, "it belongs to no bullet"


def read_lines(text: str) -> Iterator[Entry]:
    section = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if heading := re.match(r"#+ +(.+)", line):
            section = heading[1]
        elif line:
            yield f"line {number}", {"content": re.sub(r"^[-*•] +", "", line), "section": section}


def read_json(data: Any) -> Iterator[Entry]:
    if not is_ace_json(data):
        raise Refused("This JSON is no playbook: it has no `bullets` or `skills`, and is no list of bullets.")
    listed: Any = data.get("bullets", data.get("skills")) if isinstance(data, dict) else data
    for key, item in listed.items() if isinstance(listed, dict) else enumerate(listed, 1):
        place = f"bullet {key}"
        if not isinstance(item, dict):
            yield place, "it is not an object"
        elif item.get("status", "active") != "active" or item.get("active") is False:
            yield place, "it is inactive"
        else:
            yield place, _fields(({"id": key} if isinstance(listed, dict) else {}) | item)


def _fields(item: dict[str, Any]) -> dict[str, Any]:
    merged = (item["metadata"] if isinstance(item.get("metadata"), dict) else {}) | item
    if not merged.get("content"):
        merged = skillbooks.as_bullet(merged)
    extra = {
        name: value for name, value in merged.items() if name not in _NOT_EXTRA and value not in (None, "", [], {})
    }
    return {
        "content": merged["content"],
        **{name: merged.get(name) for name in ("id", "section", "created_at", "last_used_at")},
        **{f"{vote}_count": merged.get(f"{vote}_count", merged.get(vote)) for vote in ("helpful", "harmful")},
        "extra": extra | (item["extra"] if isinstance(item.get("extra"), dict) else {}),
    }


def by_section(bullets: Sequence[Any]) -> Iterator[tuple[str, Iterator[Any]]]:
    """Sections in the order in which they first appear."""
    order = {section: place for place, section in enumerate(dict.fromkeys(bullet.section for bullet in bullets))}
    return groupby(sorted(bullets, key=lambda bullet: order[bullet.section]), lambda bullet: bullet.section)


def _ace_line(bullet: Bullet) -> str:
    """A later line of the content that could pass for a heading or a bullet gets a backslash."""
    first, line_break, rest = _LINE_BREAK.sub("\n", bullet.content).partition("\n")
    content = first + line_break + _MARKER.sub(r"\\", rest)
    return f"[{bullet.uid}] helpful={bullet.helpful_count} harmful={bullet.harmful_count} :: {content}"


def write_ace(bullets: Sequence[Bullet]) -> str:
    return "\n".join("\n".join([f"## {section}", *map(_ace_line, own), ""]) for section, own in by_section(bullets))


def write_markdown(name: str, bullets: Sequence[Bullet]) -> str:
    """For AGENTS.md, so without the bullets that do harm."""
    parts = [f"# {name}\n"]
    for section, own in by_section([bullet for bullet in bullets if not bullet.does_harm]):
        parts.append(
            "\n".join([f"## {section}", "", *("- " + _LINE_BREAK.sub("\n  ", bullet.content) for bullet in own), ""])
        )
    return "\n".join(parts)
