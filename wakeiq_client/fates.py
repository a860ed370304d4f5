"""What became of a session's work, as far as git can tell. Only verdicts, times, hashes and paths come out of this."""

import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from wakeiq_client.branches import SHARED_BRANCHES
from wakeiq_client.git_output import fields, git
from wakeiq_client.history import Commit, History

MERGED = "merged"
NOT_MERGED = "not_merged"
REVERTED = "reverted"
# A file that was added this long before a session is still seen to be older than it.
_LOOK_BACK_SECONDS = 3600
_LANDED = 0.5  # with this share of a commit's changed lines on the default branch, it was squashed
_NOT_LANDED = 0.2  # under this share, it was not
_SQUASHES_TRIED = 30
TELLING_SUBJECT_CHARS = 30


class Work(NamedTuple):
    """As the server has recorded it. Times are in seconds."""

    id: str
    branch: str
    started_at: int
    ended_at: int
    commits: list[dict[str, str]]
    files_read: list[str]
    files_changed: list[str]


def judge(root: str, head: str, works: Sequence[Work]) -> list[dict[str, Any]]:
    """A verdict for each, which is empty where git cannot tell."""
    if not works:
        return []
    history = History(root, head, max(min(work.started_at for work in works) - _LOOK_BACK_SECONDS, 0))
    verdicts = [{"id": work.id} | _fate(history, work) for work in works]
    # An edit to a busy file leaves no sign either way, but the other sessions of its branch may.
    by_branch = defaultdict(set)
    for work, verdict in zip(works, verdicts, strict=True):
        by_branch[work.branch].add(verdict.get("fate"))
    for work, verdict in zip(works, verdicts, strict=True):
        if by_branch[work.branch] == {NOT_MERGED, None} and not history.merges_of(work.branch, work.started_at):
            verdict["fate"] = NOT_MERGED
    return verdicts


def _fate(history: History, work: Work) -> dict[str, Any]:
    landed_as = {made["hash"]: found for made in work.commits if (found := _as_it_landed(history, work, made))}
    squashes = [] if landed_as else list(_squashes(history, work))
    landed_as |= {own: commit for own, share, commit in squashes if commit and share >= _LANDED}
    landed = list(landed_as.values())
    other_hashes = {own: commit.hash for own, commit in landed_as.items() if not commit.hash.startswith(own)}
    is_missing = all(share < _NOT_LANDED for _, share, _ in squashes) if squashes else _left_no_trace(history, work)
    if not landed and work.branch not in SHARED_BRANCHES and not squashes and not is_missing:
        landed = history.merges_of(work.branch, work.ended_at)[:1]
    gone = _made_and_gone(history, work)
    if landed:
        reverts = [at for commit in landed if (at := commit.reverted_at)]
        if len(reverts) == len(landed):
            return {"fate": REVERTED, "at": max(reverts), "landed_as": other_hashes}
        at = (landed[-1].brought_by or landed[-1]).at
        return {"fate": MERGED, "at": at, "files_gone": gone, "landed_as": other_hashes}
    if work.started_at < history.begins_at or work.branch in SHARED_BRANCHES:
        return {"files_gone": gone}
    return {"fate": NOT_MERGED} if is_missing else {"files_gone": gone}


def _as_it_landed(history: History, work: Work, made: dict[str, str]) -> Commit | None:
    if same := history.with_hash(made["hash"]):
        return same
    for commit in history.saying(made["subject"], work.started_at) if made["subject"] else ():
        # Many commits are called "Fix lint".
        if len(made["subject"]) >= TELLING_SUBJECT_CHARS or not commit.paths.isdisjoint(work.files_changed):
            return commit
    return None


def _squashes(history: History, work: Work) -> Iterator[tuple[str, float, Commit | None]]:
    """For each commit that this clone still has: the most of its changed lines that one commit of the branch has."""
    for commit_hash in (made["hash"] for made in work.commits):
        if not (own := _changed_lines(history.root, commit_hash, [])):
            continue
        paths = sorted({path for path, _ in own})
        later = {commit for path in paths for commit in history.touching(path, work.started_at)}
        best: tuple[float, Commit | None] = (0.0, None)
        for commit in sorted(later, key=lambda commit: commit.at)[:_SQUASHES_TRIED]:
            share = len(own & _changed_lines(history.root, commit.hash, paths)) / len(own)
            if share > best[0]:
                best = (share, commit)
            if share >= _LANDED:
                break
        yield commit_hash, *best


def _changed_lines(root: str, commit_hash: str, paths: list[str]) -> set[tuple[str, str]]:
    """Each with its path, and led by + or -. Nothing if the commit is not here."""
    options = (
        "--format=",
        "--unified=0",
        "--no-renames",
        "--no-prefix",
        "--no-ext-diff",
        "--no-textconv",
        "--no-color",
    )
    try:
        show = ("-c", "core.quotePath=false", "--literal-pathspecs", "show", *options, "--end-of-options")
        patch = git(root, *show, f"{commit_hash}^{{commit}}", "--", *paths)
    except subprocess.CalledProcessError:
        return set()
    lines, path, is_in_heading = set(), "", False
    for line in patch.decode(errors="replace").split("\n"):
        if line.startswith(("diff --git ", "@@")):
            is_in_heading = line.startswith("diff")
        elif is_in_heading and line.startswith(("--- ", "+++ ")) and line[4:] != "/dev/null":
            path = line[4:].rstrip("\t")
        elif not is_in_heading and any(character.isalnum() for character in line) and line[0] in "+-":
            lines.add((path, line[0] + line[1:].strip()))
    return lines


def _left_no_trace(history: History, work: Work) -> bool:
    """Work that was merged in any way has changed its files on the default branch."""
    if all(history.touching(path, work.started_at) for path in work.files_changed):
        return False
    changed = _not_ignored(history.root, work.files_changed)
    is_this_repository = any(path in history.files for path in (*work.files_read, *changed))
    untouched = [path for path in changed if not history.touching(path, work.started_at)]
    # One stray file may be a plan or a scratch file that was never meant to be committed.
    is_real_work = bool(work.commits) or len(untouched) > 1 or any(path in history.files for path in untouched)
    return is_this_repository and is_real_work and len(untouched) > len(changed) / 2


def _not_ignored(root: str, paths: list[str]) -> list[str]:
    inside = [path for path in paths if not path.startswith(("/", "~", ".."))]
    try:
        ignored = fields(git(root, "check-ignore", "-z", "--stdin", given="\0".join(inside)))
    except subprocess.CalledProcessError:  # none is
        ignored = []
    return [path for path in inside if path not in ignored]


def _made_and_gone(history: History, work: Work) -> list[str]:
    made = [path for path in work.files_changed if history.added_at.get(path, 0) >= work.started_at]
    return [path for path in made if path not in history.files and path not in history.renamed]
