"""Recognise what a file or folder holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from brain.transfer import git
from brain.transfer.folder import Checkout, Folder
from brain.transfer.items import Bullets, Item, Options
from brain.transfer.sources import commits, markdown, memories, table, wake
from brain.transfer.sources.markdown import folders
from playbooks import formats
from wakeiq.errors import Refused, Worded
from wakeiq.text.files import open_text

_HEAD_CHARS = 100_000
_TABLES = (".csv", ".tsv", ".tab")
_JSON = (".json", ".jsonl", ".ndjson", ".jsonc")


@dataclass(frozen=True)
class Source:
    name: str
    items: Callable[[], Iterator[Item]]
    folder: Folder | None = None  # if its notes are files
    head: str = ""  # the newest commit that it reads, if it is a repository


def recognise(path: Path, folder: Folder, options: Options) -> Source:
    """`folder` is the one that the path lies in, or is."""
    if path.is_dir():
        return _directory(path, folder, options)
    with path.open("rb") as file:
        if file.read(16) == b"SQLite format 3\0":
            return Source("Wake Intelligence", partial(wake.read, path))
    if is_markdown(path):
        return Source("Markdown", partial(markdown.read_files, [path], folder, options), folder)
    head, suffix = _head(path), path.suffix.lower()
    if not head:
        raise Refused(f"{path.name} is empty.")
    if suffix in _TABLES:
        return Source("Observations", partial(table.read, path, options))
    if _is_ace_text(head):
        return Source("ACE playbook", lambda: iter([Bullets(path.name, formats.read_text(_whole(path)))]))
    if head[0] in "{[" or suffix in _JSON or head.startswith("```json"):
        return Source(*memories.recognise(path, options))
    if suffix == ".txt":
        return Source("Rules, one a line", lambda: iter([Bullets(path.name, formats.read_lines(_whole(path)))]))
    unknown = f"{path.name} is not in a format that WakeIQ reads."
    raise Refused(Worded(f"{unknown} `wakeiq import --help` lists them.", f"{unknown} They are listed below."))


def is_markdown(path: Path) -> bool:
    """A playbook in the ACE paper's form may have that ending too."""
    return folders.is_readable(path) and bool(head := _head(path)) and not _is_ace_text(head)


def _directory(path: Path, folder: Folder, options: Options) -> Source:
    if (path / "MEMORY.md").exists() and not (path / ".git").exists():
        return Source("Claude Code memory", partial(markdown.read_folder, path, folder, options), folder)
    if isinstance(folder, Checkout) and folder.root == path and not (path / ".obsidian").exists():
        head = git.commit_of(path, "HEAD")
        return Source("Repository", partial(_repository, folder, head, options), folder, head)
    return Source("Markdown notes", partial(markdown.read_folder, path, folder, options), folder)


def _repository(folder: Checkout, head: str, options: Options) -> Iterator[Item]:
    yield from markdown.read_repository(folder, options)
    if head:
        yield from commits.read(folder.repository, head)


def _is_ace_text(head: str) -> bool:
    return formats.is_ace_text(head) and head[0] != "{"


def _head(path: Path) -> str:
    with open_text(path) as file:
        return file.read(_HEAD_CHARS).lstrip()


def _whole(path: Path) -> str:
    with open_text(path) as file:
        return file.read()
