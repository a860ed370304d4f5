"""The repository around a folder: its settings, and what the server needs to know it by."""

import os
from contextlib import suppress

from wakeiq_client import git_settings, limits, local
from wakeiq_client.git_settings import Settings, short_hash

_FIRST_COMMIT = ("git", "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")


class Repository:
    """With a `cache_dir`, git runs only when something has changed."""

    def __init__(self, folder: str, cache_dir: str | None = None) -> None:
        folder = os.path.realpath(folder)
        root = _root_above(folder)
        self.is_git = root is not None
        self.root = self.main_root = root or folder
        git_dir = self._common_dir = os.path.join(root, ".git") if root else ""
        if os.path.isfile(git_dir):  # a worktree or a submodule
            git_dir = os.path.realpath(os.path.join(self.root, _read(git_dir).removeprefix("gitdir:").strip()))
            self._common_dir = git_dir
            if common := _read(os.path.join(git_dir, "commondir")).strip():
                self._common_dir = os.path.realpath(os.path.join(git_dir, common))
                self.main_root = self._common_dir.removesuffix(".git").rstrip(os.sep)
        self._git_dir = git_dir
        self._cache_dir = cache_dir and os.path.join(cache_dir, "repositories")
        self._settings = git_settings.read(git_dir, self._common_dir, _ours, self._cache_dir)

    def setting(self, key: str) -> str | None:
        """One of git's `wakeiq.…` settings."""
        return (self._settings or {}).get(key)

    @property
    def project(self) -> str:
        """The name to propose: the one in git's settings, else the remote's path, else the root folder's name."""
        name = self.setting("wakeiq.project") or self.setting("remote") or os.path.basename(self.main_root).strip()
        return name[-limits.NAME_CHARS :] or "root"

    @property
    def branch(self) -> str:
        """Empty if no branch is checked out, or if git keeps its references in a table."""
        head = _read(os.path.join(self._git_dir, "HEAD")).strip() if self.is_git else ""
        name = head.partition("ref: refs/heads/")[2]
        return "" if name == ".invalid" else name

    def captures(self, by_default: bool) -> bool:
        if self._settings is None:  # they may say no
            return False
        chosen = self.setting("wakeiq.capture")
        return by_default if chosen is None else chosen.lower() in ("true", "yes", "on", "1")

    def identity(self, patience: float | None = None) -> dict:
        """The arguments `project` and `repository`. `patience` is how many seconds to wait for the first commit."""
        if self.setting("wakeiq.project"):
            return {"project": self.project, "repository": None}
        marks: dict = {"folder": short_hash(self.main_root), "is_gone": not os.path.isdir(self.root)}
        if self.is_git:
            clone = self.clone
            has_remote = bool(self.setting("remote"))
            marks |= {"has_remote": has_remote, "clone": clone, "first_commit": self._first_commit(clone, patience)}
        return {"project": self.project, "repository": marks}

    @property
    def clone(self) -> str:
        """Git writes `description` once, when it makes a repository. A move keeps the file; a copy has another."""
        try:
            made = os.stat(os.path.join(self._common_dir, "description"))
        except OSError:
            return short_hash(self._common_dir, self.setting("remote"))
        return short_hash(made.st_ino, made.st_mtime_ns)

    def worktrees(self) -> list[str]:
        """The roots of all its working copies."""
        listed = os.path.join(self._common_dir, "worktrees")
        roots = [self.main_root]
        for name in os.listdir(listed) if os.path.isdir(listed) else ():
            if link := _read(os.path.join(listed, name, "gitdir")).strip():
                roots.append(os.path.dirname(os.path.realpath(os.path.join(listed, name, link))))
        return roots

    def _has_no_commit(self) -> bool:
        places = (f"refs/heads/{self.branch}", "packed-refs")
        return bool(self.branch) and not any(os.path.exists(os.path.join(self._common_dir, one)) for one in places)

    def _first_commit(self, clone: str, patience: float | None) -> str:
        if os.path.exists(os.path.join(self._common_dir, "shallow")):  # its oldest commit is not the first
            return ""
        cache = self._cache_dir and os.path.join(self._cache_dir, f"{clone}.first-commit")
        if cache and (known := _read(cache)):
            return known.split()[0]
        if self._has_no_commit():  # or every hook would ask git again
            return ""
        import subprocess

        options: dict = {"cwd": self.root, "env": git_settings.git_environment(), "stderr": subprocess.DEVNULL}
        with suppress(OSError, subprocess.TimeoutExpired):
            if not cache:
                return subprocess.run(_FIRST_COMMIT, stdout=subprocess.PIPE, text=True, **options).stdout.strip()
            os.makedirs(os.path.dirname(cache), 0o700, exist_ok=True)
            # A long history outlasts a hook. Git then goes on alone, and the next hook finds its answer.
            with open(cache, "ab") as answer:
                subprocess.Popen(_FIRST_COMMIT, stdout=answer, **local.APART, **options).wait(patience)
            return _read(cache).partition("\n")[0]
        return ""


def remote_path(url: str) -> str:
    """The same over SSH and HTTPS, without host or credentials. Empty for a remote on this machine."""
    from urllib.parse import unquote, urlsplit

    if "://" in url:
        try:
            address = urlsplit(url)
        except ValueError:
            return ""
        path = "" if address.scheme == "file" else address.path
    else:
        host, _, path = url.partition(":")
        if "/" in host or len(host) < 2:  # a folder, or a drive's letter
            return ""
    parts = [
        part for part in unquote(path).rstrip("/").removesuffix(".git").split("/") if part not in ("", "~", "_git")
    ]
    # Azure DevOps puts `v3` before its SSH paths, and Bitbucket Server `scm` before its HTTPS ones.
    if (parts[:1] == ["v3"] and len(parts) == 4) or (
        parts[:1] == ["scm"] and len(parts) == 3 and url.startswith("http")
    ):
        parts = parts[1:]
    return "/".join(parts)


def _ours(settings: Settings) -> Settings:
    urls = [url for key, url in settings.items() if key.startswith("remote.") and key.endswith(".url")]
    url = settings.get("remote.origin.url") or (urls[-1] if urls else "")
    return {key: value for key, value in settings.items() if key.startswith("wakeiq.")} | {"remote": remote_path(url)}


def _root_above(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return folder


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
