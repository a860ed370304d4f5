"""Read observations out of text, by rules. A wrong one is worse than a missed one, so doubt yields nothing."""

import re

from timeline.block import HEADING
from timeline.extraction import prose, tools
from timeline.extraction.found import Found

_COLOURS = re.compile(r"\x1b\[[\d;?]{0,20}[A-Za-z]")
# Whatever follows one of these came from WakeIQ, and would only be observed again.
_OWN_REPLY = re.compile(r"Recalled from WakeIQ|^Found \d+ context\(s\):|\bctx_[a-z2-7]{12}\b")
_MOST = 500


def extract(text: str, command: str = "") -> list[Found]:
    """With a `command`, the text is its output: only the formats of known tools are read, never prose."""
    lines = _lines(text)
    found, other_lines = tools.read(lines, command)
    if not command and not tools.is_a_test_run(found):  # a failing test quotes code and made-up values
        found += [one for line in dict.fromkeys(other_lines) for one in prose.read(line)]
    return list(dict.fromkeys(found))[:_MOST]


def _lines(text: str) -> list[str]:
    kept, in_block = [], False
    for line in _COLOURS.sub("", text).splitlines():
        if _OWN_REPLY.search(line):
            break
        in_block = HEADING in line or (in_block and line.lstrip().startswith("- "))
        if not in_block and line.strip():
            kept.append(line.rstrip())
    return kept
