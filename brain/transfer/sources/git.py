"""A repository's commit log."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from brain.transfer.items import Item, Note
from wakeiq import limits
from wakeiq.errors import Refused

_COMMIT, _FIELD = "\x1e", "\x1f"
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{40,64})\b", re.MULTILINE)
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
    for commit, at, author, *body, paths in _log(
        folder, "--no-merges", f"--format={_COMMIT}%H{_FIELD}%aI{_FIELD}%an{_FIELD}%B{_FIELD}"
    ):
        message, key = _TRAILERS.sub("", " ".join(body)).strip(), f"git:{commit}"
        fields = {
            "content": message and f"{message}\n\ncommit {commit[:12]}",
            "summary": message.partition("\n")[0][:200],
            "timestamp": at,
            "source": "git",
            "action_type": "file_edit",
            "files": [path for path in paths.splitlines() if path][: limits.LIST_ITEMS],
            "metadata": {"commit": commit, "author": author},
        }
        yield Note(
            f"commit {commit[:12]}",
            key,
            fields,
            links=[("supersedes", key, f"git:{one}") for one in _REVERTS.findall(message)],
        )


def first_committed(root: Path, paths: list[str]) -> dict[str, str]:
    """When each file under these paths was added. A checkout's own file times say only when it was cloned."""
    found: dict[str, str] = {}
    for at, names in _log(root, "--diff-filter=A", f"--format={_COMMIT}%aI{_FIELD}", "--", *paths):
        for name in names.splitlines():
            found.setdefault(name, at)
    return found
