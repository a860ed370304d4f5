"""Git's settings, as git reads them. A copy is kept until one of the files behind them changes."""

import json
import os
import time
from _blake2 import blake2b  # what hashlib offers, without the milliseconds that it takes to load OpenSSL
from collections.abc import Callable
from contextlib import suppress

from wakeiq_client import local

# A file that changed this shortly before git read it may change again and keep its times.
_CLOCK_TICK_NS = 50_000_000
_CHOOSES_FILES = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG")

Settings = dict[str, str]


def read(git_dir: str, common_dir: str, keep: Callable[[Settings], Settings], cache_dir: str | None) -> Settings | None:
    """What `keep` takes from the settings, or None if git cannot read them. Outside a repository the folders are empty.

    Only that is cached, since other settings may hold credentials.
    """
    environment = short_hash(sorted(item for item in os.environ.items() if item[0].startswith(_CHOOSES_FILES)))
    cache = cache_dir and os.path.join(cache_dir, f"{short_hash(git_dir)}.json")
    cached = local.read_json(cache) if cache else {}
    if cached.get("environment") == environment and all(
        _stamp(path) == stamp for path, stamp in cached["files"].items()
    ):
        return cached["settings"]

    began = time.time_ns()
    if (entries := _ask_git(git_dir)) is None:
        return None
    settings = keep({key: value for _, key, value in entries})
    stamps = {path: _stamp(path) for path in _files_behind(entries, git_dir, common_dir)}
    if cache and all(max(stamp[:2]) < began - _CLOCK_TICK_NS for stamp in stamps.values() if stamp):
        with suppress(OSError):
            local.write_private(cache, json.dumps({"environment": environment, "files": stamps, "settings": settings}))
    return settings


def short_hash(*values: object) -> str:
    return blake2b(ascii(values).encode(), digest_size=16).hexdigest()


def git_environment() -> dict[str, str]:
    """Without the variables by which a git hook or alias points at a repository of its own."""
    elsewhere = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CONFIG")
    return {name: value for name, value in os.environ.items() if name not in elsewhere}


def _ask_git(git_dir: str) -> list[tuple[str, str, str]] | None:
    """Each setting's file, key and value. Of those with one key, the last holds."""
    import subprocess

    command = ["git", f"--git-dir={git_dir or os.devnull}", "config", "--list", "--show-origin", "--null"]
    try:
        done = subprocess.run(command, env=git_environment(), capture_output=True, check=True)
    except FileNotFoundError:
        return None if git_dir else []
    except (OSError, subprocess.CalledProcessError):
        return None
    parts = os.fsdecode(done.stdout).split("\0")[:-1]
    entries = []
    for origin, setting in zip(parts[::2], parts[1::2], strict=True):
        key, has_value, value = setting.partition("\n")
        file = origin.removeprefix("file:") if origin.startswith("file:") else ""
        entries.append((file, key, value if has_value else "true"))
    return entries


def _files_behind(entries: list[tuple[str, str, str]], git_dir: str, common_dir: str) -> set[str]:
    """With those that git would read if they were there."""
    files = {
        os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        os.environ.get("GIT_CONFIG_GLOBAL", os.path.expanduser("~/.gitconfig")),
        os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git", "config"),
    }
    if git_dir:  # HEAD, since an include can depend on the branch
        files |= {
            os.path.join(common_dir, "config"),
            *(os.path.join(git_dir, one) for one in ("config.worktree", "HEAD")),
        }
    for file, key, value in entries:
        files.add(file)
        if key.startswith(("include.", "includeif.")):
            files.add(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
    return files - {"", os.devnull}


def _stamp(path: str) -> list[int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino]
