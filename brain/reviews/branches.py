"""Keep the list of a default branch's files as hooks report them. All of this runs inside a transaction."""

import posixpath
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Annotated

from django.utils import timezone
from pydantic import Field, StringConstraints

from brain.reviews.anchor_models import BranchFile, DefaultBranch
from wakeiq.api.arguments import Arguments, Line
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows
from wakeiq_client.shared import sketches

Commit = Annotated[str, StringConstraints(pattern="^[0-9a-f]{40,64}$")]
UnixTime = Annotated[int, Field(ge=0, le=2**37, description="In seconds since 1970.")]


class ListedFile(Arguments):
    path: Line
    sketch: Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(max_length=sketches.SIZE)] = Field(
        default_factory=list, description="The lowest CRC-32 sums of its lines, without their spaces."
    )


class RemovedFile(Arguments):
    path: Line
    moved_to: Line = ""
    commit: Commit
    committed_at: UnixTime
    subject: Line = ""


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def list_files(branch: DefaultBranch, commit: str, listed: Sequence[ListedFile]) -> None:
    files, now = _files(branch, [one.path for one in listed]), timezone.now()
    for one in listed:
        file, sketch = files[one.path], sorted(one.sketch)
        if file.id and sketch != file.sketch:
            file.earlier_sketch, file.changed_at = file.sketch, now
        file.sketch, file.listed_in = sketch, commit
        file.gone_at = file.removed_at = None
        file.moved_to = file.removed_in = file.removal_subject = ""
    _store(branch, files.values())


def remove_files(branch: DefaultBranch, removed: Sequence[RemovedFile]) -> None:
    files = _files(branch, [one.path for one in removed])
    for one in removed:
        file = files[one.path]
        file.removed_in, file.removed_at, file.removal_subject = one.commit, moment(one.committed_at), one.subject
        file.moved_to = one.moved_to
        if not file.gone_at:  # git rounds its times down to a second
            file.gone_at = timezone.now() if file.id else moment(one.committed_at + 1)
    _store(branch, files.values())


def drop_unlisted(branch: DefaultBranch, commit: str) -> None:
    """After history was rewritten, files can be missing with no commit to blame. Those flag nothing."""
    missing = branch.files.filter(gone_at=None).exclude(listed_in=commit)
    branch.anchors.filter(file__in=missing).update(unchecked=True)
    missing.delete()


def merge(source: Project, target: Project) -> None:
    """Every note is read again, since it may name the other project's files."""
    known_there = target.default_branches.values("repository")
    source.default_branches.filter(repository__in=known_there).delete()
    source.default_branches.update(project=target)
    target.default_branches.update(read_revision=0)


def _files(branch: DefaultBranch, paths: list[str]) -> dict[str, BranchFile]:
    stored = {file.path: file for file in branch.files.filter(path__in=paths)}
    return {
        path: stored.get(path) or BranchFile(branch=branch, path=path, name=posixpath.basename(path)) for path in paths
    }


def _store(branch: DefaultBranch, files: Collection[BranchFile]) -> None:
    for file in files:
        if file.id:
            hot_rows.update(file)
    hot_rows.insert([file for file in files if not file.id])
    for batch in db.batches(files):
        branch.anchors.filter(file__in=[file.id for file in batch]).update(unchecked=True)
        branch.anchors.filter(file=None, name__in={file.name for file in batch}).update(unchecked=True)
