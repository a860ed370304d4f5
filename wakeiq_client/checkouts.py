"""Which repository a folder belongs to, and whether that allows capture, even once the folder is gone.

What is seen of a repository is remembered in the data folder. A worktree that was removed, or a repository that was
moved or cloned anew, then still has its choice.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from wakeiq_client import local
from wakeiq_client.git_settings import short_hash
from wakeiq_client.repository import Repository, remote_path

_WORKTREE_FOLDERS = ("worktrees", "worktree", "trees", "wt")


class Checkout:
    def __init__(self, root: str, home: str, *, allows: bool, is_repository: bool = True) -> None:
        self.root = root  # its files are named from here
        self.home = home  # a folder that tells its project
        self.allows = allows
        self.is_repository = is_repository


class Records:
    """Small facts by key, a file for each. Without `persists`, new ones last only as long as this object."""

    def __init__(self, data_folder: str, *, persists: bool) -> None:
        self._folder = os.path.join(data_folder, "consent")
        self._persists = persists
        self._known: dict[tuple[str, str], dict] = {}

    def get(self, kind: str, key: str) -> dict:
        if (kind, key) not in self._known:
            self._known[kind, key] = local.read_json(self._path(kind, key))
        return self._known[kind, key]

    def put(self, kind: str, key: str, record: dict) -> None:
        if key and self.get(kind, key) != record:
            self._known[kind, key] = record
            if self._persists:
                with suppress(OSError):  # a full disk must not cost the briefing, and the next hook tries again
                    local.write_private(self._path(kind, key), json.dumps(record))

    def _path(self, kind: str, key: str) -> str:
        return os.path.join(self._folder, f"{kind}-{short_hash(key)}.json")


class Checkouts:
    def __init__(self, records: Records, cache_dir: str | None) -> None:
        self._records = records
        self._cache_dir = cache_dir
        self._by_root: dict[str, Checkout] = {}

    def at(self, folder: str, remote_url: str = "", branch: str = "") -> Checkout:
        """A transcript's `remote_url` and `branch` help to place a folder that is gone."""
        folder = os.path.realpath(folder)
        refusing = {} if os.path.isdir(folder) else self._records.get("remote", remote_path(remote_url))
        if refusing and not (checkout := self.at(refusing["root"])).allows:
            return checkout
        for above in _upwards(folder):
            if os.path.exists(os.path.join(above, ".git")):
                return self._present(above)
            if seen := self._records.get("folder", above):
                return self._remembered(above, seen)
            if main := _repository_beside(above, branch):
                return Checkout(above, main, allows=self._present(main).allows)
        # Outside a repository only git's global settings count, and those are the same everywhere.
        if "" not in self._by_root:
            self._by_root[""] = self._present(folder)
        return Checkout(folder, folder, allows=self._by_root[""].allows, is_repository=False)

    def _present(self, root: str) -> Checkout:
        if root not in self._by_root:
            repository = Repository(root, self._cache_dir)
            allows = repository.captures(by_default=True)
            if repository.is_git and self._inherits_a_refusal(repository):
                allows = False
            elif repository.is_git:
                self._remember(repository, allows)
            self._by_root[root] = Checkout(root, root, allows=allows)
        return self._by_root[root]

    def _inherits_a_refusal(self, repository: Repository) -> bool:
        """A new clone in the old one's place has lost the setting, which is not the same as taking it back."""
        earlier = self._records.get("folder", repository.root)
        if not earlier or earlier["allows"] or earlier["clone"] == repository.clone:
            return False
        return repository.setting("wakeiq.capture") is None and repository.setting("remote") in ("", earlier["remote"])

    def _remember(self, repository: Repository, allows: bool) -> None:
        remote = repository.setting("remote") or ""
        self._records.put("clone", repository.clone, {"root": repository.main_root})
        for root in [repository.root] if allows else {repository.root, *repository.worktrees()}:
            self._records.put("folder", root, {"allows": allows, "clone": repository.clone, "remote": remote})
        if remote and not allows:
            self._records.put("remote", remote, {"root": repository.root})

    def _remembered(self, root: str, seen: dict) -> Checkout:
        """It needs the consent that it had when it was last seen, and that of its repository as it is now."""
        main = self._records.get("clone", seen["clone"]).get("root", root)
        if os.path.exists(os.path.join(main, ".git")):
            return Checkout(root, main, allows=seen["allows"] and self._present(main).allows)
        main_allowed = self._records.get("folder", main).get("allows", True)
        allows = seen["allows"] and main_allowed and Repository(root, self._cache_dir).captures(by_default=True)
        return Checkout(root, main, allows=allows)


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def _repository_beside(folder: str, branch: str) -> str:
    """For a worktree that was removed unseen: `shop` for `shop.worktrees/undo`, or for `shop-undo` on that branch."""
    if os.path.exists(folder):
        return ""
    parent = os.path.dirname(folder)
    candidates = [(parent, ending) for ending in _WORKTREE_FOLDERS]
    if branch:
        candidates += [(folder, ending) for ending in (branch.replace("/", "-"), branch.rpartition("/")[2])]
    for path, ending in candidates:
        for separator in ".-_":
            main = path.removesuffix(separator + ending)
            if main != path and os.path.exists(os.path.join(main, ".git")):
                return main
    return ""
