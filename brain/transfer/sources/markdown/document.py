"""One Markdown file, and what its front matter and first lines say about it."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import frontmatter
import yaml

from brain.transfer.sources.markdown import blocks, folders
from brain.transfer.sources.markdown.blocks import Block
from wakeiq import limits
from wakeiq.api.replies import clip
from wakeiq.text.files import decoded

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_TOML_FRONT_MATTER = re.compile(r"\+\+\+\n(.*?)\n\+\+\+(?:\n|\Z)", re.DOTALL)
_SETTING = re.compile(r"(?m)^(\w[\w -]*): *(.*(?:\n +- .*)*)")
_NEVER_IN_FORCE = ("rejected", "proposed", "draft")
_NOT_IN_FORCE = (*_NEVER_IN_FORCE, "deprecated", "superseded")
_CODE_SPAN = re.compile(r"`[^`\n]*`")
_EMBEDDED = re.compile(r"!\[\[[^\[\]\n]*\]\]")
_TAG = re.compile(r"(?<!\S)#(?![0-9a-fA-F]{3}\b|[0-9a-fA-F]{6}\b)([^\W\d][\w/-]{0,60})")  # but no colour
_REASONS = re.compile(r"(?i)[\W\d]{0,9}(?:context|rationale|motivation)")
_NUMBERED = re.compile(r"\d{3,4}[-_](?!\d\d\b)")
_SHOWN_OTHERWISE = ("title", "tags", "created", "date", "description")
_ABOUT_THE_FILE = re.compile(
    r"title|tags|aliases|cssclass(?:es)?|date|(?:date_)?(?:created|modified|updated)|linter_.*"
)
_TOP_LINES = 40


@dataclass
class Document:
    path: Path
    front: dict[str, Any]
    body: str

    @classmethod
    def read(cls, path: Path) -> Self:
        if path.stat().st_size > 4 * limits.CONTENT_BYTES:
            raise ValueError("it is larger than the limit of 1 MiB")
        text = unicodedata.normalize("NFC", decoded(path.read_bytes()))
        if 10 * text.count("\0") > len(text):
            raise ValueError("it is not text; if it is UTF-16, save it as UTF-8")
        try:
            found, body = _parted(text)
        except (yaml.YAMLError, ValueError, RecursionError):
            found, body = _read_loosely(text)
        return cls(path, {re.sub("[ -]", "_", str(name).lower()): value for name, value in found.items()}, body)

    @cached_property
    def blocks(self) -> list[Block]:
        is_markdown = self.path.suffix.lower() in folders.SUFFIXES or folders.is_rule_file(self.path)
        return blocks.parse(self.body if is_markdown else blocks.with_markdown_underlines(self.body))

    @cached_property
    def _heading(self) -> str:
        """In a vault the file's name is the title, and a lesser heading at the top is a section's."""
        if not self.blocks or (first := self.blocks[0]).kind != "heading":
            return ""
        return first.text if first.level == 1 or self.is_decision else ""

    @property
    def title(self) -> str:
        title = self.front.get("title") or self._heading or self.front.get("name") or self.path.stem
        return unicodedata.normalize("NFC", str(title)).strip()

    @cached_property
    def written(self) -> Any:
        """Its date as it gives it, if it does."""
        stated = (self.front.get(name) for name in ("created", "date_created", "created_at", "date"))
        in_name = re.match(r"\d{4}-\d\d-\d\d(?!\d)", self.path.name)
        candidates = (*stated, self._field("date"), in_name and in_name[0], self.front.get("modified"))
        return next(filter(None, candidates), None)

    @cached_property
    def status(self) -> str:
        given = str(self.front.get("status") or self._field("status"))
        return re.sub(r"^[\W_]+", "", given).lower().replace("superced", "supersed")

    @property
    def was_never_in_force(self) -> bool:
        return self.status.startswith(_NEVER_IN_FORCE)

    @cached_property
    def is_decision(self) -> bool:
        """By its place, or wherever it is by a number and a status."""
        return folders.is_decision(self.path) or bool(_NUMBERED.match(self.path.name) and self.status)

    @property
    def has_prose(self) -> bool:
        """Whether it says more than headings and embedded files."""
        return any(_EMBEDDED.sub("", block.text).strip() for block in self.blocks if block.kind in ("paragraph", "row"))

    def listed(self, name: str) -> list[str]:
        """A front matter field that holds a list, or words with commas between them."""
        given = self.front.get(name) or []
        parts = given if isinstance(given, list) else str(given).strip("[]").split(",")
        return [word for part in parts if part and (word := str(part).strip())]

    def properties(self) -> Iterator[tuple[str, str]]:
        """The front matter fields that have a value, as text."""
        for name, value in self.front.items():
            values = value if isinstance(value, list) else [value]
            if text := ", ".join(str(one) for one in values if one not in (None, "")):
                yield name, text

    def facts(self) -> list[str]:
        """The properties that are about its subject, and not about the file."""
        return [f"{name}: {text}" for name, text in self.properties() if not _ABOUT_THE_FILE.fullmatch(name)]

    def fields(self) -> dict[str, Any]:
        """As save_context takes them."""
        prose = (_CODE_SPAN.sub("", block.text) for block in self.blocks if block.kind != "code")
        tags = [tag.lstrip("#") for tag in self.listed("tags")] + _TAG.findall("\n".join(prose))
        fields = {
            "content": self._content(),
            "summary": clip(str(self.front.get("description") or ""), limits.LINE_CHARS),
            "tags": list(dict.fromkeys(filter(None, tags)))[: limits.LIST_ITEMS],
            "metadata": {name: str(value) for name, value in self.front.items() if name not in _SHOWN_OTHERWISE},
            "source": "notes",
        }
        if self.is_decision:
            label = next((f" ({word})" for word in _NOT_IN_FORCE if self.status.startswith(word)), "")
            fields |= {"source": "adr", "action_type": "decision", "summary": clip(self.title, 300) + label}
            fields["rationale"] = clip(self._reasons(), limits.LINE_CHARS)
        return fields

    def _content(self) -> str:
        parts = [self.body] if self._heading else [self.title, self.body]
        if not self.has_prose and not self.is_decision:  # then its properties are what it says
            parts.insert(1, "\n".join(self.facts()))
        return "\n\n".join(filter(None, parts))

    def _reasons(self) -> str:
        """The first paragraph under a heading such as Context."""
        lines = self.body.split("\n")
        for heading, below in pairwise(self.blocks):
            if heading.kind == "heading" and _REASONS.match(heading.text) and below.kind != "heading":
                paragraph = "\n".join(lines[below.start :]).partition("\n\n")[0]
                return " ".join(paragraph.split())
        return ""

    def _field(self, name: str) -> str:
        """Near the top: from a line such as "Date: …", the first line under such a heading, or a table."""
        top = [block for block in self.blocks if block.start < _TOP_LINES and block.kind not in ("item", "code")]
        lines = [line.replace("*", "").strip() for block in top for line in block.text.split("\n")]
        for line, below in pairwise([*lines, ""]):
            if line.lower().rstrip(":") == name:
                return below
            found = re.search(rf"(?i)(?:^|[|·•] )_*{name}_* ?[:|]_* *([^|·•]+)", line)
            if found and found[1].strip().lower() not in ("date", "status"):  # else a table's headings
                return found[1].strip()
        return ""


def _parted(text: str) -> tuple[dict[str, Any], str]:
    """The front matter and the body."""
    if toml := _TOML_FRONT_MATTER.match(text):
        return tomllib.loads(toml[1]), text[toml.end() :].strip()
    found, body = frontmatter.parse(text)
    block = _FRONT_MATTER.match(text)
    is_prose_between_rules = not found and block and block[1].strip()
    return ({}, text.strip()) if is_prose_between_rules else (found, body)


def _read_loosely(text: str) -> tuple[dict[str, Any], str]:
    """Globs, and a colon in a description, are no valid YAML, yet the tools that write them read them."""
    if not (block := _FRONT_MATTER.match(text)):
        return {}, text.strip()
    return dict(_SETTING.findall(block[1])), f"{_SETTING.sub('', block[1])}\n{text[block.end() :]}".strip()
