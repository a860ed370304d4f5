"""The lock files of npm, pnpm, Yarn and Bun. A package that is linked, or installed under an alias, gives nothing."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase

from wakeiq_client.lockfiles.folder import Folder, Pins, yaml_documents

_TOP_LEVEL_KEY = re.compile(r"^(?=[\w-])", re.MULTILINE)


def npm(folder: Folder, name: str) -> Pins:
    lock = folder.json(name)
    if "packages" not in lock:  # lockfileVersion 1
        for package in _direct(folder.json("package.json")):
            yield package, lock["dependencies"].get(package, {}).get("version", ""), ""
        return
    packages = lock["packages"]
    for member, manifest in packages.items():
        if "node_modules/" not in member and not manifest.get("extraneous"):
            for package in _direct(manifest):
                installed = _nearest(packages, member, package)
                if installed.get("name", package) == package:
                    yield package, installed.get("version", ""), member


def _nearest(packages: dict[str, dict], member: str, package: str) -> dict:
    """As Node looks for it: in the member's own node_modules, then in each folder above."""
    parts = member.split("/")
    places = (posixpath.join(*parts[:depth], "node_modules", package) for depth in range(len(parts), -1, -1))
    return next((packages[place] for place in places if place in packages), {})


def pnpm(folder: Folder, name: str) -> Pins:
    # Only a small part of the file is about the project's own dependencies.
    sections = _TOP_LEVEL_KEY.split(folder.text(name))
    for lock in yaml_documents("".join(one for one in sections if not one.startswith(("packages:", "snapshots:")))):
        for member, manifest in lock.get("importers", {"": lock}).items():
            for package, locked in _direct(manifest or {}).items():
                version = locked["version"] if isinstance(locked, dict) else locked
                # Its peers follow it: in brackets since version 6, and after an underscore before.
                yield package, version.partition("(")[0].partition("_")[0], member


def bun(folder: Folder, name: str) -> Pins:
    (lock,) = yaml_documents(folder.text(name))  # JSON with trailing commas, which YAML allows
    packages = lock["packages"]
    for member, manifest in lock["workspaces"].items():
        for package in _direct(manifest):
            if locked := packages.get(f"{manifest.get('name')}/{package}") or packages.get(package):
                yield package, locked[0].removeprefix(f"{package}@"), member


def yarn(folder: Folder, name: str) -> Pins:
    text = folder.text(name)
    if "\n__metadata:\n" in f"\n{text}":
        (lock,) = yaml_documents(text)
        versions = {heading: entry["version"] for heading, entry in lock.items()}
        workspaces = ((entry.get("resolution", "").partition("@workspace:")[2], entry) for entry in lock.values())
        members = {member: entry for member, entry in workspaces if member}
    else:
        versions, members = dict(_classic_versions(text)), _classic_members(folder)
    by_range: dict[str, dict[str, str]] = defaultdict(dict)
    for heading, version in versions.items():
        for descriptor in (part.strip(' "') for part in heading.split(",")):
            package, _, wanted = descriptor[1:].partition("@")
            by_range[descriptor[:1] + package][wanted.removeprefix("npm:")] = version
    for member, manifest in members.items():
        for package, wanted in _direct(manifest).items():
            locked, wanted = by_range[package], wanted.removeprefix("npm:")
            if any(one.startswith("workspace:") for one in locked) or ("@" in wanted and "patch:" not in wanted):
                continue
            if wanted in locked:
                yield package, locked[wanted], member
            elif len(only := set(locked.values())) == 1:  # a catalog or a resolution replaced the range
                yield package, only.pop(), member


def _classic_versions(text: str) -> Iterator[tuple[str, str]]:
    """Yarn 1 has a format of its own, for which Python has no parser."""
    heading = ""
    for line in text.splitlines():
        if line.endswith(":") and not line.startswith((" ", "#")):
            heading = line.removesuffix(":")
        elif line.startswith("  version "):
            yield heading, line.removeprefix("  version ").strip('"')


def _classic_members(folder: Folder) -> dict[str, dict]:
    root = folder.json("package.json")
    workspaces = root.get("workspaces", [])
    globs = workspaces.get("packages", []) if isinstance(workspaces, dict) else workspaces
    members = {"": root}
    for path in folder.folders_with("package.json"):
        if any(fnmatchcase(path, posixpath.normpath(glob)) for glob in globs):
            members[path] = folder.json(f"{path}/package.json")
    return members


def _direct(manifest: dict) -> dict:
    kinds = ("optionalDependencies", "devDependencies", "dependencies")
    return {package: wanted for kind in kinds for package, wanted in (manifest.get(kind) or {}).items()}
