"""Find the file that a wiki link, a relative link or "ADR-7" refers to."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from brain.transfer.sources.markdown import folders
from brain.transfer.sources.markdown.document import Document

_LINK = r"""
    \[\[ (?P<wiki> [^\[\]|\#\\\n]{1,200} ) [^\[\]\n]{0,200} \]\]
    | \[ [^\[\]\n]{0,300} \] \( <? (?P<address> [^()\n\#>"]{0,300} ) [^()\n]{0,200} \)
"""
_NUMBER = r"""
    | (?<![\w/\#.-]) (?P<file> (?:adr-?)? \d{3,5} -[a-z][\w-]{0,200} ) (?:\.md)?
    | (?<![\w/\#.-]) (?: adrs?[-\ _]?\#? | (?=0\d{2,4}\b) ) (?P<number> \d{1,5} ) (?![\w-]|\.\d)
"""
LINK = re.compile(_LINK, re.VERBOSE)
LINK_OR_NUMBER = re.compile(_LINK + _NUMBER, re.VERBOSE | re.IGNORECASE)
_ENDING = re.compile(r"\.(?:md|markdown|html)$")  # a site's links name the pages that it is built into
_NUMBER_IN_NAME = re.compile(r"(?i)(?:[a-z-]{0,40}adr[a-z_-]{0,40})?(\d{1,5})(?!\d|-\d\d-)")


@dataclass(frozen=True, slots=True)
class Reference:
    kind: Literal["name", "number", "address"]
    text: str

    @classmethod
    def of(cls, match: re.Match[str]) -> "Reference":
        parts = match.groupdict()
        if parts.get("number"):
            return cls("number", str(int(parts["number"])))
        text = unquote(parts["wiki"] or parts.get("file") or parts["address"] or "").strip()
        return cls("address" if "://" in text else "name", text)


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", _ENDING.sub("", unicodedata.normalize("NFC", name).strip()).casefold())


class Targets:
    """The files that links may lead to, by every name that they go by."""

    def __init__(self) -> None:
        self._by_path: dict[str, Path] = {}
        self._by_ending: dict[str, list[Path]] = defaultdict(list)
        self._by_title: dict[str, list[Path]] = defaultdict(list)
        self._by_number: dict[tuple[Path, str], list[Path]] = defaultdict(list)

    def add(self, document: Document, name: Path) -> None:
        """`name` is its path within the folder."""
        spelled = plain(name.with_suffix("").as_posix())
        self._by_path[spelled] = name
        parts = spelled.split("/")
        for start in range(len(parts)):
            self._by_ending["/".join(parts[start:])].append(name)
        for title in (document.title, *document.listed("aliases")):
            self._by_title[plain(title)].append(name)
        if document.is_decision and (number := _NUMBER_IN_NAME.match(name.name)):
            for folder in {name.parent, folders.decision_folder(name) or name.parent}:
                self._by_number[folder, str(int(number[1]))].append(name)

    def find(self, reference: Reference, origin: Path) -> Path | None:
        if reference.kind == "number":
            return self._numbered(reference.text, origin)
        if reference.kind == "address":  # of a record beside it, on the repository's web page
            beside = self._by_path.get(plain((origin.parent / reference.text.rpartition("/")[2]).as_posix()))
            return beside if beside and _NUMBER_IN_NAME.match(beside.name) and self._is_own(reference, beside) else None
        return self._named(reference.text, origin)

    def _numbered(self, number: str, origin: Path) -> Path | None:
        """Every folder of records counts from 1, so a number means nothing outside its own."""
        if not _NUMBER_IN_NAME.match(origin.name):  # such as a guide, whose numbers are examples
            return None
        found = self._by_number.get((origin.parent, number))
        found = found or self._by_number.get((folders.decision_folder(origin) or origin.parent, number), [])
        return found[0] if len(found) == 1 else None

    def _is_own(self, reference: Reference, name: Path) -> bool:
        return reference.text.endswith(f"/{name.as_posix()}")

    def _named(self, text: str, origin: Path) -> Path | None:
        """The file at that very path, else the nearest one whose path ends so, else the nearest of that title."""
        if beside := self._by_path.get(plain(Path(os.path.normpath(origin.parent / text)).as_posix())):
            return beside
        if text.startswith("../"):  # it leaves the folder
            return None
        wanted = plain(text)
        found = self._by_ending.get(wanted.lstrip("./")) or self._by_title.get(wanted, [])
        return max(found, key=lambda path: len(Path(os.path.commonpath([path, origin])).parts), default=None)
