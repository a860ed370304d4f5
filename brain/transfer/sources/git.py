"""A repository's commit log."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from brain.transfer.items import Item, Note
from wakeiq import limits
from wakeiq.errors import Refused

_COMMIT, _FIELD = "\x1e", "\x1f"
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})\b", re.MULTILINE)
_TRAILERS = re.compile(r"^(?:Signed-off-by|Co-authored-by|Reviewed-by|Change-Id):.*\n?", re.MULTILINE | re.IGNORECASE)


def _log(folder: Path, *arguments: str) -> Iterator[list[str]]:
    """Each commit's fields, oldest first; the last is its files."""
    settings = ["-c", "core.quotepath=off", "-c", "log.showSignature=false"]
    command = ["git", "-C", str(folder), *settings, "log", "--reverse", "--name-only", "--no-renames", *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as git:
        assert git.stdout and git.stderr
        lines: list[str] = []
        for line in git.stdout:
            if line.startswith(_COMMIT) and lines:
                yield "".join(lines)[1:].split(_FIELD)
                lines = []
            lines.append(line)
        if lines:
            yield "".join(lines)[1:].split(_FIELD)
        if git.wait() and "any commits" not in (complaint := git.stderr.read()):
            raise Refused(f"git could not read {folder}: {complaint.strip()}")


def read_log(folder: Path) -> Iterator[Item]:
    keys: dict[str, str] = {}
    alike: Counter[str] = Counter()
    for commit, at, author, *body, paths in _log(
        folder, "--no-merges", f"--format={_COMMIT}%H{_FIELD}%aI{_FIELD}%an{_FIELD}%B{_FIELD}"
    ):
        message = _TRAILERS.sub("", " ".join(body)).strip()
        # Not the hash, which amending and rebasing change.
        identity = f"git:{at} {author} {message.partition(chr(10))[0][:200]}"
        alike[identity] += 1
        key = keys[commit] = f"{identity} #{alike[identity]}"
        named = ([one] if one in keys else _brought_by(folder, one) for one in _REVERTS.findall(message))
        undone = [one for commits in named for one in commits if one in keys]
        fields = {
            "content": message and f"{message}\n\ncommit {commit[:12]}",
            "summary": message.partition("\n")[0][:200],
            "timestamp": at,
            "source": "git",
            "action_type": "file_edit",
            "files": [path for path in paths.splitlines() if path][: limits.LIST_ITEMS],
            "metadata": {"commit": commit, "author": author},
        }
        yield Note(f"commit {commit[:12]}", key, fields, links=[("supersedes", key, keys[one]) for one in undone])


def _brought_by(folder: Path, commit: str) -> list[str]:
    """The full hash of a short one or, for a merge, those of its branch. Nothing if it is gone."""
    try:
        return [fields[0] for fields in _log(folder, f"--format={_COMMIT}%H{_FIELD}", f"{commit}^1..{commit}")]
    except Refused:
        return []


def first_committed(root: Path, paths: list[str]) -> dict[str, str]:
    """When each file under these paths was added. A checkout's own file times say only when it was cloned."""
    found: dict[str, str] = {}
    for at, names in _log(root, "--diff-filter=A", f"--format={_COMMIT}%aI{_FIELD}", "--", *paths):
        for name in names.splitlines():
            found.setdefault(name, at)
    return found
