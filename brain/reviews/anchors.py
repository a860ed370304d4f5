"""Tie notes to the files that they name, and keep up with what becomes of those.

A note is read once, and looked at again only when one of its files changes, so its cost does not grow with the project.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from django.db.models import Q

from brain import queries
from brain.reviews import causes, flags, named_files
from brain.reviews.anchor_models import Anchor, BranchFile, DefaultBranch
from contexts import revisions
from contexts.models import Context, Origin
from wakeiq import projects
from wakeiq.api.replies import counted, one_line
from wakeiq.jobs import background
from wakeiq.models import Project
from wakeiq.storage import db, hot_rows
from wakeiq_client.shared import sketches

_NOTES_AT_ONCE = 100
_MOST_MOVES = 20
_MOVES_TOLD = 2
_REWRITTEN = 0.4  # of its lines are left, or fewer
# Commits and changelog entries, like turns, tell what happened, which stays true.
_HISTORY = Q(origin__in=(Origin.CAPTURED, Origin.COMMIT, Origin.CHANGELOG))


def check_all() -> None:
    reported = DefaultBranch.objects.exclude(commit="").filter(project__deleted=False)
    for branch in reported.select_related("project"):
        check(branch)


def check(branch: DefaultBranch) -> None:
    if branch.read_revision < branch.project.revision:
        _read_new_notes(branch)
    waiting = branch.anchors.filter(unchecked=True).values_list("context_id", flat=True)
    for context_ids in db.write_batches(sorted(set(waiting)), _NOTES_AT_ONCE):
        if background.stopping.is_set():
            return
        with db.writing_what_can_be_redone():
            projects.lock_workspace(branch.project.workspace_id)
            _check_notes(branch, context_ids)


def moved_to(project: Project, paths: Collection[str]) -> list[int]:
    """The ids of the notes that name one of these files by an earlier path."""
    return queries.anchored_by_earlier_paths(project.id, paths)


def _read_new_notes(branch: DefaultBranch) -> None:
    project, since = branch.project, branch.read_revision
    new = project.contexts.filter(revision__gt=since, text_revision__gt=since).exclude(_HISTORY)
    for context_ids in db.write_batches(list(new.values_list("id", flat=True)), _NOTES_AT_ONCE):
        if background.stopping.is_set():
            return
        notes = project.contexts.filter(id__in=context_ids)
        texts = notes.values_list("id", "content", "rationale", "files")
        named = {one: named_files.relied_on(f"{text}\n{why}", files) for one, text, why, files in texts}
        with db.writing_what_can_be_redone():
            projects.lock_workspace(project.workspace_id)
            if not DefaultBranch.objects.filter(id=branch.id, project=project).exists():  # merged meanwhile
                return
            times = {one: edited or at for one, edited, at in notes.values_list("id", "edited_at", "timestamp")}
            _replace_anchors(branch, {one: (named[one], times[one]) for one in times})
    with db.writing_what_can_be_redone():
        DefaultBranch.objects.filter(id=branch.id, read_revision=since).update(read_revision=project.revision)


def _replace_anchors(branch: DefaultBranch, named: dict[int, tuple[list[str], datetime]]) -> None:
    stored = {(one.context_id, one.named): one for one in branch.anchors.filter(context_id__in=named)}
    new = []
    for context_id, (paths, named_at) in named.items():
        for path in paths:
            if not stored.pop((context_id, path), None):
                name = posixpath.basename(path)
                new.append(Anchor(context_id=context_id, branch=branch, named=path, name=name, named_at=named_at))
    hot_rows.insert(new)
    if stored:
        Anchor.objects.filter(id__in=[anchor.id for anchor in stored.values()]).delete()
        _tell_notes({anchor.context_id for anchor in stored.values()})


def _check_notes(branch: DefaultBranch, context_ids: list[int]) -> None:
    unchecked = branch.anchors.filter(context_id__in=context_ids, unchecked=True)
    anchors = list(unchecked.select_related("file"))
    namesakes: dict[str, dict[str, BranchFile]] = defaultdict(dict)
    for names in db.batches({anchor.name for anchor in anchors if not anchor.file}):
        for file in branch.files.filter(name__in=names).defer("sketch", "earlier_sketch"):
            namesakes[file.name][file.path] = file
    unchecked.update(unchecked=False)
    for anchor in anchors:
        before = anchor.file
        anchor.file = _after_its_moves(before or _tie(anchor, namesakes[anchor.name]))
        if anchor.file != before:
            anchor.unchecked = False
            hot_rows.update(anchor)
    _tell_notes({anchor.context_id for anchor in anchors if anchor.first_path})


def _tie(anchor: Anchor, namesakes: dict[str, BranchFile]) -> BranchFile | None:
    """A file that had gone before the note was written is not what it relies on."""
    known = [path for path, file in namesakes.items() if not file.gone_at or file.gone_at > anchor.named_at]
    # A file and what it was renamed to are one.
    known = [path for path in known if path == anchor.named or namesakes[path].moved_to not in known]
    if not (path := named_files.meant_by(anchor.named, known)):
        return None
    file = namesakes[path]
    has_changed_since = file.changed_at and file.changed_at > anchor.named_at
    anchor.first_path, anchor.sketch = path, file.earlier_sketch if has_changed_since else file.sketch
    return file


def _after_its_moves(file: BranchFile | None) -> BranchFile | None:
    for _ in range(_MOST_MOVES):
        later = file and file.moved_to and BranchFile.objects.filter(branch=file.branch_id, path=file.moved_to).first()
        if not later:
            break
        file = later
    return file


def _tell_notes(context_ids: Collection[int]) -> None:
    if not context_ids:
        return
    tied = Anchor.objects.filter(context_id__in=context_ids, file__isnull=False)
    by_note: dict[int, list[Anchor]] = defaultdict(list)
    for anchor in tied.select_related("file").order_by("id"):
        by_note[anchor.context_id].append(anchor)
    for context_id, stored in Context.objects.filter(id__in=context_ids).values_list("id", "caveat"):
        _mark_broken(by_note[context_id])
        if (caveat := _caveat(by_note[context_id])) != stored:
            revisions.change([context_id], caveat=caveat)
    flags.refresh(context_ids)


def _mark_broken(anchors: list[Anchor]) -> None:
    """A test that is named beside files which are still there is seldom the point, so it is only mentioned."""
    has_others = any(anchor.file and not anchor.file.gone_at for anchor in anchors)
    for anchor in anchors:
        assert anchor.file
        is_deleted = anchor.file.gone_at is not None and not anchor.file.moved_to
        is_broken = is_deleted and not (has_others and named_files.is_test(anchor.file.path))
        if is_broken != anchor.is_broken:
            anchor.is_broken = is_broken
            anchor.save(update_fields=["is_broken"])


def _caveat(anchors: list[Anchor]) -> str:
    moves: dict[str, None] = {}
    rewritten: dict[str, None] = {}
    deleted: dict[str, None] = {}
    for anchor in anchors:
        assert anchor.file
        if anchor.file.gone_at:
            if not anchor.is_broken:
                deleted[anchor.first_path] = None
            continue
        is_still_named = f"/{anchor.file.path}".endswith(f"/{anchor.named}")
        if anchor.file.path != anchor.first_path and not is_still_named:
            moves[f"{anchor.first_path} is now {anchor.file.path}."] = None
        kept = sketches.share_kept(anchor.sketch, anchor.file.sketch)
        if kept is not None and kept <= _REWRITTEN:
            rewritten[anchor.file.path] = None
    sentences = list(moves)[:_MOVES_TOLD]
    if untold := len(moves) - len(sentences):
        sentences.append(f"{counted(untold, 'more of its files has', 'more of its files have')} moved.")
    for paths, what in ((rewritten, "largely rewritten"), (deleted, "deleted")):
        if paths:
            sentences.append(f"{causes.listed(list(paths))} {'has' if len(paths) == 1 else 'have'} been {what} since.")
    return one_line(" ".join(sentences))
