"""Bring in what the default branch of an imported repository has gained: commits, decision records and changelogs."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from brain.models import FollowedRepository
from brain.transfer import git, imports, stores
from brain.transfer.folder import Checkout
from brain.transfer.items import Item, Note, Options, Report
from brain.transfer.sources import Source, commits, markdown
from brain.transfer.sources.markdown import folders
from contexts.models import Origin
from wakeiq.accounts.access import Caller, caller_for_member
from wakeiq.errors import Refused
from wakeiq.jobs import background
from wakeiq.storage import db
from wakeiq_client.shared import Repository, default_branch

logger = logging.getLogger(__name__)

_ORDINARY_FILE = ("100644", "100755")


class _Stopping(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class _Branch(Checkout):
    """Its files are copied out of git, since the working tree may be on another branch or half edited."""

    changed: frozenset[str]

    def has_lost(self, name: str) -> bool:
        return name in self.changed and super().has_lost(name)


def catch_up_all() -> None:
    followed = FollowedRepository.objects.filter(project__deleted=False, member__user__is_active=True)
    for one in followed.select_related("project", "member__user", "member__workspace"):
        try:
            _catch_up(one)
        except _Stopping:
            return
        except Refused as error:  # such as another import; the next run tries again
            logger.warning("The followed repository %d was not read: %s", one.id, type(error).__name__)


def _catch_up(followed: FollowedRepository) -> None:
    path, caller = Path(followed.path), caller_for_member(followed.member)
    if not caller.can_write or not (path / ".git").exists():
        return
    branch = default_branch(followed.path)
    head = branch and git.commit_of(path, branch)
    if not head or head == followed.head or not Repository(followed.path).captures(by_default=True):
        return
    since = git.commit_of(path, followed.head)
    if not since and not _is_same_repository(followed):
        return
    date_order: Any = followed.date_order or None
    options = Options(caller.zone, followed.project.name, date_order=date_order)
    with imports.alone(caller), tempfile.TemporaryDirectory() as copy:
        _store(caller, _source(followed, Path(copy), head, since, options), options)
    with db.writing():
        FollowedRepository.objects.filter(id=followed.id, head=followed.head).update(head=head)


def _is_same_repository(followed: FollowedRepository) -> bool:
    """Its last commit is gone: history was rewritten, or another repository has taken its folder."""
    imported = followed.project.contexts.filter(origin=Origin.COMMIT).order_by("timestamp")
    first = imported.values_list("metadata", flat=True).first() or {}
    return bool(git.commit_of(Path(followed.path), str(first.get("commit"))))


def _store(caller: Caller, source: Source, options: Options) -> None:
    def stop_if_asked(count: int) -> None:
        if background.stopping.is_set():
            raise _Stopping

    stores.store(caller, source, options.project, options, Report(on_skip=lambda why: None, on_progress=stop_if_asked))


def _source(followed: FollowedRepository, copy: Path, head: str, since: str, options: Options) -> Source:
    repository = Path(followed.path)
    blobs = _history_files(repository, head)
    base = since and _merge_base(repository, since, head)
    before = _history_files(repository, base) if base else {}
    changed = frozenset(name for name in blobs.keys() | before.keys() if blobs.get(name) != before.get(name))
    if changed:  # the others too, since its links lead to them
        for name, blob in blobs.items():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(git.run(repository, "cat-file", "blob", blob))
    folder = _Branch(copy, followed.label, copy, repository=repository, revision=head, changed=changed)
    paths = [copy / name for name in sorted(blobs)] if changed else []
    return Source("Repository", partial(_items, folder, paths, since, options), folder)


def _items(folder: _Branch, paths: list[Path], since: str, options: Options) -> Iterator[Item]:
    for item in markdown.read_files(paths, folder, options, folder.root, is_code=True):
        # A record that was imported from another branch may be ahead of this one's.
        if not (isinstance(item, Note) and item.file and item.file.name not in folder.changed):
            yield item
    yield from commits.read(folder.repository, folder.revision, since)


def _merge_base(repository: Path, one: str, other: str) -> str:
    try:
        return git.run(repository, "merge-base", one, other).decode().strip()
    except Refused:
        return ""


def _history_files(repository: Path, commit: str) -> dict[str, str]:
    """The hash of each decision record and changelog, by its name."""
    found = {}
    for entry in git.run(repository, "ls-tree", "-r", "-z", commit).decode(errors="replace").split("\0")[:-1]:
        about, _, name = entry.partition("\t")
        mode, _, blob = about.split()
        if mode in _ORDINARY_FILE and markdown.is_history(Path(name)) and folders.is_own_file(Path(name)):
            found[name] = blob
    return found
