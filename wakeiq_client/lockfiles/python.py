"""The lock files of uv, Poetry, PDM, Pipenv and pip."""

import re
from collections import defaultdict
from itertools import chain

from wakeiq_client.lockfiles.folder import Folder, Pins

_NAME = re.compile(r"[\w.-]*")
_SEPARATORS = re.compile(r"[-_.]+")
# A comment, or an option such as --hash.
_AFTER_THE_REQUIREMENT = re.compile(r"(?:^|\s)(?:#|--)")


def uv(folder: Folder, name: str) -> Pins:
    members, locked = {}, defaultdict(list)
    for package in folder.toml(name).get("package", ()):
        source = package.get("source", {})
        if path := source.get("editable") or source.get("virtual"):
            members[path] = package
        else:
            locked[package["name"]].append(package.get("version", ""))
    for path, member in members.items():
        groups = chain(member.get("optional-dependencies", {}).values(), member.get("dev-dependencies", {}).values())
        for wanted in chain(member.get("dependencies", ()), *groups):
            # A dependency names its version only where the lock has several.
            for version in [wanted["version"]] if "version" in wanted else locked[wanted["name"]]:
                yield wanted["name"], version, path
    if "." not in members:  # a workspace's root need not be a project, and may still have groups
        for package in _named_in(folder.toml("pyproject.toml")):
            yield from ((package, version, "") for version in locked[package])


def named_by_pyproject(folder: Folder, name: str) -> Pins:
    """These formats do not say which packages were asked for."""
    lock, wanted = folder.toml(name), set(_named_in(folder.toml("pyproject.toml")))
    for package in lock.get("package") or lock.get("packages", ()):
        if _normal(package["name"]) in wanted:
            yield package["name"], package.get("version", ""), ""


def pipenv(folder: Folder, name: str) -> Pins:
    lock, pipfile = folder.json(name), folder.toml("Pipfile")
    wanted = set(map(_normal, [*pipfile.get("packages", ()), *pipfile.get("dev-packages", ())]))
    for package, locked in (lock.get("develop", {}) | lock.get("default", {})).items():
        if _normal(package) in wanted:
            yield package, locked.get("version", "").removeprefix("=="), ""


def requirements(folder: Folder, name: str) -> Pins:
    from packaging.requirements import InvalidRequirement, Requirement

    for line in folder.text(name).replace("\\\n", " ").splitlines():
        try:
            requirement = Requirement(_AFTER_THE_REQUIREMENT.split(line, 1)[0].strip())
        except InvalidRequirement:  # a comment, an option or a path
            continue
        yield from (
            (requirement.name, one.version, "") for one in requirement.specifier if one.operator in ("==", "===")
        )


def _named_in(pyproject: dict) -> list[str]:
    project, tools = pyproject.get("project", {}), pyproject.get("tool", {})
    poetry = tools.get("poetry", {})
    groups = [
        project.get("dependencies", ()),
        *project.get("optional-dependencies", {}).values(),
        *pyproject.get("dependency-groups", {}).values(),
        poetry.get("dependencies", ()),
        poetry.get("dev-dependencies", ()),
        *(group.get("dependencies", ()) for group in poetry.get("group", {}).values()),
        *tools.get("pdm", {}).get("dev-dependencies", {}).values(),
        tools.get("uv", {}).get("dev-dependencies", ()),
    ]
    return [_normal(_NAME.findall(one.strip())[0]) for one in chain(*groups) if isinstance(one, str)]


def _normal(name: str) -> str:
    return _SEPARATORS.sub("-", name).lower()
