"""Tell the server how the default branch has moved, so that it can check notes against it and say what became of work.

Only paths, verdicts, the subjects of commits that remove files, and sketches leave the machine. It runs in a process of
its own.
"""

import json
import posixpath
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from wakeiq_client import local, manifests, sketches
from wakeiq_client.connection import Connection
from wakeiq_client.git_output import fields, git
from wakeiq_client.repository import Repository

_FILES_A_CALL = 500
_COMMITS_LOOKED_BACK = 1000
_SKETCHED_BYTES = 300_000
_SKETCHED_FILES = 20_000
_PATH_CHARS = 1000
_SUBJECT_CHARS = 200


def report_later(connection: Connection, repository: Repository) -> None:
    """Returns at once."""
    if repository.is_git:
        given = json.dumps([connection.client, connection.folder, repository.root])
        quiet: dict = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with suppress(OSError):
            command = [sys.executable, "-P", "-m", __name__, given]
            subprocess.Popen(command, env=local.environment(connection.folder), **local.APART, **quiet)


def report(connection: Connection, repository: Repository) -> None:
    root = repository.root
    if not (ref := manifests.default_branch(root)):
        return
    head, committed_at = git(root, "log", "-1", "--format=%H %ct", ref, "--").decode().split()
    which = repository.identity() | {"name": _name(repository, head)}
    known = connection.post("/default-branch/known", which)
    if not known["wanted"]:
        return
    is_known = _is_ancestor(root, head, known["commit"])
    if not is_known:
        _report_files(connection, root, which, known, head, int(committed_at))
    if not is_known or head == known["commit"]:  # else this clone is behind another's
        _report_fates(connection, root, which, head)


def _report_fates(connection: Connection, root: str, which: dict, head: str) -> None:
    from wakeiq_client import fates

    call = which | {"commit": head}
    while works := connection.post("/default-branch/work", call)["work"]:
        verdicts = fates.judge(root, head, [fates.Work(**work) for work in works])
        connection.post("/default-branch/fates", call | {"fates": verdicts})


def _report_files(connection: Connection, root: str, which: dict, known: dict, head: str, committed_at: int) -> None:
    since = known["commit"] if _is_ancestor(root, known["commit"], head) else ""
    if not since and committed_at < known["committed_at"]:  # this clone is behind another's
        return
    call = which | {"commit": head, "committed_at": committed_at, "known_commit": known["commit"]}
    listed = _blobs(root, head)
    changed = _changed(root, since, head, listed) if since else list(listed)
    for start in range(0, len(changed), _FILES_A_CALL):
        batch = {path: listed[path] for path in changed[start : start + _FILES_A_CALL]}
        files = _sketched(root, batch) if start < _SKETCHED_FILES else {path: [] for path in batch}
        connection.post("/default-branch", call | {"files": [{"path": path, "sketch": files[path]} for path in files]})
    removed = [removal for removal in _removals(root, since, head) if removal["path"] not in listed]
    for start in range(0, len(removed), _FILES_A_CALL):
        connection.post("/default-branch", call | {"removed": removed[start : start + _FILES_A_CALL]})
    connection.post("/default-branch", call | {"done": "changes" if since else "all files"})


def _name(repository: Repository, head: str) -> str:
    """The same in every clone."""
    if remote := repository.setting("remote"):
        return remote.lower()
    return git(repository.root, "rev-list", "--max-parents=0", "--first-parent", head, "--").decode().strip()


def _is_ancestor(root: str, earlier: str, later: str) -> bool:
    try:
        return bool(earlier and later) and git(root, "merge-base", "--is-ancestor", "--", earlier, later) == b""
    except subprocess.CalledProcessError:
        return False


def _blobs(root: str, commit: str) -> dict[str, str]:
    blobs = {}
    for entry in fields(git(root, "ls-tree", "-r", "-z", commit)):
        details, _, path = entry.partition("\t")
        _, kind, blob = details.split()
        if kind == "blob" and _is_sendable(path):
            blobs[path] = blob
    return blobs


def _is_sendable(path: str) -> bool:
    return len(path) <= _PATH_CHARS and bool(path.strip())


def _changed(root: str, since: str, head: str, listed: dict[str, str]) -> list[str]:
    paths = fields(git(root, "diff-tree", "-r", "-z", "--name-only", "--no-renames", since, head))
    return [path for path in paths if path in listed]


def _sketched(root: str, blobs: dict[str, str]) -> dict[str, list[int]]:
    sizes = git(root, "cat-file", "--batch-check=%(objectsize)", given="\n".join(blobs.values())).splitlines()
    small = {}
    for path, size in zip(blobs, sizes, strict=True):
        if size.isdigit() and int(size) <= _SKETCHED_BYTES:
            small[path] = int(size)
    output = BytesIO(git(root, "cat-file", "--batch=", given="".join(f"{blobs[path]}\n" for path in small)))
    # Each content has a line break before and after it.
    found = {path: sketches.of(output.read(size + 2)) for path, size in small.items()}
    return {path: found.get(path, []) for path in blobs}


def _removals(root: str, since: str, head: str) -> list[dict]:
    """The last deletion or renaming of each path. A merge counts as one step of the default branch."""
    commits = [f"{since}..{head}"] if since else [f"--max-count={_COMMITS_LOOKED_BACK}", head]
    options = ("--first-parent", "--diff-merges=first-parent", "--find-renames", "--name-status", "--no-show-signature")
    log = git(root, "log", *options, "-z", "--format=%x01%H %ct %s", *commits, "--")
    removals: dict[str, dict] = {}
    for entry in log.split(b"\x01")[1:]:
        heading, *changes = fields(entry)
        commit, committed_at, subject = heading.split(" ", 2)
        for path, moved_to in _removed_in(changes):
            if path not in removals and _is_sendable(path):
                removal = {"commit": commit, "committed_at": int(committed_at), "subject": _masked(subject)}
                removals[path] = removal | {"path": path, "moved_to": moved_to[:_PATH_CHARS]}
    return list(removals.values())


def _removed_in(changes: list[str]) -> Iterator[tuple[str, str]]:
    """Git misses a file that was moved and much edited, but its name gives it away."""
    rest, deleted = iter(changes), []
    added: dict[str, list[str]] = {}
    for field in rest:
        status, path = field.strip()[0], next(rest)
        if status in "RC":
            new_path = next(rest)
            if status == "R":
                yield path, new_path
        elif status == "D":
            deleted.append(path)
        elif status == "A":
            added.setdefault(posixpath.basename(path), []).append(path)
    names = Counter(map(posixpath.basename, deleted))
    for path in deleted:
        namesakes = added.get(name := posixpath.basename(path), [])
        yield path, namesakes[0] if len(namesakes) == names[name] == 1 else ""


def _masked(subject: str) -> str:
    from wakeiq_client.masking import mask  # a hook imports this module, and has no time for that one

    return mask(subject)[0][:_SUBJECT_CHARS]


if __name__ == "__main__":
    client, folder, root = json.loads(sys.argv[1])
    report(Connection(client, folder), Repository(root, cache_dir=folder))
