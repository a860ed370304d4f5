"""The paths in a transcript, which may have been written on another system."""

import os
import re
from collections.abc import Callable
from contextlib import suppress

_DRIVE = re.compile(r"(?:\\\\\?\\)?([A-Za-z]):[\\/]")
_SLASH_BEFORE_A_DRIVE = re.compile(r"\A/(?=[A-Za-z]:/)")  # as in an address
_WSL_SHARE = re.compile(r"\\\\wsl(?:\$|\.localhost)\\[^\\]+")
# An agent may move into a worktree that it makes inside the repository. The files there are the repository's own.
_WORKTREE = re.compile(r"\A(?:\.\w+/|\.)worktrees/[^/]+/")
_LONGEST = 1000


def on_this_machine(path: str, folder: str = "") -> str:
    """A whole path. A Windows one is put where WSL has it, and none depends on where this program runs."""
    path = _SLASH_BEFORE_A_DRIVE.sub("", path)
    if os.name != "nt":
        if drive := _DRIVE.match(path):
            path = f"/mnt/{drive[1].lower()}/{path[drive.end() :]}"
        path = _WSL_SHARE.sub("", path).replace("\\", "/")
    return os.path.normpath(os.path.join(folder or os.sep, os.path.expanduser(path)))


def inside(root: str, paths: list[str]) -> list[str]:
    """Those that lie in the repository, named from its root."""
    prefix = root.replace("\\", "/").rstrip("/") + "/"
    spelled = (path.replace("\\", "/") for path in paths)
    found = [path.removeprefix(prefix) for path in spelled if root and path.startswith(prefix)]
    return [_WORKTREE.sub("", path)[:_LONGEST] for path in found]


def spelled_as(spelled: str, spelling: Callable[[str], str], start: str = os.sep) -> str:
    """The folder on this machine that `home-me-my-app` stands for, or nothing. A dash may be a slash, or in a name."""
    if not spelled:
        return start
    with suppress(OSError):
        for name in sorted(os.listdir(start), key=lambda name: name.startswith(".")):
            own, child = spelling(name), os.path.join(start, name)
            is_on_the_way = own and f"{spelled}-".startswith(f"{own}-") and os.path.isdir(child)
            if is_on_the_way and (found := spelled_as(spelled[len(own) + 1 :], spelling, child)):
                return found
    return ""
