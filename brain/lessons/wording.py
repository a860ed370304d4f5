"""Put failures into words. What a tool printed only ever appears as a quotation."""

import re
from collections import Counter
from collections.abc import Sequence

from brain.lessons.models import Failure
from wakeiq.api.replies import clip, one_line
from wakeiq_client.shared import attempts, guards

_ERROR_CHARS = 200
_COMMAND_CHARS = 110
_MOST_COMPARED = 8
_MOST_LEFT_OUT = 0.5
_WORD = re.compile(r"[\w-]+(?:\.[\w-]+)*")
_PATH = re.compile(r"^[^-].*(?:/|\.[a-z]{1,4}'?$)")
_NUMBER = re.compile(r"[a-f]*\d[0-9a-f]*")
_LOCATION = re.compile(r"^(?:\S+:\d+(?::\d+)?:? +(?:error (?=[A-Z]))?|\d+:\d+ +error +|error: )")
# What is left of a path, or of a list, whose parts differed.
_RAGGED_GAP = re.compile(r"…(?:\W{0,6}?…)+")


def quoted(error: str, most_chars: int = _ERROR_CHARS) -> str:
    text = guards.without_unsafe_advice(one_line(error))
    return f"“{clip(re.sub('[“”]', chr(34), text), most_chars)}”"


def as_code(command: str) -> str:
    return f"`{clip(one_line(command).replace('`', chr(39)), _COMMAND_CHARS)}`"


def without_location(error: str) -> str:
    return _LOCATION.sub("", error)


def error_in_general(error: str, others: Sequence[str]) -> str:
    """With `…` for the words that most of the others lack, unless little would be left."""
    words = set(_WORD.findall(error))
    particular = _particular(words, others)
    return error if len(particular) > _MOST_LEFT_OUT * len(words) else leaving_out(particular, error)


def particulars_of(command: str, others: Sequence[str] = ()) -> set[str]:
    """Its numbers, hashes and parts of paths that most of the others lack."""
    operands = command.split()[1:]
    parts = {word for operand in operands if _PATH.search(operand) for word in _WORD.findall(operand)}
    parts |= {operand for operand in operands if _NUMBER.fullmatch(operand)}
    return _particular(parts, others)


def leaving_out(words: set[str], text: str) -> str:
    return _RAGGED_GAP.sub("…", _WORD.sub(lambda word: "…" if word[0] in words else word[0], text))


def remedy(failure: Failure, fix: str) -> str:
    if failure.remedy == attempts.Remedy.INSTEAD:
        return f"Instead, {as_code(fix)} worked."
    changes = [f"edits to {', '.join(map(as_code, failure.files))}"] if failure.files else []
    changes += [as_code(fix)] if fix else []
    return f"It passed after {' and '.join(changes)}."


def _particular(words: set[str], others: Sequence[str]) -> set[str]:
    compared = others[:_MOST_COMPARED]
    counts = Counter(word for other in compared for word in set(_WORD.findall(other)))
    return {word for word in words if 2 * counts[word] <= len(compared)}
