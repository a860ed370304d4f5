"""Import a file or folder. What is there already is recognised, so a rerun finishes the job."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from brain.models import FollowedRepository
from brain.sessions import past
from brain.transfer import sources, stores
from brain.transfer.archive import loader
from brain.transfer.folder import Checkout, Folder
from brain.transfer.items import Options, Report
from brain.transfer.sources.markdown import folders
from wakeiq import limits, projects
from wakeiq.accounts.access import Caller
from wakeiq.config import config
from wakeiq.errors import Conflict, Refused
from wakeiq.storage import db
from wakeiq_client.shared import Repository, transcripts_at


def run(caller: Caller, path: Path, options: Options, report: Report) -> None:
    caller.require_write()
    path = path.expanduser().resolve()
    if not path.exists():
        raise Refused(f"{path} does not exist.")
    if path.stat().st_size > limits.IMPORT_BYTES:
        raise Refused(f"{path.name} is larger than the limit of 2 GiB. Split it.")
    with alone(caller), _explained_errors(path):
        if loader.is_export(path):
            loader.load(caller, path, options, report)
            return
        if transcripts := transcripts_at(path):
            past.take(caller, transcripts, options, report)
            return
        folder = _folder_of(caller, path)
        source = sources.recognise(path, folder, options)
        project = options.project or _project_of(caller, path, folder, options, report)
        stores.store(caller, source, project, options, report)
        if source.head and not options.dry_run:
            _follow(caller, project, folder, source.head, options)


def run_transcripts(caller: Caller, files: list[Path], options: Options, report: Report) -> None:
    caller.require_write()
    with alone(caller):
        past.take(caller, files, options, report, by_path=True)


@contextmanager
def alone(caller: Caller) -> Iterator[None]:
    """Two imports of one file would each take the other's rows for new ones."""
    name, busy = f"import-{caller.workspace_id}", Conflict("Another import is running. Try again when it has ended.")
    try:
        lock = FileLock(config.data_dir / f"{name}.lock").acquire(timeout=0)
    except Timeout:
        raise busy from None
    with lock, db.exclusively(name) as is_ours:
        if not is_ours:
            raise busy
        yield


@contextmanager
def _explained_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise Refused(
            f"{path.name} is not {error.encoding} all the way through. Save it as UTF-8, and import it again."
        ) from None
    except PermissionError as error:
        raise Refused(f"{error.filename} cannot be read: {error.strerror}.") from None


def _folder_of(caller: Caller, path: Path) -> Folder:
    directory, scope = (path, path) if path.is_dir() else (path.parent, None)
    repository = Repository(str(directory))
    if not repository.is_git:
        return Folder(directory, directory.as_posix(), scope)
    # The label outlasts a move of the remote, so that the repository's files keep their keys.
    followed = FollowedRepository.objects.within(caller).filter(path=repository.main_root)
    label = followed.values_list("label", flat=True).first()
    label = label or repository.setting("wakeiq.project") or "/".join(repository.project.split("/")[-2:])
    return Checkout(Path(repository.root), label, scope, repository=Path(repository.root))


def _project_of(caller: Caller, path: Path, folder: Folder, options: Options, report: Report) -> str:
    """For the rows that name none."""
    subject = folders.subject_of_memory_folder(path) if (path / "MEMORY.md").exists() else ""
    if not subject and isinstance(folder, Checkout):
        subject = folder.root
    if isinstance(subject, str):
        return subject or (path.name if path.is_dir() else path.stem)
    match = projects.for_folder(caller, subject, remember=not options.dry_run)
    for note in match.notes:
        report.on_notice(note)
    return match.name


def _follow(caller: Caller, project_name: str, folder: Folder, head: str, options: Options) -> None:
    if project := projects.lookup(caller, project_name):
        state = {
            "member_id": caller.member_id,
            "label": folder.label,
            "head": head,
            "date_order": options.date_order or "",
        }
        with db.writing():
            FollowedRepository.objects.update_or_create(
                state, project=project, path=Repository(str(folder.root)).main_root
            )
