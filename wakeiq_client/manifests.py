"""The exact runtime and dependency versions in a repository's files, as its default branch has them."""

import json
import os
import posixpath
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

from wakeiq_client import __version__, local, lockfiles
from wakeiq_client.git_settings import git_environment, short_hash
from wakeiq_client.repository import Repository

_LEVELS = 4
_FOLDERS_A_LEVEL = 500
_PARSED_AT_ONCE_BYTES = 100_000
_PATIENCE_SECONDS = 0.35

Entry = tuple[str, str, bool]  # a path, its git object if it has one, and whether it is a folder


def versions(repository: Repository, cache_dir: str | None = None) -> dict[str, str]:
    """With a `cache_dir` the answer is quick: large files are parsed by another process, and may miss this call."""
    root = repository.root
    commit = _default_branch(root)[1] if repository.is_git else ""
    if not commit:
        return lockfiles.versions(_files_on_disk(root))
    if not cache_dir:
        return lockfiles.versions(_contents(root, _blobs(root, commit)))
    cache = os.path.join(cache_dir, "manifests", f"{short_hash(repository.main_root, __version__)}.json")
    return _cached(root, commit, cache, may_hand_over=True)


def default_branch(root: str) -> str:
    """Of the local branch and its remote's, the ref with the later commit. Nothing if there is no commit yet."""
    return _default_branch(root)[0]


def _default_branch(root: str) -> tuple[str, str]:
    """Its ref and its commit."""
    fields = "--format=%(refname) %(objectname) %(symref)"
    listed = _git(root, "for-each-ref", "--sort=-committerdate", fields, "refs/heads", "refs/remotes/origin")
    refs = [line.split(" ") for line in listed.decode(errors="replace").splitlines()]
    remotes_own = [target for ref, _, target in refs if ref == "refs/remotes/origin/HEAD"]
    for name in (*(ref.removeprefix("refs/remotes/origin/") for ref in remotes_own), "main", "master", "trunk"):
        for ref, commit, _ in refs:
            if ref in (f"refs/heads/{name}", f"refs/remotes/origin/{name}"):
                return ref, commit
    head = _git(root, "rev-parse", "--verify", "--quiet", "HEAD").decode().strip()
    return ("HEAD", head) if head else ("", "")


def _cached(root: str, commit: str, cache: str, *, may_hand_over: bool) -> dict[str, str]:
    known = local.read_json(cache)
    if known.get("commit") == commit:
        return known["versions"]
    blobs = _blobs(root, commit)
    if known.get("blobs") != blobs:
        files = _contents(root, blobs)
        if may_hand_over and sum(map(len, files.values())) > _PARSED_AT_ONCE_BYTES:
            return _from_another_process(root, commit, cache)
        known = {"blobs": blobs, "versions": lockfiles.versions(files)}
    with suppress(OSError):  # on a full disk they are only read again
        local.write_private(cache, json.dumps(known | {"commit": commit}))
    return known["versions"]


def _from_another_process(root: str, commit: str, cache: str) -> dict[str, str]:
    """It outlives a hook's deadline, so the next call finds its answer."""
    command = [sys.executable, "-P", "-m", __name__, root, commit, cache]
    quiet: dict = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    parser = subprocess.Popen(command, env=local.environment(""), **local.APART, **quiet)
    waiting = threading.Thread(target=parser.wait, daemon=True)
    waiting.start()
    waiting.join(_PATIENCE_SECONDS)
    known = local.read_json(cache)
    return known["versions"] if known.get("commit") == commit else {}


def _wanted(entries_in: Callable[[list[str]], Iterator[Entry]]) -> dict[str, str]:
    """Level by level, so that a huge repository is never listed whole."""
    found, folders = {}, [""]
    for _ in range(_LEVELS):
        entries, folders = sorted(entries_in(folders[:_FOLDERS_A_LEVEL])), []
        for path, blob, is_folder in entries:
            name = posixpath.basename(path)
            if is_folder and not name.startswith(".") and name not in lockfiles.NOT_THE_PROJECT:
                folders.append(f"{path}/")
            elif not is_folder and name in lockfiles.NAMES:
                found[path] = blob
        if not folders:
            break
    return found


def _blobs(root: str, commit: str) -> dict[str, str]:
    def entries_in(folders: list[str]) -> Iterator[Entry]:
        listed = _git(root, "--literal-pathspecs", "ls-tree", "-z", commit, "--", *filter(None, folders))
        for line in listed.decode(errors="replace").split("\0")[:-1]:
            about, _, path = line.partition("\t")
            mode, kind, blob = about.split()
            if kind == "tree" or mode.startswith("100"):  # no links or submodules
                yield path, blob, kind == "tree"

    return _wanted(entries_in)


def _contents(root: str, blobs: dict[str, str]) -> dict[str, bytes]:
    output = _git(root, "cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs.values()))
    contents, start = {}, 0
    for path in blobs:
        end = output.find(b"\n", start) + 1
        size = output[start:end].rpartition(b" ")[2].strip()
        start = end
        if size.isdigit():
            contents[path] = output[start : start + int(size)]
            start += int(size) + 1
    return contents


def _files_on_disk(root: str) -> dict[str, bytes]:
    def entries_in(folders: list[str]) -> Iterator[Entry]:
        for folder in folders:
            with suppress(OSError), os.scandir(os.path.join(root, folder)) as entries:
                yield from ((folder + entry.name, "", entry.is_dir(follow_symlinks=False)) for entry in entries)

    contents = {}
    for path in _wanted(entries_in):
        with suppress(OSError), open(os.path.join(root, path), "rb") as file:
            contents[path] = file.read()
    return contents


def _git(root: str, *arguments: str, given: str = "") -> bytes:
    command = ["git", "-C", root, *arguments]
    try:
        return subprocess.run(command, input=given.encode(), capture_output=True, env=git_environment()).stdout
    except FileNotFoundError:
        return b""


if __name__ == "__main__":
    _cached(sys.argv[1], sys.argv[2], sys.argv[3], may_hand_over=False)
