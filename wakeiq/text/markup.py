"""Markdown as it is quoted: on one line, and without the marks that only make sense on a page."""

import re

# Not the stars of `src/**/*.py` or `f(**a, **b)`.
BOLD = r"(?<![\w/*])\*\*(?P<strong>[^\s*][^*\n]*)\*\*(?![\w/*])"
_BOLD = re.compile(BOLD)
_FENCE_OR_RULE = re.compile(r"^ *+(?:```\w*|(?=[^\n]*---)[-|: ]++)$", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} ([^\n]*[^\s:]):?$", re.MULTILINE)
_UNSTOPPED = re.compile(r"(?<=\w)(?=\n\n\S)")


def flowing(text: str) -> str:
    """A heading or a paragraph that has no stop gets one. Fences, rules and the stars of bold text go."""
    if "**" in text:
        text = _BOLD.sub(r"\g<strong>", text)
    if "\n" in text:
        text = _UNSTOPPED.sub(".", _HEADING.sub(_as_a_lead_in, _FENCE_OR_RULE.sub("", text)))
    return " ".join(text.split())


def _as_a_lead_in(heading: re.Match[str]) -> str:
    return heading[1] if heading[1].endswith((".", "?", "!")) else f"{heading[1]}:"
