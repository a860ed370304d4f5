"""Links between Markdown files: wiki links, relative links, and "Superseded by ADR-7"."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from brain.transfer.sources.markdown import folders
from brain.transfer.sources.markdown.document import Document

_LINK = re.compile(r"\[\[([^\]|#\\\n]{1,200})[^\]\n]{0,200}\]\]|\]\(<?([^)\n#:>]{1,300}\.md)>?(?:#[^)\n]{0,200})?\)")
# Only where the line is about the file itself. In prose, one thing replaces another all the time.
_RELATION = re.compile(
    r"(?i)[\W_]{0,9}(?:status\W{1,9})?(?:(?:accepted|deprecated)(?: on)?[\W\d]{1,18})?"
    r"(?:this (?:adr|decision|record|note|document) (?:is |was |has been )?)?"
    r"((?:super[sc]eded|replaced|amended)[ _]by|super[sc]edes|replaces(?=\W{1,9}(?:\[|adr)))"
)
_RECORD_NUMBER = re.compile(r"(?i)(?:\bADR[- ]?|\b(?=0\d{3}\b))(\d{1,5})\b")


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.strip().removesuffix(".md").casefold())


class Targets:
    """The files that links may lead to, by every name that they go by."""

    def __init__(self) -> None:
        self._by_path: dict[str, Path] = {}
        self._by_ending: dict[str, list[Path]] = defaultdict(list)
        self._by_title: dict[str, list[Path]] = defaultdict(list)

    def add(self, document: Document) -> None:
        path = document.path
        self._by_path[spelled := _plain(path.with_suffix("").as_posix())] = path
        parts = spelled.split("/")
        for start in range(1, len(parts)):
            self._by_ending["/".join(parts[start:])].append(path)
        titles = [document.title, *document.listed("aliases")]
        if folders.is_decision(path) and (number := re.match(r"(?i)(?:adr-?)?(\d+)", path.name)):
            titles.append(f"adr {int(number[1])}")
        for title in titles:
            self._by_title[_plain(title)].append(path)

    def links(self, document: Document) -> Iterator[tuple[str, Path, Path]]:
        """The kind, the file that follows, and the file that it follows."""
        own = document.path
        for line in (*(f"{name}: {value}" for name, value in document.front.items()), *document.body.splitlines()):
            names = [unquote(wiki or path) for wiki, path in _LINK.findall(line)]
            relation = found[1].lower() if (found := _RELATION.match(line)) else ""
            names = names or [f"adr {int(number)}" for number in _RECORD_NUMBER.findall(line) if relation]
            is_backward = relation.endswith("by")
            ends_it = relation[:1] in ("s", "r") and (is_backward or not document.was_never_in_force)
            kind = "supersedes" if ends_it else "depends_on"
            for other in filter(None, (self._find(name, own) for name in names)):
                if other != own:
                    yield (kind, other, own) if is_backward else (kind, own, other)

    def _find(self, name: str, origin: Path) -> Path | None:
        """The file at that very path, else the nearest one whose path ends so, else the nearest of that title."""
        wanted = _plain(name)
        if beside := self._by_path.get(_plain(Path(os.path.normpath(origin.parent / name)).as_posix())):
            return beside
        found = self._by_ending.get(wanted.lstrip("./")) or self._by_title.get(wanted, [])
        return max(found, key=lambda path: len(Path(os.path.commonpath([path, origin])).parts), default=None)
