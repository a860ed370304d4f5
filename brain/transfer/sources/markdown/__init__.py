"""Markdown: notes, decision records, changelogs, Claude Code's memory, and rule files."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, tzinfo
from pathlib import Path

from brain.transfer.folder import Folder
from brain.transfer.items import File, Item, NoNote, Note, Notice, Options, Skipped
from brain.transfer.sources.markdown import changelog, folders, rules, scaffolding
from brain.transfer.sources.markdown.document import Document
from brain.transfer.sources.markdown.relations import Relations
from brain.transfer.spool import Spool
from contexts.models import Origin
from wakeiq.api.replies import counted
from wakeiq.errors import Refused
from wakeiq.language import times

_NAMES_SHOWN = 5


def read_folder(top: Path, folder: Folder, options: Options) -> Iterator[Item]:
    if not (paths := folders.files_in(top, is_code=False)):
        raise Refused(f"{top} holds no Markdown, and is not the root of a git repository.")
    return read_files(paths, folder, options, top)


def read_repository(folder: Folder, options: Options) -> Iterator[Item]:
    every = folders.files_in(folder.root, is_code=True)
    wanted = [path for path in every if folders.is_rule_file(path) or is_history(path.relative_to(folder.root))]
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
    with closing(_Reader(folder, options, top, is_code=is_code)) as reader:
        for path in paths:
            yield from reader.read(path)
        yield from reader.finish()


class _Reader:
    def __init__(self, folder: Folder, options: Options, top: Path | None, *, is_code: bool) -> None:
        self._folder, self._options, self._is_code = folder, options, is_code
        self._tools_files = scaffolding.Scaffolding(top) if top else None
        self._relations = Relations(folder)
        self._left_out: list[str] = []
        # A date such as 03/04/2026 waits for the other files to show which comes first.
        self._ambiguous = Spool[Document]()
        self._orders_shown: set[str | None] = set()

    def close(self) -> None:
        self._ambiguous.close()

    def read(self, path: Path) -> Iterator[Item]:
        name = self._folder.name_of(path)
        try:
            document = None if self._tools_files and self._tools_files.has_path(path) else Document.read(path)
            if not document or scaffolding.is_scaffolding(document):
                self._left_out.append(name)
                yield NoNote(name)
            elif folders.is_changelog(path):
                yield from self._changelog(document, name)
            else:
                yield from self._dated(scaffolding.without_generated(document))
        except (ValueError, OSError) as error:
            yield Skipped(name, " ".join(str(error).split()))

    def finish(self) -> Iterator[Item]:
        shown = self._orders_shown & {"dmy", "mdy"}
        order = shown.pop() if len(shown) == 1 else None
        for document in self._ambiguous:
            try:
                yield from self._items(document, order)
            except (ValueError, OSError) as error:
                yield Skipped(self._folder.name_of(document.path), str(error))
        yield from self._relations.resolved()
        if count := len(self._left_out):
            names = ", ".join(self._left_out[:_NAMES_SHOWN]) + (", …" if count > _NAMES_SHOWN else "")
            yield Notice(names, f"left out {counted(count, 'file')} of a tool's own, such as templates and indexes")

    def _changelog(self, document: Document, name: str) -> Iterator[Item]:
        if releases := changelog.releases(document):
            line_times = self._folder.line_times(document.path)
            yield from changelog.read(releases, name, self._folder.key_of(name), self._options, line_times)
            yield NoNote(name)
        elif self._is_code:  # a page that only points to the changelog
            return
        elif document.path.suffix.lower() in folders.SUFFIXES:
            yield from self._dated(document)
        else:
            raise ValueError("it has no heading with a version or a date")

    def _dated(self, document: Document) -> Iterator[Item]:
        shown = times.order_shown_by(str(document.written))
        self._orders_shown.add(shown)
        if shown == "either" and not self._options.date_order:
            self._ambiguous.append(document)
        else:
            yield from self._items(document, self._options.date_order)

    def _items(self, document: Document, date_order: str | None) -> Iterator[Item]:
        path = document.path
        name = self._folder.name_of(path)
        key = self._folder.key_of(name)
        if path.name == "MEMORY.md":
            document = Document(path, document.front, scaffolding.without_memory_index(document.body))
            if not document.body:
                return
        stated = _stated_time(document, self._options.zone, date_order)
        at = stated or self._folder.time_of(path)
        if folders.is_rule_file(path):
            yield from rules.read(
                document, name, key, at, (lambda line: at) if stated else self._folder.line_times(path)
            )
            return
        if not document.body and not any(document.properties()):
            raise ValueError("it is empty")
        if document.written and not stated:
            yield Notice(name, f"`{str(document.written)[:40]}` is no date, so it has the file's own")
        self._relations.add(document)
        file = File(name, f"{document.front}{document.body}", is_dated=stated is not None)
        yield Note(name, key, document.fields() | {"timestamp": at}, file=file, origin=Origin.DOCUMENT)


def _stated_time(document: Document, zone: tzinfo, date_order: str | None) -> datetime | None:
    """Raises ValueError only for a date that could mean two days, which an option can settle."""
    within = re.search(r"\d{4}-\d\d-\d\d", str(document.written))
    for candidate in filter(None, (document.written, within and within[0])):
        try:
            return times.read(candidate, zone, date_order)
        except times.AmbiguousDate:
            raise
        except ValueError:
            continue
    return None
