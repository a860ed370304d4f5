"""Where a source's files are, when they were written, and the keys by which the next import knows them again."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path

from brain.transfer import git


@dataclass(frozen=True)
class Folder:
    root: Path  # names are relative to this
    label: str  # stands for the root in keys
    # The part of it that is read whole, so that a file which is missing there has been deleted.
    scope: Path | None = None

    # Whether a file that says the same as one of another folder may be that very file, moved.
    follows_moves = True

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def key_of(self, name: str) -> str:
        return f"file:{self.label}/{name}"

    def without_label(self, key: str) -> str:
        """The key that a file had before its folder became a repository."""
        return key.replace(f"file:{self.label}/", f"file:{self.root.as_posix()}/", 1)

    def metadata_of(self, name: str) -> dict[str, str]:
        return {}

    def has_lost(self, name: str) -> bool:
        return not (self.root / name).exists()

    def covers(self, name: str) -> bool:
        return self.scope is not None and (self.root / name).is_relative_to(self.scope)

    def time_of(self, path: Path) -> datetime:
        return datetime.fromtimestamp(path.stat().st_mtime, UTC)

    def line_times(self, path: Path) -> Callable[[str], datetime]:
        """Tells when a line of the file was written."""
        return lambda line: self.time_of(path)


@dataclass(frozen=True, kw_only=True)
class Checkout(Folder):
    """In a repository, times come from the log. The files' own say only when it was cloned."""

    repository: Path
    revision: str = "HEAD"

    def time_of(self, path: Path) -> datetime:
        return self._first_committed.get(self.name_of(path)) or super().time_of(path)

    def line_times(self, path: Path) -> Callable[[str], datetime]:
        @cache
        def committed() -> dict[str, datetime]:
            # CLAUDE.md is often a link to AGENTS.md, whose lines it then has.
            name = Path(os.path.relpath(path.resolve(), self.root.resolve())).as_posix()
            return git.line_times(self.repository, self.revision, name)

        return lambda line: committed().get(line.strip()) or Folder.time_of(self, path)

    @cached_property
    def _first_committed(self) -> dict[str, datetime]:
        patterns = [f":(icase)*{ending}" for ending in (".md", ".markdown", ".mdc", ".rst", "rules")]
        return git.first_committed(self.repository, self.revision, patterns)
