"""Tell an agent's running commentary ("Let me look at the file") from what it has found or decided."""

import re

_LONGEST_FILLER = 300
_LEAST_BESIDE_AN_ANNOUNCEMENT, _LEAST_ALONE = 70, 20
_SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|\n+| [-–—] ")
_ANNOUNCEMENT = re.compile(r"\b(?:let me|let's|i'll|i will|i need to|i should|i'm going to)\b|^(?:now|next|first)\b")
_REASON = re.compile(r"\b(?:because|since|instead|so that)\b")


def is_filler(text: str) -> bool:
    if len(text) > _LONGEST_FILLER:
        return False
    sentences = _SENTENCE_END.split(text.lower().replace("’", "'"))
    substance = [one for one in sentences if not _ANNOUNCEMENT.search(one) or _REASON.search(one)]
    # In any language, a message that ends in a colon leads into a tool call.
    announces = len(substance) < len(sentences) or text.endswith((":", "："))
    size = len(" ".join(substance).encode())  # in bytes, as one character can be a word
    return size < (_LEAST_BESIDE_AN_ANNOUNCEMENT if announces else _LEAST_ALONE)
