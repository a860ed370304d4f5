"""Markdown: notes, decision records, Claude Code's memory, and rule files."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import frontmatter
import yaml

from brain.transfer import times
from brain.transfer.items import Bullets, Item, Note, Options, Skipped
from brain.transfer.sources import git
from wakeiq import limits
from wakeiq.client.repository import Repository
from wakeiq.errors import Refused
from wakeiq.replies import clip
from wakeiq.text.files import decoded

SUFFIXES = (".md", ".markdown", ".mdc")
_RULE_FILES = ("agents.md", "claude.md", "gemini.md", ".cursorrules", "copilot-instructions.md")
_DECISION_FOLDER = re.compile(r"(?i)adrs?|decisions?|(?:architecture[-_])?decision[-_](?:records|log)")
_NOT_OURS = ("node_modules", "vendor", "venv", "target", "dist", "build", "site-packages")
_LINK = re.compile(
    r"(?<!!)\[\[([^\]|#\n]{1,200})[^\]\n]{0,200}\]\]|\]\(<?([^)\n#:>]{1,300}\.md)>?(?:#[^)\n]{0,200})?\)"
)
_RELATION = re.compile(r"(?i)superseded by|replaced by|amended by|supersedes|replaces")
_RECORD_NUMBER = re.compile(r"(?i)\bADR[- ]?0*(\d{1,5})\b")
_NOT_IN_FORCE = ("rejected", "deprecated", "proposed", "draft", "superseded")


def is_rule_file(path: Path) -> bool:
    return path.name.lower() in _RULE_FILES or path.suffix.lower() == ".mdc"


def project_of_memory_folder(folder: Path) -> str:
    """Of the folder that `-home-me-my-app` stands for, if it is on this machine; else the last word."""
    if folder.name != "memory" or not folder.parent.name.startswith("-"):
        return ""
    found, name = Path("/"), ""
    for word in folder.parent.name[1:].split("-"):
        name = f"{name}-{word}" if name else word
        found, name = (found / name, "") if (found / name).is_dir() else (found, name)
    return name.rpartition("-")[2] if name else Repository(str(found)).project


def read_folder(folder: Path, options: Options) -> Iterator[Item]:
    if not (paths := [path for path in _walk(folder) if path.name != "MEMORY.md"] or _walk(folder)):
        raise Refused(f"{folder} holds no Markdown, and is not the root of a git repository.")
    return read_files(paths, folder, options)


def read_repository(root: Path, options: Options) -> Iterator[Item]:
    paths = [path for path in _walk(root) if is_rule_file(path) or _is_decision(path.relative_to(root))]
    return read_files(paths, root, options)


def _walk(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name for name in folders if name not in _NOT_OURS and (name[0] != "." or name in (".cursor", ".github"))
        ]
        found += [
            path for name in names if (path := Path(parent, name)).suffix.lower() in SUFFIXES or is_rule_file(path)
        ]
    # A link in someone else's repository could point at any file of ours.
    return sorted(path for path in found if not path.is_symlink())


def _is_decision(path: Path) -> bool:
    in_their_folder = any(_DECISION_FOLDER.fullmatch(part) for part in path.parts[-3:-1])
    return in_their_folder and not re.search(r"(?i)^(?:readme|index)\.|template", path.name)


def read_files(paths: list[Path], root: Path, options: Options) -> Iterator[Item]:
    repository = Repository(str(root))
    base = Path(repository.root) if repository.is_git else root
    added = (
        git.first_committed(base, [f":(icase)*{suffix}" for suffix in (*SUFFIXES, "rules")])
        if repository.is_git
        else {}
    )
    prefix = repository.project if repository.is_git else options.upload_label or base.as_posix()
    keys = {path: f"file:{prefix}/{path.relative_to(base).as_posix()}" for path in paths}
    by_name = {path.stem.casefold(): key for path, key in keys.items()}
    by_name |= {
        f"adr {int(number[1])}": key
        for path, key in keys.items()
        if (number := re.match(r"(?i)(?:adr-?)?(\d+)", path.name)) and _is_decision(path)
    }
    for path, key in keys.items():
        place = path.relative_to(base).as_posix()
        try:
            if path.stat().st_size > 4 * limits.CONTENT_BYTES:
                raise ValueError("it is larger than the limit of 1 MiB")
            found, body = (
                frontmatter.parse(decoded(path.read_bytes())) if not is_rule_file(path) else _without_front_matter(path)
            )
            front = {str(name).lower(): value for name, value in found.items()}
            written = next(
                filter(None, (front.get("created"), front.get("date"), _field(body, "date"), front.get("modified"))),
                None,
            )
            at = times.read(
                written or added.get(place) or datetime.fromtimestamp(path.stat().st_mtime, UTC),
                options.zone,
                options.date_order,
            )
        except (ValueError, OSError, Refused, yaml.YAMLError) as error:
            yield Skipped(place, " ".join(str(error).split()))
            continue
        shared = {"timestamp": at, "files": [place]}
        if is_rule_file(path):
            yield from _rules(place, key, body, shared)
        else:
            note = Note(place, key, shared | _described(path, front, body), is_file=True)
            note.links = list(dict.fromkeys(_links(key, f"status: {front.get('status', '')}\n{body}", by_name)))
            yield note


def _without_front_matter(path: Path) -> tuple[dict[str, Any], str]:
    """A rule file's front matter says where it applies, and its globs are often not valid YAML."""
    return {}, re.sub(r"\A---\n.*?\n---\n", "", decoded(path.read_bytes()), flags=re.DOTALL).strip()


def _field(body: str, name: str) -> str:
    """From a line such as "Date: …" near the top, or the first line under a heading of that name."""
    found = re.search(rf"(?im)^(?:[*\- ]*{name}\**:\**[ \t]*|#+ {name}\s*\n)(\S.*)", body[:1500])
    return found[1].strip() if found else ""


def _described(path: Path, front: dict[str, Any], body: str) -> dict[str, Any]:
    heading = re.match(r"#+ +(.+)", body)
    title = str(front.get("title") or (heading[1] if heading else front.get("name")) or path.stem).strip()
    extra = {
        name: str(value)
        for name, value in front.items()
        if name not in ("title", "tags", "created", "date", "description")
    }
    fields = {
        "content": body if heading or not body else f"{title}\n\n{body}",
        "tags": front.get("tags"),
        "metadata": extra,
    }
    fields |= {"source": "notes", "summary": clip(str(front.get("description") or ""), limits.LINE_CHARS)}
    if _is_decision(path):
        status = str(front.get("status") or _field(body, "status")).lower()
        label = next((f" ({word})" for word in _NOT_IN_FORCE if status.startswith(word)), "")
        why = re.search(r"(?im)^#+ (?:context|rationale|motivation).*\n\s*([^#\s](?:.+\n?)+)", body)
        fields |= {"source": "adr", "action_type": "decision", "summary": clip(title, 300) + label}
        fields["rationale"] = clip(" ".join(why[1].split()), limits.LINE_CHARS) if why else ""
    return fields


def _links(key: str, text: str, by_name: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    for line in text.splitlines():
        names = [
            unquote(wiki or path).rpartition("/")[2].removesuffix(".md").strip().casefold()
            for wiki, path in _LINK.findall(line)
        ]
        relation = found[0].lower() if (found := _RELATION.search(line[:60])) else ""
        names = names or [f"adr {number}" for number in _RECORD_NUMBER.findall(line) if relation]
        for other in {by_name[name] for name in names if name in by_name} - {key}:
            kind = "supersedes" if relation and relation != "amended by" else "depends_on"
            yield (kind, other, key) if relation.endswith(" by") else (kind, key, other)


def _rules(place: str, key: str, body: str, shared: dict[str, Any]) -> Iterator[Item]:
    """Each section becomes a context, and each list item a bullet of the project's playbook."""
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
            bullets.append(
                (
                    f"line {number}",
                    bullet := {"content": item[1], "section": sections[-1][0], "created_at": shared["timestamp"]},
                )
            )
        elif bullet and line[:1] in (" ", "\t") and line.strip():
            bullet["content"] += f"\n{line.strip()}" if line.strip()[0] in "-*`" or in_code else f" {line.strip()}"
        else:
            bullet = None
    seen: Counter[str] = Counter()
    for title, lines in sections:
        if text := "\n".join(lines).strip():
            seen[title] += 1
            fields = shared | {"content": f"{title}\n\n{text}".strip(), "source": "rules", "action_type": "decision"}
            yield Note(f"{place}, {title}", f"{key}#{title}#{seen[title]}", fields, is_file=True)
    yield Bullets(place, bullets)
