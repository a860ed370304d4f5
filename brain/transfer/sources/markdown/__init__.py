"""Markdown: notes, decision records, changelogs, Claude Code's memory, and rule files."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from brain.transfer.folder import Folder
from brain.transfer.items import File, Item, NoNote, Note, Notice, Options, Skipped
from brain.transfer.sources.markdown import changelog, folders, rules, scaffolding
from brain.transfer.sources.markdown.document import Document
from brain.transfer.sources.markdown.relations import Relations
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.text import times

_NAMES_SHOWN = 5


def read_folder(top: Path, folder: Folder, options: Options) -> Iterator[Item]:
    if not (paths := folders.files_in(top, is_code=False)):
        raise Refused(f"{top} holds no Markdown, and is not the root of a git repository.")
    return read_files(paths, folder, options, top)


def read_repository(folder: Folder, options: Options) -> Iterator[Item]:
    every = [path.relative_to(folder.root) for path in folders.files_in(folder.root, is_code=True)]
    wanted = [folder.root / path for path in every if folders.is_rule_file(path) or is_history(path)]
    yield from read_files(wanted, folder, options, folder.root, is_code=True)
    if left := len(every) - len(wanted):
        what = f"left {counted(left, 'other Markdown file')}; import a folder or a file to add them"
        yield Notice(folder.root.name, what)


def is_history(path: Path) -> bool:
    """Whether a repository's file tells what was decided or changed."""
    return folders.is_decision(path) or folders.is_changelog(path)


def read_files(
    paths: Iterable[Path], folder: Folder, options: Options, top: Path | None = None, *, is_code: bool = False
) -> Iterator[Item]:
    """`top` is the folder that the paths were found in, unless a person chose each.

    Each file is read once, and only its names and links are kept until the end.
    """
    tools_files = scaffolding.Scaffolding(top) if top else None
    relations = Relations(folder)
    left_out = []
    for path in paths:
        try:
            document = None if tools_files and tools_files.has_path(path) else Document.read(path)
            if not document or scaffolding.is_scaffolding(document):
                left_out.append(folder.name_of(path))
                yield NoNote(left_out[-1])
            elif folders.is_changelog(path) and (releases := changelog.releases(document)):
                name = folder.name_of(path)
                yield from changelog.read(releases, name, folder.key_of(name), options, folder.line_times(path))
                yield NoNote(name)
            elif not (is_code and folders.is_changelog(path)):  # else a page that only points to the changelog
                yield from _read(document, folder, options, relations)
        except (ValueError, OSError) as error:
            yield Skipped(folder.name_of(path), " ".join(str(error).split()))
    yield from relations.resolved()
    if left_out:
        what = f"left out {counted(len(left_out), 'file')} of a tool's own, such as templates, indexes and views"
        yield Notice(", ".join(left_out[:_NAMES_SHOWN]) + (", …" if left_out[_NAMES_SHOWN:] else ""), what)


def _read(document: Document, folder: Folder, options: Options, relations: Relations) -> Iterator[Item]:
    path = document.path
    name, key = folder.name_of(path), folder.key_of(folder.name_of(path))
    if folders.is_changelog(path) and path.suffix.lower() not in folders.SUFFIXES:
        raise ValueError("it has no heading with a version or a date")
    if path.name == "MEMORY.md":
        document = Document(path, document.front, scaffolding.without_memory_index(document.body))
        if not document.body:
            return
    stated = _stated_time(document, options)
    at = stated or folder.time_of(path)
    if folders.is_rule_file(path):
        yield from rules.read(document, name, key, at)
        return
    if not document.body and not any(document.properties()):
        raise ValueError("it is empty")
    if document.written and not stated:
        yield Notice(name, f"`{str(document.written)[:40]}` is no date, so it has the file's own")
    relations.add(document)
    file = File(name, f"{document.front}{document.body}", is_dated=stated is not None)
    yield Note(name, key, document.fields() | {"timestamp": at}, file=file)


def _stated_time(document: Document, options: Options) -> datetime | None:
    """Raises ValueError only for a date that could mean two days, which an option can settle."""
    within = re.search(r"\d{4}-\d\d-\d\d", str(document.written))
    for candidate in filter(None, (document.written, within and within[0])):
        try:
            return times.read(candidate, options.zone, options.date_order)
        except times.AmbiguousDate:
            raise
        except ValueError:
            continue
    return None
