"""Recognise what a file or folder holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from brain.transfer.items import Bullets, Item, Options
from brain.transfer.sources import git, markdown, memories, table, wake
from brain.transfer.sources.markdown import folders
from playbooks import formats
from wakeiq.client.repository import Repository
from wakeiq.errors import Refused
from wakeiq.text.files import open_text

_HEAD_CHARS = 100_000


@dataclass(frozen=True)
class Source:
    name: str
    project: str  # unless a row or the caller names one
    items: Callable[[], Iterator[Item]]


def recognise(path: Path, options: Options) -> Source:
    repository = Repository(str(path if path.is_dir() else path.parent))
    project = repository.project if repository.is_git else path.name if path.is_dir() else path.stem
    if path.is_dir() and (path / "MEMORY.md").exists():
        project = folders.project_of_memory_folder(path) or project
        return Source("Claude Code memory", project, partial(markdown.read_folder, path, options))
    if path.is_dir() and repository.is_git and Path(repository.root) == path and not (path / ".obsidian").exists():
        return Source("Repository", project, lambda: chain(markdown.read_repository(path, options), git.read_log(path)))
    if path.is_dir():
        return Source("Markdown notes", project, partial(markdown.read_folder, path, options))
    with path.open("rb") as file:
        if file.read(16) == b"SQLite format 3\0":
            return Source("Wake Intelligence", project, partial(wake.read, path))
    name, items = _text_source(path, options)
    return Source(name, project, items)


def _text_source(path: Path, options: Options) -> tuple[str, Callable[[], Iterator[Item]]]:
    with open_text(path) as file:
        head = file.read(_HEAD_CHARS).lstrip()
    if not head:
        raise Refused(f"{path.name} is empty.")
    if path.suffix.lower() in (".csv", ".tsv", ".tab"):
        return "Observations", partial(table.read, path, options)
    if formats.is_ace_text(head) and head[0] != "{":
        return "ACE playbook", lambda: iter([Bullets(path.name, formats.read_text(_whole(path)))])
    if path.suffix.lower() in folders.SUFFIXES or folders.is_rule_file(path):
        return "Markdown", partial(markdown.read_files, [path], path.parent, options)
    if head[0] in "{[":
        return memories.recognise(path, options)
    if path.suffix.lower() == ".txt":
        return "Rules, one a line", lambda: iter([Bullets(path.name, formats.read_lines(_whole(path)))])
    raise Refused(f"{path.name} is not in a format that WakeIQ reads. `wakeiq import --help` lists them.")


def _whole(path: Path) -> str:
    with open_text(path) as file:
        return file.read()
