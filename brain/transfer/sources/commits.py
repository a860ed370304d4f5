"""A repository's commit log."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from brain.transfer import git
from brain.transfer.items import Item, Note, Relation
from contexts.models import LinkKind, Origin
from wakeiq import limits
from wakeiq.errors import Refused

_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{7,64})\b", re.MULTILINE)
_TRAILERS = re.compile(r"^(?:Signed-off-by|Co-authored-by|Reviewed-by|Change-Id):.*\n?", re.MULTILINE | re.IGNORECASE)
_FIELDS = ["%H", "%aI", "%an", "%B"]


def read(repository: Path, head: str, since: str = "") -> Iterator[Item]:
    """The commits up to `head`, without merges, and without those that `since` has."""
    history = _History(repository)
    if since:  # a new commit may revert one of these
        for commit, at, author, *body, _ in git.log(repository, _FIELDS, "--no-merges", since, "--"):
            history.add(commit, at, author, _message(body))
    wanted = f"{since}..{head}" if since else head
    for commit, at, author, *body, paths in git.log(repository, _FIELDS, "--no-merges", "--name-only", wanted, "--"):
        message = _message(body)
        fields = {
            "content": message and f"{message}\n\ncommit {commit[:12]}",
            "summary": message.partition("\n")[0][:200],
            "timestamp": at,
            "source": "git",
            "action_type": "file_edit",
            "files": [path for path in paths.splitlines() if path][: limits.LIST_ITEMS],
            "metadata": {"commit": commit, "author": author},
        }
        yield Note(f"commit {commit[:12]}", history.add(commit, at, author, message), fields, origin=Origin.COMMIT)
    yield from history.reverts()


def _message(body: list[str]) -> str:
    return _TRAILERS.sub("", " ".join(body)).strip()


class _History:
    def __init__(self, repository: Path) -> None:
        self._repository = repository
        self._keys: dict[str, str] = {}
        self._alike: Counter[str] = Counter()
        self._reverted_by: list[tuple[str, list[str]]] = []

    def add(self, commit: str, at: str, author: str, message: str) -> str:
        """Returns its key. That is not its hash, which amending and rebasing change."""
        subject = message.partition("\n")[0][:200]
        identity = f"git:{at} {author} {subject}"
        self._alike[identity] += 1
        self._keys[commit] = f"{identity} #{self._alike[identity]}"
        if named := _REVERTS.findall(message):
            self._reverted_by.append((commit, [one for name in named for one in self._commits_of(name)]))
        return self._keys[commit]

    def reverts(self) -> Iterator[Relation]:
        """Newest first, since a revert that is itself reverted undoes nothing."""
        undone: set[str] = set()
        for commit, targets in reversed(self._reverted_by):
            kind = LinkKind.MENTIONS if commit in undone else LinkKind.SUPERSEDES
            if kind == LinkKind.SUPERSEDES:
                undone.update(targets)
            for target in targets:
                yield Relation(f"commit {commit[:12]}", kind, self._keys[commit], self._keys[target])

    def _commits_of(self, name: str) -> list[str]:
        """The full hash of a short one or, for a merge, those of its branch. Nothing if it is gone."""
        if name in self._keys:
            return [name]
        try:
            brought = [commit for commit, _ in git.log(self._repository, ["%H"], f"{name}^1..{name}", "--")]
        except Refused:
            return []
        return [commit for commit in brought if commit in self._keys]
