"""The one block of AGENTS.md or CLAUDE.md that WakeIQ writes. The rest of the file is never decoded."""

import codecs
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

_NAMES = ("AGENTS.md", "CLAUDE.md")
_START, _END = "<!-- wakeiq:rules -->", "<!-- /wakeiq:rules -->"
_HEADING = "## Rules from earlier sessions"
_HINT = "<!-- `wakeiq rules write` replaces this block. -->"
# Each mark stands on a line by itself.
_MARK = rf"(?:^|(?<=[\r\n]))({_START}|{_END})[ \t]*(?=[\r\n]|\Z)"


def usual_one(root: Path) -> Path:
    return next((root / name for name in _NAMES if (root / name).exists()), root / _NAMES[0])


def with_rules(content: bytes, rules: Sequence[str]) -> bytes:
    if b"\0" in content:
        raise OSError("it is not text, or is UTF-16 and must be saved as UTF-8")
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    content = content.removeprefix(bom)
    line_end = found[0] if (found := re.search(rb"\r\n|\n|\r", content)) else b"\n"
    # On one line and opening no comment, a rule cannot end the block or hide what follows.
    items = ["- " + " ".join(rule.split()).replace("<!--", "&lt;!--") for rule in rules]
    lines = [_START, _HINT, *([_HEADING, "", *items] if items else []), _END]
    block = line_end.join(line.encode() for line in lines)
    marks = list(re.finditer(_MARK.encode(), content))
    if [mark[1].decode() for mark in marks] == [_START, _END]:
        return bom + content[: marks[0].start()] + block + content[marks[1].end() :]
    if marks:
        raise OSError(f"it must have `{_START}` and then `{_END}` once each, or neither")
    if not rules:
        return bom + content
    gap = line_end * (0 if not content else 1 if content.endswith((b"\n", b"\r")) else 2)
    return bom + content + gap + block + line_end


def write(path: Path, content: bytes) -> None:
    """Whole or not at all. A symbolic link stays one, and the file keeps its mode."""
    target = path.resolve()
    unfinished = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        unfinished.write_bytes(content)
        if target.exists():
            shutil.copymode(target, unfinished)
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def without_block(text: str) -> str:
    """For an import. The other lines keep their numbers."""
    marks = list(re.finditer(_MARK, text)) if _START in text else []
    if [mark[1] for mark in marks] != [_START, _END]:
        return text
    start, end = marks[0].start(), marks[1].end()
    return text[:start] + "\n" * text.count("\n", start, end) + text[end:]
