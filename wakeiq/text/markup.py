"""Markdown as it is quoted: on one line, and without the marks that only make sense on a page."""

import re

_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} (.*\w):?$", re.MULTILINE)
_UNSTOPPED = re.compile(r"(?<=\w)(?=\n\n\S)")


def flowing(text: str) -> str:
    """A heading or a paragraph that has no stop gets one, and fences go."""
    if "\n" in text:
        text = _UNSTOPPED.sub(".", _HEADING.sub(r"\1:", _FENCE.sub("", text)))
    return " ".join(text.split())
