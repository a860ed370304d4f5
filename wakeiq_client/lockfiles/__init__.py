"""Versions from lock and version files: runtimes, and what the project and its workspace members ask for directly."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable

from wakeiq_client import limits
from wakeiq_client.lockfiles import javascript, others, python, runtimes
from wakeiq_client.lockfiles.folder import Folder, Pins

_EXACT = re.compile(r"v?(\d[\w.+!-]{0,98})")
_USUAL_NAMES = {"nodejs": "node", "golang": "go", "rust": "rustc"}
_MOST = 1000

# Where two files of one folder give the same name, the first here wins.
_READERS: dict[str, Callable[[Folder, str], Pins]] = {
    **dict.fromkeys(runtimes.ONE_VERSION, runtimes.one_version),
    ".tool-versions": runtimes.tool_versions,
    "mise.toml": runtimes.mise,
    ".mise.toml": runtimes.mise,
    "rust-toolchain.toml": runtimes.rust_toolchain,
    "global.json": runtimes.dotnet,
    "package.json": runtimes.package_json,
    "go.mod": others.go_mod,
    "npm-shrinkwrap.json": javascript.npm,
    "package-lock.json": javascript.npm,
    "pnpm-lock.yaml": javascript.pnpm,
    "yarn.lock": javascript.yarn,
    "bun.lock": javascript.bun,
    "uv.lock": python.uv,
    "poetry.lock": python.named_by_pyproject,
    "pdm.lock": python.named_by_pyproject,
    "pylock.toml": python.named_by_pyproject,
    "Pipfile.lock": python.pipenv,
    "requirements.txt": python.requirements,
    "Cargo.lock": others.cargo,
    "Gemfile.lock": others.bundler,
    "composer.lock": others.composer,
}
NAMES = frozenset((*_READERS, "pyproject.toml", "Pipfile", "Cargo.toml", "composer.json"))
# What lies in these says nothing about the project's own versions.
NOT_THE_PROJECT = frozenset(
    """node_modules vendor third_party third-party venv target dist build test tests __tests__ e2e fixtures __fixtures__
    testdata example examples sample samples template templates bench benchmark benchmarks fuzz docs scripts""".split()
)
_MANAGERS = {"package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}


def versions(files: dict[str, bytes]) -> dict[str, str]:
    """By name. Where members disagree, the plain name is the root project's, and the others are `name (member)`."""
    by_name: dict[str, dict[str, set[str]]] = defaultdict(dict)
    in_root_files: dict[str, set[str]] = defaultdict(set)
    for wanted, reader in _READERS.items():
        for path in files:
            if posixpath.basename(path) == wanted:
                for (name, member), locked in _read(files, path, reader).items():
                    locked = by_name[name].setdefault(member, locked)
                    if path == wanted:
                        in_root_files[name] |= locked
    agreed, of_members = {}, {}
    for name, by_member in by_name.items():
        shared = by_member.get("") or in_root_files[name] or set().union(*by_member.values())
        if len(shared) == 1:
            agreed[name] = min(shared)
        for member, locked in by_member.items():
            if len(locked) == 1 and locked != shared:
                of_members[f"{name} ({member})"] = min(locked)
    fitting = [(name, version) for name, version in (agreed | of_members).items() if len(name) <= limits.NAME_CHARS]
    return dict(fitting[:_MOST])


def _read(files: dict[str, bytes], path: str, reader: Callable[[Folder, str], Pins]) -> dict[tuple[str, str], set[str]]:
    """The versions of each name and member: several, where they depend on the platform."""
    folder, file_name = posixpath.split(path)
    found = defaultdict(set)
    try:
        if _is_left_over(Folder(files, folder), file_name):
            return {}
        for name, version, member in reader(Folder(files, folder), file_name):
            exact = _EXACT.fullmatch(version.strip())
            is_own = NOT_THE_PROJECT.isdisjoint(member.split("/"))
            if name and is_own and exact and "x" not in exact[1].lower().split("."):
                place = posixpath.normpath(posixpath.join(folder, member))
                found[_USUAL_NAMES.get(name, name), "" if place == "." else place].add(exact[1])
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):  # one broken file spoils no other
        return {}
    return found


def _is_left_over(folder: Folder, file_name: str) -> bool:
    """A lock file that the project's tool no longer reads."""
    if file_name in _MANAGERS:
        named = folder.json("package.json").get("packageManager", "").partition("@")[0]
        in_use = [other for other, manager in _MANAGERS.items() if manager == named and folder.text(other)]
        return bool(in_use) and file_name not in in_use
    return file_name == "Cargo.lock" and others.is_in_the_root_workspace(folder)
