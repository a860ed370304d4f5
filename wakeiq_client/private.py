"""What a person wraps in <private>…</private> is never kept or sent."""

import re

# A tag that stands alone in backticks is only mentioned.
_TAG = re.compile(r"(?!(?<=`)</?private>`)<(/?)private\s?>", re.IGNORECASE)


def without_private(text: str) -> str:
    """A part that is never closed runs to the end. Parts may be nested."""
    kept, start, depth = [], 0, 0
    for tag in _TAG.finditer(text):
        if not tag[1]:
            if not depth:
                kept.append(text[start : tag.start()])
            depth += 1
        elif depth:
            depth, start = depth - 1, tag.end()
    return "".join(kept) if depth else "".join(kept) + text[start:]
