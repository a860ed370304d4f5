"""The repository around a folder, read straight from its files: starting git would double a hook's time."""

import os
import re


class Repository:
    def __init__(self, folder: str) -> None:
        self.root = self.main_root = os.path.realpath(folder)
        user_files = (os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/config"), "~/.gitconfig")
        self.is_git, self._config = False, "".join(_read(os.path.expanduser(path)) + "\n" for path in user_files)
        while not os.path.exists(git := os.path.join(self.root, ".git")):
            if (parent := os.path.dirname(self.root)) == self.root:
                self.root = self.main_root
                return
            self.root = parent
        self.is_git, self.main_root = True, self.root
        if os.path.isfile(git):  # a worktree or a submodule
            git = os.path.join(self.root, _read(git).removeprefix("gitdir:").strip())
            if common := _read(os.path.join(git, "commondir")).strip():
                git = os.path.realpath(os.path.join(git, common))
                self.main_root = os.path.dirname(git) if os.path.basename(git) == ".git" else git.removesuffix(".git")
        self._config += _read(os.path.join(git, "config"))

    def setting(self, section: str, name: str) -> str:
        """The last value of a setting in the user's config and then the repository's. `section` is a pattern."""
        bodies = re.findall(
            rf"^\s*\[{section}\]((?:(?!^\s*\[).)*)", self._config, re.MULTILINE | re.DOTALL | re.IGNORECASE
        )
        values = re.findall(rf"^\s*{name}\s*=\s*\"?(.*?)\"?\s*$", "\n".join(bodies), re.MULTILINE | re.IGNORECASE)
        return values[-1] if values else ""

    @property
    def project(self) -> str:
        """The remote's owner/repo, else the root folder's name. Host and credentials are never kept."""
        if named := self.setting("wakeiq", "project"):
            return named
        url = self.setting('remote "origin"', "url") or self.setting('remote "[^"]*"', "url")
        remote = re.fullmatch(
            r"(?:(?!file)\w+://(?:[^/]*@)?[^/]+/|[^/:]{2,}:(?!//))/?([^?#]+?)(?:\.git)?/*(?:[?#].*)?", url
        )
        parts = [part for part in remote[1].split("/") if part != "_git"] if remote else []
        return "/".join(parts[-2:]) or os.path.basename(self.main_root) or "root"

    def captures(self, by_default: bool) -> bool:
        chosen = self.setting("wakeiq", "capture").lower()
        return chosen in ("true", "yes", "on", "1") if chosen else by_default


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
