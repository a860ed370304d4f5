"""Forms that change only what the person changed, so that a colleague's edit meanwhile is not undone."""

import zlib

from django.http import HttpRequest

from wakeiq.api.replies import clip
from wakeiq.errors import Conflict
from wakeiq.pages.shell import posted


def _mark(text: str) -> str:
    return f"{zlib.crc32(text.replace(chr(13), '').encode(errors='replace')):08x}"


def marks(request: HttpRequest, current: dict[str, str]) -> dict[str, str]:
    """Hidden fields that say what the form showed. One drawn again keeps them for the fields left untouched."""
    untouched = {name: text for name, text in posted(request, *current).items() if _mark(text) == _shown(request, name)}
    return {f"shown_{name}": _mark(text) for name, text in (current | untouched).items()}


def changed(request: HttpRequest, current: dict[str, str]) -> dict[str, str]:
    edits = {}
    for name, typed in posted(request, *current).items():
        now = _mark(current[name])
        shown = _shown(request, name) or now
        if _mark(typed) not in (shown, now):
            if shown != now:
                theirs = clip(current[name], 500)
                raise Conflict(f"Someone changed the {name} meanwhile, to “{theirs}”. Save again to replace that.")
            edits[name] = typed
    return edits


def _shown(request: HttpRequest, name: str) -> str | None:
    return request.POST.get(f"shown_{name}")
