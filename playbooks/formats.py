"""Playbooks as files: three ACE forms in and out, and Markdown out."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from playbooks.models import Bullet
from wakeiq.errors import Refused

# Where in the file, and either a bullet's fields or why it was not taken.
Entry = tuple[str, dict[str, Any] | str]

_HEADING = re.compile(r"##\s+(.+?)\s*$")
_BULLET = re.compile(
    r"\[([^\s\[\]]*[-_][^\s\[\]]+|[^\s\[\]]+(?=\] helpful=))\]\s*(?:(?:helpful=(\d+)\s+harmful=(\d+)\s*)?::\s?)?(.*)"
)
_MARKER = re.compile(r"^(?=\\*(?:##\s|\[))", re.MULTILINE)
_ONLY_IN_MEMORIES = {"content_hash", "memory_type", "timestamp", "date"}
_NOT_EXTRA = frozenset(
    """id section content insight issue helpful harmful helpful_count harmful_count created_at last_used_at metadata
    embedding status active extra""".split()
)


def is_ace_text(text: str) -> bool:
    return any(map(_BULLET.match, text.splitlines()[:200])) and bool(re.search(r"^\[\w+-\w+\] ", text, re.MULTILINE))


def is_ace_json(data: Any) -> bool:
    if isinstance(data, dict):
        return isinstance(data.get("bullets", data.get("skills")), list | dict)
    return (
        isinstance(data, list)
        and bool(data)
        and isinstance(data[0], dict)
        and "content" in data[0]
        and not (_ONLY_IN_MEMORIES & data[0].keys() and "section" not in data[0])
    )


def read(text: str) -> Iterator[Entry]:
    if not is_ace_text(text) or text.lstrip().startswith("{"):
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise Refused(f"This is neither a playbook in JSON ({error}) nor lines like `[id-00001] text`.") from None
        return read_json(data)
    return read_text(text)


def read_text(text: str) -> Iterator[Entry]:
    section, place, fields = "", "", None
    for number, line in enumerate([*re.split(r"\r\n|\r|\n", text), "## end"], 1):
        heading, bullet = _HEADING.match(line), _BULLET.match(line)
        if (heading or bullet) and fields:
            yield place, fields
            fields = None
        if heading:
            section = heading[1]
        elif bullet:
            place = f"line {number}"
            fields = dict(
                zip(("id", "helpful_count", "harmful_count", "content"), bullet.groups(), strict=True), section=section
            )
        elif fields:
            fields["content"] += "\n" + re.sub(r"^\\(?=\\*(?:##\s|\[))", "", line)
        elif line.strip():
            yield f"line {number}", "it belongs to no bullet"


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
    content = merged.get("content") or ": ".join(
        str(merged[name]).strip() for name in ("issue", "insight") if merged.get(name)
    )
    extra = {
        name: value for name, value in merged.items() if name not in _NOT_EXTRA and value not in (None, "", [], {})
    }
    return {
        "content": content,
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
    first, line_break, rest = bullet.content.partition("\n")
    content = first + line_break + _MARKER.sub(r"\\", rest)
    return f"[{bullet.uid}] helpful={bullet.helpful_count} harmful={bullet.harmful_count} :: {content}"


def write_ace(bullets: Sequence[Bullet]) -> str:
    return "\n".join("\n".join([f"## {section}", *map(_ace_line, own), ""]) for section, own in by_section(bullets))


def write_markdown(name: str, bullets: Sequence[Bullet]) -> str:
    """For AGENTS.md, so without the bullets that do harm."""
    parts = [f"# {name}\n"]
    for section, own in by_section([bullet for bullet in bullets if not bullet.does_harm]):
        parts.append(
            "\n".join([f"## {section}", "", *("- " + bullet.content.replace("\n", "\n  ") for bullet in own), ""])
        )
    return "\n".join(parts)


def write_skillbook(bullets: Sequence[Bullet]) -> str:
    """The form that ace-framework reads."""
    skills = {
        one.uid: one.extra
        | {"id": one.uid, "section": one.section, "content": one.content, "helpful": one.helpful_count}
        | {"harmful": one.harmful_count, "created_at": one.created_at.isoformat(), "status": "active"}
        for one in bullets
    }
    sections = {section: [bullet.uid for bullet in own] for section, own in by_section(bullets)}
    return json.dumps({"skills": skills, "sections": sections, "next_id": len(bullets)}, ensure_ascii=False, indent=2)
