"""Which files of a folder or a repository are worth importing, and what kind each is."""

import os
import re
from pathlib import Path

from wakeiq.client.repository import Repository

SUFFIXES = (".md", ".markdown", ".mdc")
_RULE_FILE = re.compile(
    r"(?i)(?:^|/)(?:(?:agents|claude|claude\.local|gemini|copilot-instructions|[^/]+\.instructions)\.md|[^/]+\.mdc"
    r"|\.(?:cursor|windsurf|cline)rules|(?:\.(?:claude|cursor|windsurf)/rules|\.clinerules)/.+\.md)$"
)
_DECISION_FOLDER = re.compile(r"(?i)adrs?|decisions?|(?:architecture[-_])?decision[-_](?:records|log)")
_AGENTS_FOLDERS = (".claude", ".clinerules", ".cursor", ".github", ".windsurf")
_INSTALLED = ("node_modules", "site-packages", "venv", "worktrees")
_BUILT = ("vendor", "target", "dist", "build")


def is_rule_file(path: Path) -> bool:
    return bool(_RULE_FILE.search(path.as_posix()))


def is_decision(path: Path) -> bool:
    in_their_folder = any(_DECISION_FOLDER.fullmatch(part) for part in path.parts[-3:-1])
    return in_their_folder and not re.search(r"(?i)^(?:readme|index)\.|template", path.name)


def markdown_in(folder: Path, *, is_code: bool) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        wanted = set(folders).difference(_INSTALLED, _BUILT if is_code else ())
        folders[:] = [name for name in wanted if name[0] != "." or name in _AGENTS_FOLDERS]
        holds_notes = not set(Path(parent).relative_to(folder).parts).intersection(_AGENTS_FOLDERS)
        paths = (Path(parent, name) for name in names)
        found += [path for path in paths if is_rule_file(path) or (holds_notes and path.suffix.lower() in SUFFIXES)]
    return sorted(path for path in found if not path.is_symlink() or _leads_to_markdown_in(folder, path))


def _leads_to_markdown_in(folder: Path, link: Path) -> bool:
    """A link in someone else's repository could point at any file of ours."""
    target = Path(os.path.realpath(link))
    return target.is_relative_to(folder) and target.suffix.lower() in SUFFIXES


def project_of_memory_folder(folder: Path) -> str:
    """Of the folder that `-home-me-my-app` stands for, if it is on this machine; else the last word."""
    if folder.name != "memory" or not (spelled := folder.parent.name).startswith("-"):
        return ""
    found = _spelled_as(Path("/"), spelled)
    return Repository(str(found)).project if found else spelled.rpartition("-")[2]


def _spelled_as(start: Path, spelled: str) -> Path | None:
    """Claude Code names a folder after a path, with a dash for every character but letters and digits."""
    if not spelled:
        return start
    for child in start.glob("*/"):
        own = "-" + re.sub("[^A-Za-z0-9]", "-", child.name)
        if f"{spelled}-".startswith(f"{own}-") and (found := _spelled_as(child, spelled[len(own) :])):
            return found
    return None
