"""Markdown: notes, decision records, Claude Code's memory, and rule files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from brain.transfer.items import File, Item, Note, Notice, Options, Skipped
from brain.transfer.sources import git
from brain.transfer.sources.markdown import folders, rules
from brain.transfer.sources.markdown.document import Document
from brain.transfer.sources.markdown.relations import Targets
from wakeiq.api.replies import counted
from wakeiq.client.repository import Repository
from wakeiq.errors import Refused
from wakeiq.text import times

_UNREADABLE = (ValueError, OSError, Refused)
_INDEX_LINE = re.compile(r"(?m)^[-*] +\[[^\]\n]*\]\([^)\n]*\.md\).*\n?")


def read_folder(folder: Path, options: Options) -> Iterator[Item]:
    if not (paths := folders.markdown_in(folder, is_code=False)):
        raise Refused(f"{folder} holds no Markdown, and is not the root of a git repository.")
    return read_files(paths, folder, options)


def read_repository(root: Path, options: Options) -> Iterator[Item]:
    every = folders.markdown_in(root, is_code=True)
    paths = [path for path in every if folders.is_rule_file(path) or folders.is_decision(path.relative_to(root))]
    yield from read_files(paths, root, options)
    if left := len(every) - len(paths):
        yield Notice(root.name, f"left {counted(left, 'other Markdown file')}; import a folder or a file to add them")


def read_files(paths: list[Path], root: Path, options: Options) -> Iterator[Item]:
    repository = Repository(str(root))
    base = Path(repository.root) if repository.is_git else root
    patterns = [f":(icase)*{suffix}" for suffix in (*folders.SUFFIXES, "rules")]
    added = git.first_committed(base, patterns) if repository.is_git else {}
    prefix = repository.project if repository.is_git else options.upload_label or base.as_posix()
    keys = {path: f"file:{prefix}/{path.relative_to(base).as_posix()}" for path in paths}
    targets = Targets()
    for path in paths:
        with suppress(*_UNREADABLE):  # reported below
            if not folders.is_rule_file(path):
                targets.add(Document.read(path))
    for path, key in keys.items():
        place = path.relative_to(base).as_posix()
        try:
            document = Document.read(path)
            if not (at := _stated_time(document, options)):
                at = times.read(added.get(place) or datetime.fromtimestamp(path.stat().st_mtime, UTC), options.zone)
                if document.written:
                    yield Notice(place, f"`{str(document.written)[:40]}` is no date, so it has the file's own")
        except _UNREADABLE as error:
            yield Skipped(place, " ".join(str(error).split()))
            continue
        shared = {"timestamp": at, "files": [place]}
        if path.name == "MEMORY.md":  # an index of the files beside it, which may also hold facts of its own
            document.body = _INDEX_LINE.sub("", document.body).strip()
            if not re.search(r"(?m)^[^#\s]", document.body):
                continue
        if folders.is_rule_file(path):
            yield from rules.read(base, place, key, document.body, shared)
        else:
            links = [(kind, keys[later], keys[earlier]) for kind, later, earlier in targets.links(document)]
            file = File(base, f"{document.front}{document.body}")
            yield Note(place, key, shared | document.fields(), links=list(dict.fromkeys(links)), file=file)


def _stated_time(document: Document, options: Options) -> datetime | None:
    """Raises ValueError only for a date that could mean two days, which an option can settle."""
    written = document.written
    within = re.search(r"\d{4}-\d\d-\d\d", str(written))
    for candidate in filter(None, (written, within and within[0])):
        try:
            return times.read(candidate, options.zone, options.date_order)
        except ValueError:
            if times.order_shown_by(str(candidate)) == "either" and not options.date_order:
                raise
    return None
