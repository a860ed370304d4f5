"""The commits and files of a default branch, read once, to look many sessions' work up in."""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field

from wakeiq_client.git_output import fields, git

_MOST_COMMITS = 20_000
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_SHORTEST_HASH = 7
_TELLING_NAME_CHARS = 10


@dataclass(eq=False)
class Commit:
    hash: str
    parents: list[str]
    at: int
    message: str
    paths: set[str] = field(default_factory=set)
    # The merge that brought it to the default branch, unless it was made there.
    brought_by: "Commit | None" = None
    reverted_by: list["Commit"] = field(default_factory=list)

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def reverted_at(self) -> int | None:
        """None if it stands, as it does again once its revert is reverted."""
        reverts = [*self.reverted_by, *(self.brought_by.reverted_by if self.brought_by else ())]
        return min((revert.at for revert in reverts if revert.reverted_at is None), default=None)


class History:
    def __init__(self, root: str, head: str, since: int) -> None:
        """`since` is in seconds. Nothing older is read."""
        self.root, self.head = root, head
        self.files = set(fields(git(root, "ls-tree", "-r", "-z", "--name-only", head)))
        self.added_at: dict[str, int] = {}
        self.renamed: set[str] = set()
        self.commits = self._read(since)  # the oldest first
        self._times = [commit.at for commit in self.commits]
        self._by_short_hash = {commit.hash[:_SHORTEST_HASH]: commit for commit in self.commits}
        self._by_path: dict[str, list[Commit]] = defaultdict(list)
        self._by_line: dict[str, list[Commit]] = defaultdict(list)
        self._link()
        is_shallow = git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
        is_cut = len(self.commits) == _MOST_COMMITS or (is_shallow and not self._reaches_back_to(since))
        # What happened before this time cannot be seen.
        self.begins_at = self._times[0] if is_cut and self.commits else 0

    def with_hash(self, prefix: str) -> Commit | None:
        commit = self._by_short_hash.get(prefix[:_SHORTEST_HASH])
        return commit if commit and commit.hash.startswith(prefix) else None

    def saying(self, subject: str, since: int) -> list[Commit]:
        """A rebased commit keeps its subject, and a squashed one's is a line of the new message."""
        return [commit for commit in self._by_line.get(plain_subject(subject), ()) if commit.at >= since]

    def touching(self, path: str, since: int = 0) -> list[Commit]:
        return [commit for commit in self._by_path.get(path, ()) if commit.at >= since]

    def merges_of(self, branch: str, since: int) -> list[Commit]:
        """A branch is often pushed under another prefix than it has in its clone."""
        last_part = branch.rpartition("/")[2]
        name = last_part if len(last_part) >= _TELLING_NAME_CHARS else branch
        named = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w./-])")
        later = self.commits[bisect_left(self._times, since) :]
        return [commit for commit in later if len(commit.parents) > 1 and named.search(commit.subject)]

    def _read(self, since: int) -> list[Commit]:
        options = (f"--max-count={_MOST_COMMITS}", f"--max-age={since}", "--find-renames", "--no-show-signature")
        log = git(self.root, "log", *options, "--name-status", "-z", "--format=%x01%H %ct %P%n%B", self.head, "--")
        commits = []
        for entry in log.split(b"\x01")[1:]:
            heading, *changes = fields(entry)
            numbers, _, message = heading.partition("\n")
            commit_hash, at, *parents = numbers.split()
            commits.append(Commit(commit_hash, parents, int(at), message.strip()))
            self._note_changes(commits[-1], changes)
        commits.reverse()  # so that those of one second stay in their order
        return sorted(commits, key=lambda commit: commit.at)

    def _note_changes(self, commit: Commit, changes: list[str]) -> None:
        rest = iter(changes)
        for status in rest:
            path = next(rest)
            commit.paths.add(path)
            if status.strip().startswith("R"):
                self.renamed.add(path)
                commit.paths.add(next(rest))
            elif status.strip() == "A":
                self.added_at[path] = min(commit.at, self.added_at.get(path, commit.at))

    def _link(self) -> None:
        for commit in self.commits:
            for path in commit.paths:
                self._by_path[path].append(commit)
            for line in {plain_subject(line) for line in commit.message.splitlines()}:
                self._by_line[line].append(commit)
            for reverted in filter(None, map(self.with_hash, _REVERTS.findall(commit.message))):
                reverted.reverted_by.append(commit)
        main_line, step = [], self.with_hash(self.head)
        while step:
            main_line.append(step)
            step = self.with_hash(step.parents[0]) if step.parents else None
        placed = set(main_line)
        for merge in reversed(main_line):
            waiting = merge.parents[1:]
            while waiting:
                if (brought := self.with_hash(waiting.pop())) and brought not in placed:
                    brought.brought_by = merge
                    placed.add(brought)
                    waiting += brought.parents

    def _reaches_back_to(self, since: int) -> bool:
        return bool(git(self.root, "rev-list", "--max-count=1", f"--min-age={since}", self.head, "--"))


def plain_subject(line: str) -> str:
    """Without the bullet of a squashed commit's list, or the number of its pull request."""
    return re.sub(r"^[*-] | \(#\d+\)$", "", line.strip())
