"""Files that pin a language or a tool."""

from wakeiq_client.lockfiles.folder import Folder, Pins

ONE_VERSION = {
    ".nvmrc": "node",
    ".node-version": "node",
    ".bun-version": "bun",
    ".python-version": "python",
    ".ruby-version": "ruby",
    ".java-version": "java",
    ".go-version": "go",
    "rust-toolchain": "rust",
}


def one_version(folder: Folder, name: str) -> Pins:
    tool = ONE_VERSION[name]
    for words in _rows(folder.text(name))[:1]:
        yield tool, words[0].removeprefix(f"{tool}-"), ""


def tool_versions(folder: Folder, name: str) -> Pins:
    for tool, *versions in _rows(folder.text(name)):
        if versions:
            yield tool, versions[0], ""


def mise(folder: Folder, name: str) -> Pins:
    for tool, given in folder.toml(name).get("tools", {}).items():
        first = given[0] if isinstance(given, list) and given else given
        version = first.get("version") if isinstance(first, dict) else first
        if isinstance(version, str):
            yield tool.rpartition(":")[2], version, ""  # without its backend, as in npm:prettier


def rust_toolchain(folder: Folder, name: str) -> Pins:
    yield "rust", folder.toml(name)["toolchain"]["channel"], ""


def dotnet(folder: Folder, name: str) -> Pins:
    yield "dotnet", folder.json(name)["sdk"]["version"], ""


def package_json(folder: Folder, name: str) -> Pins:
    package = folder.json(name)
    for tool, version in package.get("volta", {}).items():
        yield tool, version, ""
    manager, _, version = package.get("packageManager", "").partition("@")
    yield manager, version.partition("+")[0], ""


def _rows(text: str) -> list[list[str]]:
    return [words for line in text.splitlines() if (words := line.partition("#")[0].split())]
