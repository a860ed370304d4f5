"""The guard against overwriting a colleague's edit: a change must start from the text that is there now."""

import zlib

from wakeiq.api.replies import clip
from wakeiq.errors import Conflict


def mark(value: object) -> str:
    """Stands for a text that someone was shown. Browsers send every line break as CRLF, which is no change."""
    text = "" if value is None else str(value)
    return f"{zlib.crc32(text.replace(chr(13), '').encode(errors='replace')):08x}"


def require_unchanged(what: str, shown_mark: str, current: object) -> None:
    if shown_mark != mark(current):
        raise Conflict(f"Someone changed this {what} meanwhile. It now says: {clip(str(current), 500)}")
