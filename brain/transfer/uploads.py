"""Import uploaded files. They have no path, so two of one name are two files unless the person says otherwise."""

import hashlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from django.core.files import File
from django.db.models.fields.json import KT

from brain.transfer import imports, sources, stores
from brain.transfer.folder import Folder
from brain.transfer.items import Options, Report
from brain.transfer.sources import Source, markdown
from wakeiq import projects
from wakeiq.accounts.access import Caller
from wakeiq.errors import Refused, on_a_page

_NAME_BYTES = 200


@dataclass(frozen=True)
class Outcome:
    text: str
    has_failed: bool = False


@dataclass(frozen=True, kw_only=True)
class _Uploads(Folder):
    labels: dict[str, str]  # by the file's name

    follows_moves = False

    def key_of(self, name: str) -> str:
        return f"file:{self.labels.get(name, '')}/{Path(name).name}"

    def metadata_of(self, name: str) -> dict[str, str]:
        return {"upload": self.labels[name]}

    def has_lost(self, name: str) -> bool:
        return False


def run(
    caller: Caller, files: Sequence[File], options: Options, on_remark: Callable[[str], None], *, replacing: bool
) -> list[Outcome]:
    """A file that is refused does not stop the others. With `replacing`, each is a later version of an upload."""
    caller.require_write()
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary).resolve()
        paths = list(_saved(files, root))
        notes = [path for path in paths if _is_markdown(path)]
        outcomes = []
        if notes:  # together, so that the links between them are found
            task = partial(_import_notes, caller, root, notes, options, replacing)
            outcomes.append(_outcome(task, "", options, on_remark))
        for path in paths:
            if path not in notes:
                name = path.name if len(paths) > 1 else ""
                outcomes.append(_outcome(partial(imports.run, caller, path, options), name, options, on_remark))
    return outcomes


def _outcome(task: Callable[[Report], None], name: str, options: Options, on_remark: Callable[[str], None]) -> Outcome:
    """`name` tells which of several files a message is about."""

    def named(message: str) -> str:
        return message if name in message else f"{name}: {message}"

    report = Report(
        on_skip=lambda why: on_remark(f"Not taken: {named(why)}"), on_notice=lambda what: on_remark(named(what))
    )
    summary = partial(report.summary, options.dry_run, "`Bring back what was erased`")
    try:
        task(report)
    except Refused as error:
        so_far = f" So far, {summary()}" if report.added.total() else ""
        return Outcome(named(on_a_page(error) + so_far), has_failed=True)
    return Outcome(named(summary()), report.has_failed)


def _saved(files: Sequence[File], root: Path) -> Iterator[Path]:
    """A second file of one name gets a folder of its own."""
    seen: Counter[str] = Counter()
    for upload in files:
        given = Path((upload.name or "").replace("\0", "") or "file")
        name = given.stem.encode()[:_NAME_BYTES].decode(errors="ignore") + given.suffix[:10]
        seen[name.casefold()] += 1
        count = seen[name.casefold()]
        path = root / name if count == 1 else root / f"upload {count}" / name
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(upload, file)
        yield path


def _is_markdown(path: Path) -> bool:
    try:
        return sources.is_markdown(path)
    except UnicodeDecodeError:  # importing it alone says so
        return False


def _import_notes(
    caller: Caller, root: Path, paths: list[Path], options: Options, replacing: bool, report: Report
) -> None:
    project = options.project or (paths[0].stem if len(paths) == 1 else "notes")
    labels = {}
    with imports.alone(caller):
        for path in paths:
            name = path.relative_to(root).as_posix()
            is_later_version = replacing and path.parent == root
            labels[name] = _latest_label(caller, project, name) if is_later_version else _own_label(path)
            if not is_later_version and _was_replaced(caller, project, labels[name]):
                report.on_notice(
                    f"{name} was imported before and has been replaced since. Tick Replace to go back to it"
                )
                report.known += 1
                paths = [other for other in paths if other != path]
        folder = _Uploads(root, "upload", labels=labels)
        source = Source("Markdown", partial(markdown.read_files, paths, folder, options), folder)
        stores.store(caller, source, project, options, report)


def _own_label(path: Path) -> str:
    with path.open("rb") as file:
        return f"upload {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"


def _was_replaced(caller: Caller, project_name: str, label: str) -> bool:
    """A later version keeps the label of the first, so this file would be taken for the latest."""
    project = projects.lookup(caller, project_name)
    return project is not None and project.contexts.filter(metadata__upload=label, versions__isnull=False).exists()


def _latest_label(caller: Caller, project_name: str, name: str) -> str:
    """Of the last upload of that name. The first uploads of all had none in their metadata."""
    project = projects.lookup(caller, project_name)
    if not project:
        return "upload"
    uploaded = project.contexts.filter(files=[name], metadata__has_key="upload").order_by("-id")
    return uploaded.values_list(KT("metadata__upload"), flat=True).first() or "upload"
