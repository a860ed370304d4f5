"""A rule file: each section becomes a context, and each list item a bullet of the project's playbook."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brain.transfer.items import Bullets, File, Item, Note
from wakeiq import limits


def read(root: Path, place: str, key: str, body: str, shared: dict[str, Any]) -> Iterator[Item]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    bullets: list[tuple[str, dict[str, Any] | str]] = []
    in_code, bullet = False, None
    for number, line in enumerate(body.splitlines(), 1):
        in_code ^= line.lstrip().startswith("```")
        if not in_code and (heading := re.match(r"#+ +(.+)", line)):
            sections.append((heading[1].strip()[: limits.NAME_CHARS], []))
        else:
            sections[-1][1].append(line)
        if not in_code and (item := re.match(r"(?:[-*+]|\d+\.) +(\S.*)", line)):
            bullet = {"content": item[1], "section": sections[-1][0], "created_at": shared["timestamp"]}
            bullets.append((f"line {number}", bullet))
        elif bullet and line[:1] in (" ", "\t") and line.strip():
            bullet["content"] += f"\n{line.strip()}" if line.strip()[0] in "-*`" or in_code else f" {line.strip()}"
        else:
            bullet = None
    seen: Counter[str] = Counter()
    for title, lines in sections:
        if text := "\n".join(lines).strip():
            seen[title] += 1
            content = f"{title}\n\n{text}".strip()
            fields = shared | {"content": content, "source": "rules", "action_type": "decision"}
            yield Note(f"{place}, {title}", f"{key}#{title}#{seen[title]}", fields, file=File(root, content, key))
    yield Bullets(place, bullets, rule_file=key)
