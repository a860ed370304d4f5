"""The exact runtime and dependency versions in a repository's files, as its default branch has them."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress

from wakeiq.client.repository import Repository

Files = dict[str, str]
Versions = Iterable[tuple[str, str]]

_EXACT = re.compile(r"v?(\d+(?:\.\d+)*(?:[-+]?[A-Za-z0-9][\w.+-]*)?)(?<!\.x)")
_USUAL_NAMES = {"nodejs": "node", "golang": "go", "rust": "rustc"}
_MOST = 1000


def versions(repository: Repository) -> dict[str, str]:
    files = _read(repository, [*_READERS, "pyproject.toml", "Cargo.toml"])
    found: dict[str, str] = {}
    for name, reader in _READERS.items():  # runtimes come first, and win over a package of the same name
        with suppress(ValueError, LookupError, AttributeError, TypeError):  # one broken file spoils no other
            for tool, value in reader(files[name], files) if name in files else ():
                if len(value) < 100 and len(tool) < 200 and (exact := _EXACT.fullmatch(value.strip())):
                    found.setdefault(_USUAL_NAMES.get(tool, tool), exact[1])
    return dict(list(found.items())[:_MOST])


def _read(repository: Repository, names: list[str]) -> Files:
    contents = {}
    if branch := repository.is_git and _default_branch(repository.root):
        output = _git(repository.root, "cat-file", "--batch", given="".join(f"{branch}:{name}\n" for name in names))
        for name in names:
            header, _, output = output.partition(b"\n")
            if size := re.fullmatch(rb"\w+ \w+ (\d+)", header):
                contents[name], output = output[: int(size[1])], output[int(size[1]) + 1 :]
    else:
        for name in names:
            with suppress(OSError), open(os.path.join(repository.root, name), "rb") as file:
                contents[name] = file.read()
    return {name: data.decode("utf-8-sig", "replace").replace("\r\n", "\n") for name, data in contents.items()}


def _default_branch(root: str) -> str:
    """Of the local branch and its remote's, the one with the later commit. Nothing if there is no commit yet."""
    listed = _git(
        root,
        "for-each-ref",
        "--sort=-committerdate",
        "--format=%(refname) %(symref)",
        "refs/heads",
        "refs/remotes/origin",
    )
    refs = dict(line.split(" ", 1) for line in listed.decode(errors="replace").splitlines())
    for name in (
        refs.get("refs/remotes/origin/HEAD", "").removeprefix("refs/remotes/origin/"),
        "main",
        "master",
        "trunk",
    ):
        for ref in refs:
            if ref in (f"refs/heads/{name}", f"refs/remotes/origin/{name}"):
                return ref
    return "HEAD" if refs else ""


def _git(root: str, *arguments: str, given: str = "") -> bytes:
    try:
        return subprocess.run(["git", "-C", root, *arguments], input=given.encode(), capture_output=True).stdout
    except FileNotFoundError:
        return b""


def _whole_file(tool: str) -> Callable[[str, Files], Versions]:
    return lambda text, files: [
        (tool, line.removeprefix(f"{tool}-")) for line in re.findall(r"^[^#\s]+", text, re.MULTILINE)[:1]
    ]


def _matching(pattern: str, tool: str = "") -> Callable[[str, Files], Versions]:
    return lambda text, files: [(tool, one) if tool else one for one in re.findall(pattern, text, re.MULTILINE)]


def _package_json(text: str, files: Files) -> Versions:
    package = json.loads(text)
    manager, _, version = package.get("packageManager", "").partition("@")
    return [*((tool, value) for tool, value in package.get("volta", {}).items()), (manager, version.partition("+")[0])]


def _direct_packages(files: Files) -> dict[str, str]:
    package = json.loads(files["package.json"])
    return package.get("devDependencies", {}) | package.get("dependencies", {})


def _npm_lock(text: str, files: Files) -> Versions:
    packages = json.loads(text)["packages"]
    direct = packages[""].get("devDependencies", {}) | packages[""].get("dependencies", {})
    return [(name, packages.get(f"node_modules/{name}", {}).get("version", "")) for name in direct]


def _yarn_lock(text: str, files: Files) -> Versions:
    wanted = {f"{name}@{wish}": name for name, wish in _direct_packages(files).items()}
    for heading, version in re.findall(r"^(\S.*):\n  version:? \"?([^\s\"]+)", text, re.MULTILINE):
        asked = (part.strip(' "').replace("@npm:", "@") for part in heading.split(","))
        yield from ((wanted[one], version) for one in asked if one in wanted)


def _toml_lock(manifest: str) -> Callable[[str, Files], Versions]:
    """Only packages that the manifest names, and that are locked at one version."""

    def read(text: str, files: Files) -> Versions:
        named = set(re.findall(r"[\w.-]+", files.get(manifest, "").lower().replace("_", "-")))
        locked = re.findall(r'^\[\[package\]\]\nname = "([^"]+)"\nversion = "([^"]+)"', text, re.MULTILINE)
        names = [name for name, _ in locked]
        return [
            (name, one) for name, one in locked if name.lower().replace("_", "-") in named and names.count(name) == 1
        ]

    return read


def _go_mod(text: str, files: Files) -> Versions:
    yield from (
        ("go", one)
        for one in re.findall(r"^toolchain go(\S+)", text, re.MULTILINE) + re.findall(r"^go (\S+)", text, re.MULTILINE)
    )
    yield from re.findall(r"^(?:require |\t)(\S+) (v\S+)$", text, re.MULTILINE)


def _mise(text: str, files: Files) -> Versions:
    return re.findall(r'^([\w-]+)\s*=\s*"([^"]+)"', text.partition("[tools]")[2].partition("\n[")[0], re.MULTILINE)


_READERS: dict[str, Callable[[str, Files], Versions]] = {
    ".nvmrc": _whole_file("node"),
    ".node-version": _whole_file("node"),
    ".python-version": _whole_file("python"),
    ".ruby-version": _whole_file("ruby"),
    ".java-version": _whole_file("java"),
    ".tool-versions": _matching(r"^([\w-]+)[ \t]+(\S+)"),
    "mise.toml": _mise,
    "rust-toolchain.toml": _matching(r'^channel\s*=\s*"([^"]+)"', "rust"),
    "go.mod": _go_mod,
    "package.json": _package_json,
    "package-lock.json": _npm_lock,
    "pnpm-lock.yaml": _matching(r"^ {2,6}'?([@\w./-]+)'?:\n +specifier: .*\n +version: ([^\s(]+)"),
    "yarn.lock": _yarn_lock,
    "uv.lock": _toml_lock("pyproject.toml"),
    "poetry.lock": _toml_lock("pyproject.toml"),
    "Cargo.lock": _toml_lock("Cargo.toml"),
    "requirements.txt": _matching(r"^([\w.-]+)(?:\[.*\])?==([^\s;\\]+)"),
    "Gemfile.lock": _matching(r"^    ([\w-]+) \(([\d.]+)\)$"),
}
