"""One Markdown file, and what its front matter and first lines say about it."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import frontmatter
import yaml

from brain.transfer.sources.markdown import folders
from wakeiq import limits
from wakeiq.api.replies import clip
from wakeiq.text.files import decoded

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_SETTING = re.compile(r"(?m)^(\w[\w -]*): *(.*(?:\n +- .*)*)")
_NEVER_IN_FORCE = ("rejected", "proposed", "draft")
_NOT_IN_FORCE = (*_NEVER_IN_FORCE, "deprecated", "superseded")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_TAG = re.compile(r"(?<!\S)#(?![0-9a-fA-F]{3}\b|[0-9a-fA-F]{6}\b)([^\W\d][\w/-]{0,60})")  # but no colour


@dataclass
class Document:
    path: Path
    front: dict[str, Any]
    body: str

    @classmethod
    def read(cls, path: Path) -> "Document":
        if path.stat().st_size > 4 * limits.CONTENT_BYTES:
            raise ValueError("it is larger than the limit of 1 MiB")
        text = decoded(path.read_bytes())
        try:
            found, body = frontmatter.parse(text)
        except (yaml.YAMLError, ValueError):
            # Globs, and a colon in a description, are no valid YAML, yet the tools that write them read them.
            block = _FRONT_MATTER.match(text)
            found = dict(_SETTING.findall(block[1])) if block else {}
            body = (_SETTING.sub("", block[1]) + "\n" + text[block.end() :] if block else text).strip()
        return cls(path, {re.sub("[ -]", "_", str(name).lower()): value for name, value in found.items()}, body)

    @cached_property
    def _heading(self) -> str:
        return found[1] if (found := re.match(r"#+ +(.+)", self.body)) else ""

    @property
    def title(self) -> str:
        return str(self.front.get("title") or self._heading or self.front.get("name") or self.path.stem).strip()

    @property
    def written(self) -> Any:
        """Its date as it gives it, if it does."""
        stated = (self.front.get(name) for name in ("created", "date_created", "created_at", "date"))
        in_name = re.match(r"\d{4}-\d\d-\d\d(?!\d)", self.path.name)
        return next(
            filter(None, (*stated, self._field("date"), in_name and in_name[0], self.front.get("modified"))), None
        )

    @property
    def status(self) -> str:
        given = str(self.front.get("status") or self._field("status"))
        return re.sub(r"^[\W_]+", "", given).lower().replace("superced", "supersed")

    @property
    def was_never_in_force(self) -> bool:
        return self.status.startswith(_NEVER_IN_FORCE)

    def listed(self, name: str) -> list[str]:
        """A front matter field that holds a list, or words with commas between them."""
        given = self.front.get(name) or []
        parts = given if isinstance(given, list) else str(given).strip("[]").split(",")
        return [word for part in parts if part and (word := str(part).strip())]

    def fields(self) -> dict[str, Any]:
        """As save_context takes them."""
        body, taken = self.body, ("title", "tags", "created", "date", "description")
        tags = [tag.lstrip("#") for tag in self.listed("tags")] + _TAG.findall(_CODE.sub("", body))
        fields = {
            "content": body if self._heading or not body else f"{self.title}\n\n{body}",
            "summary": clip(str(self.front.get("description") or ""), limits.LINE_CHARS),
            "tags": list(dict.fromkeys(filter(None, tags)))[: limits.LIST_ITEMS],
            "metadata": {name: str(value) for name, value in self.front.items() if name not in taken},
            "source": "notes",
        }
        if folders.is_decision(self.path):
            label = next((f" ({word})" for word in _NOT_IN_FORCE if self.status.startswith(word)), "")
            why = re.search(r"(?im)^#+ (?:context|rationale|motivation).*\n\s*([^#\s](?:.+\n?)+)", body)
            fields |= {"source": "adr", "action_type": "decision", "summary": clip(self.title, 300) + label}
            fields["rationale"] = clip(" ".join(why[1].split()), limits.LINE_CHARS) if why else ""
        return fields

    def _field(self, name: str) -> str:
        """Near the top: from a line such as "Date: …", the first line under such a heading, or a table."""
        top = self.body[:1500]
        if found := re.search(rf"(?im)^(?:[*\- ]*{name}\**:\**[ \t]*|#+ {name}\s*\n)(\S.*)", top):
            return found[1].strip()
        lines = [line for line in top.splitlines() if line.startswith("|") and line.strip("|-: ")]
        rows = [[cell.strip(" *") for cell in line.strip().strip("|").split("|")] for line in lines]
        across = list(zip(*rows[:2], strict=False)) if len(rows) == 2 else []
        pairs = [pair for pair in (*across, *rows) if len(pair) == 2 and pair[1].lower() not in ("date", "status")]
        return next((value for label, value in pairs if label.lower() == name), "")
