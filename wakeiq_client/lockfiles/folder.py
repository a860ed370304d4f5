"""What a reader of a lock file is given, and what it gives back."""

import json
import posixpath
from collections.abc import Iterator
from typing import Any

# A name, its version, and the workspace member that asks for it: a path from the lock file, or "" for its own project.
Pins = Iterator[tuple[str, str, str]]


class Folder:
    """The files around a lock file. Parsers are imported on need, since a hook seldom needs any."""

    def __init__(self, files: dict[str, bytes], path: str) -> None:
        self._files, self._prefix = files, posixpath.join(path, "")

    def root(self) -> "Folder | None":
        """The repository's own folder, unless this is it."""
        return Folder(self._files, "") if self._prefix else None

    def text(self, name: str) -> str:
        data = self._files.get(self._prefix + name, b"")
        # PowerShell's `pip freeze > requirements.txt` writes UTF-16.
        encoding = "utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig"
        return data.decode(encoding, "replace").replace("\r\n", "\n")

    def json(self, name: str) -> Any:
        return json.loads(self.text(name) or "{}")

    def toml(self, name: str) -> Any:
        import tomllib

        # Nine tenths of a Python lock file are lines that each describe one download.
        downloads = ("{ url = ", "sdist = { ", "{file = ")
        lines = (line for line in self.text(name).split("\n") if not line.lstrip().startswith(downloads))
        return tomllib.loads("\n".join(lines))

    def folders_with(self, name: str) -> list[str]:
        below = (path.removeprefix(self._prefix) for path in self._files if path.startswith(self._prefix))
        return [posixpath.dirname(path) for path in below if path.endswith(f"/{name}")]


def yaml_documents(text: str) -> list[Any]:
    """Every value stays a string, or version 1.10 would become 1.1."""
    import yaml

    try:
        return list(yaml.load_all(text, yaml.CBaseLoader))
    except yaml.YAMLError as error:
        raise ValueError(error) from error
