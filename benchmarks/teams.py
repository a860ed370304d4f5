"""Teams' Claude Code transcripts, row by row. The labels in `labelled/` name these rows by their ids."""

import json
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.data import Row

_REFUSED, _THEIR_WORDS = "The user doesn't want to proceed", "the user said:\n"
_INTERRUPTED = "[Request interrupted"
_NOT_TYPED = ("<", "Caveat", _INTERRUPTED)


@dataclass(frozen=True)
class Said:
    uuid: str
    team: str
    session: str
    at: str
    by_person: bool
    text: str
    cue: str = ""
    is_first: bool = False
    is_error: bool = False  # it is what a failed call printed


def archives(data: Path) -> dict[str, Path]:
    found = sorted([*data.glob("sessions/*.tar.xz"), *data.glob("teams/*.tar.xz")])
    return {path.name.partition(".")[0]: path for path in found}


def everything_said(data: Path) -> dict[str, Said]:
    """By the row's id. What a resumed session repeats belongs to the session that said it first."""
    said: dict[str, Said] = {}
    for team, archive in archives(data).items():
        transcripts = sorted(filter(None, _transcripts(archive)), key=lambda rows: rows[-1]["timestamp"])
        for rows in transcripts:
            for one in _said_in(team, rows):
                said.setdefault(one.uuid, one)
    return said


def _transcripts(archive: Path) -> Iterator[list[Row]]:
    with tarfile.open(archive) as packed:
        for member in packed:
            if member.name.endswith(".jsonl") and (file := packed.extractfile(member)):
                rows = [row for row in map(json.loads, file) if "message" in row and row.get("timestamp")]
                yield [row for row in rows if not any(map(row.get, ("isSidechain", "isMeta", "isCompactSummary")))]


def _said_in(team: str, rows: list[Row]) -> Iterator[Said]:
    cue, is_first = "", True
    for row in rows:
        content = row["message"]["content"]
        text = _text_of(content).strip()
        place = (row["uuid"], team, rows[-1]["sessionId"], row["timestamp"])
        if row["type"] == "assistant":
            cue = ""
            if text:
                yield Said(*place, by_person=False, text=text)
            continue
        for block in content if isinstance(content, list) else []:
            if (output := _text_of(block.get("content"))).startswith(_REFUSED):
                cue, text = "rejection", output.partition(_THEIR_WORDS)[2].strip()
            elif block.get("is_error") and not text:
                yield Said(*place, by_person=False, text=output, is_error=True)
        if text.startswith(_INTERRUPTED):
            cue = cue or "interruption"
        if text and not text.startswith(_NOT_TYPED):
            yield Said(*place, by_person=True, text=text, cue=cue, is_first=is_first)
            is_first = False


def _text_of(content: str | list[Row] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n\n".join(block["text"] for block in content or [] if block["type"] == "text")
