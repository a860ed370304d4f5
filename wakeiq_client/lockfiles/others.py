"""The lock files of Cargo, Go, Bundler and Composer."""

from collections import defaultdict
from collections.abc import Iterator

from wakeiq_client.lockfiles.folder import Folder, Pins


def cargo(folder: Folder, name: str) -> Pins:
    packages = folder.toml(name).get("package", ())
    root = folder.toml("Cargo.toml").get("package", {}).get("name")
    # The workspace's own crates are those with no source.
    locked = {package["name"]: package["version"] for package in packages if "source" in package}
    for member in packages:
        if "source" not in member:
            for wanted in member.get("dependencies", ()):
                crate, *version = wanted.split()  # with its version only where the lock has several
                if crate in locked:
                    yield (
                        crate,
                        version[0] if version else locked[crate],
                        "" if member["name"] == root else member["name"],
                    )


def is_in_the_root_workspace(folder: Folder) -> bool:
    """Cargo then goes by the root's lock file alone."""
    root, crate = folder.root(), folder.toml("Cargo.toml").get("package", {}).get("name")
    if not root or not crate or "workspace" in folder.toml("Cargo.toml"):
        return False
    return any(one["name"] == crate and "source" not in one for one in root.toml("Cargo.lock").get("package", ()))


def go_mod(folder: Folder, name: str) -> Pins:
    directives = defaultdict(list)
    for verb, *words in _go_directives(folder.text(name)):
        directives[verb].append(words)
    toolchains = [words[0].removeprefix("go") for words in directives["toolchain"] if words != ["default"]]
    for version in (toolchains or [words[0] for words in directives["go"]])[:1]:
        yield "go", version, ""
    # `module [version] => path` has no version, and `module [version] => other version` has the other's.
    replaced = {tuple(words[: words.index("=>")]): words[-1] for words in directives["replace"]}
    for module, version in directives["require"]:
        yield module, replaced.get((module, version)) or replaced.get((module,)) or version, ""


def _go_directives(text: str) -> Iterator[list[str]]:
    """Each line of a block gets the block's verb."""
    block: list[str] = []
    for line in text.splitlines():
        code, _, comment = line.partition("//")
        words = code.replace('"', "").replace("(", " ( ").split()
        if words[-1:] in (["("], [")"]):
            block = words[:1] if words[-1] == "(" else []
        elif words and not comment.strip().startswith("indirect"):
            yield block + words


def bundler(folder: Folder, name: str) -> Pins:
    section, locked, wanted = "", {}, []
    for line in filter(str.strip, folder.text(name).splitlines()):
        indent, (first, *rest) = len(line) - len(line.lstrip()), line.split()
        if not indent:
            section = line
        elif section in ("GEM", "GIT") and indent == 4:
            locked[first] = rest[0].strip("()").partition("-")[0]  # a platform may follow
        elif section == "DEPENDENCIES" or (section == "PATH" and indent == 6):  # the latter are a gemspec's
            wanted.append(first.removesuffix("!"))
        elif section == "RUBY VERSION":
            yield "ruby", rest[0].partition("p")[0], ""
        elif section == "BUNDLED WITH":
            yield "bundler", first, ""
    yield from ((gem, locked[gem], "") for gem in wanted if gem in locked)


def composer(folder: Folder, name: str) -> Pins:
    lock, manifest = folder.json(name), folder.json("composer.json")
    wanted = {*manifest.get("require", ()), *manifest.get("require-dev", ())}
    for package in [*lock["packages"], *lock.get("packages-dev", ())]:
        if package["name"] in wanted:
            yield package["name"], package["version"], ""
