"""The records of a JSON or JSON Lines file, as a stream."""

import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import ijson

from wakeiq import limits
from wakeiq.errors import Refused
from wakeiq.text import json_faults
from wakeiq.text.files import open_text

_LISTS = ("results", "memories", "bullets", "skills")
_LINES_SAMPLED = 50
_DEEPEST = 500
_EXPLAINED_CHARS = 20 * 2**20


@dataclass(frozen=True)
class Unreadable:
    why: str


@dataclass(frozen=True)
class Records:
    path: Path
    # Where the list is, as ijson names it. None for JSON Lines, and "" for a file that is one record.
    prefix: str | None

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        if self.prefix is None:
            yield from _lines(self.path)
            return
        with open_text(self.path) as file:
            for number, record in enumerate(ijson.items(_AsUtf8(file), self.prefix, use_float=True), 1):
                yield f"record {number}", record


class _AsUtf8:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        return self._file.read(size).encode()


def find(path: Path) -> Records:
    """JSON Lines loses only its damaged lines. Any other file is read to its end first, and must be sound."""
    sample = [record for _, record in islice(_lines(path), _LINES_SAMPLED)]
    is_lines = len(sample) > 1 and 2 * sum(isinstance(record, dict) for record in sample) >= len(sample)
    with open_text(path) as file:
        events = _shallow(ijson.parse(_AsUtf8(file)))
        try:
            prefix = _list_prefix(events)
            deque(events, maxlen=0)
        except ijson.JSONError as error:
            if is_lines:
                return Records(path, None)
            raise _not_json(path, error) from None
    # A file of one line keeps the places that JSON Lines has.
    return Records(path, None if not prefix and len(sample) == 1 else prefix)


def _shallow(events: Iterator[tuple[str, str, Any]]) -> Iterator[tuple[str, str, Any]]:
    """The parser spells out the path to every value, which takes ever longer as a file nests deeper."""
    for event in events:
        if event[0].count(".") > _DEEPEST:
            raise ijson.JSONError("it is nested too deeply")
        yield event


def _list_prefix(events: Iterator[tuple[str, str, Any]]) -> str:
    for prefix, event, _ in events:
        if event in ("start_array", "start_map") and prefix.lower() in _LISTS:
            return f"{prefix}.item"
        if not prefix and event == "start_array":
            return "item"
    return ""


def _not_json(path: Path, error: Exception) -> Refused:
    with open_text(path) as file:
        text = file.read(_EXPLAINED_CHARS)
    explained = json_faults.explain(text) if len(text) < _EXPLAINED_CHARS else None
    why = explained or str(error).splitlines()[0].strip().rstrip(".")
    return Refused(f"{path.name} is not valid JSON: {why}. Nothing was imported.")


def _lines(path: Path) -> Iterator[tuple[str, Any]]:
    with open_text(path) as file:
        for number, line in enumerate(iter(partial(file.readline, 2 * limits.BODY_BYTES), ""), 1):
            if line.strip():
                yield f"line {number}", _parsed(line)


def _parsed(line: str) -> Any:
    try:
        return json.loads(line.rstrip())
    except json.JSONDecodeError as error:
        return Unreadable(f"it is not JSON: it has {json_faults.cause(error)}")
    except (ValueError, RecursionError):
        return Unreadable("it is nested too deeply, or has a number too long to read")
