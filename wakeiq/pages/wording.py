"""Operations word their messages for agents. This rewords one for a person on a page."""

import re

from django.utils.text import capfirst

from wakeiq.api.operations import all_operations
from wakeiq.language import sentences

_FLAG_OR_ARGUMENT = re.compile(r"(?<![\w-])--[a-z]|\b[a-z_]+=(?:true|false|\[)")
_FIELD_PATH = re.compile(r"^`([a-z_]+(?:\[\d+\]|\.[a-z_]+)*)`(?=:| is required)")
_CODE = re.compile(r"`([^`]*)`")


def for_people(message: object) -> str:
    """Without hints on what to call next, field paths or backticks."""
    first, *rest = sentences.split(str(message), is_wrapped=True) or [""]
    kept = [first, *(sentence for sentence in rest if not _is_for_agents(sentence))]
    return _CODE.sub(r"“\1”", " ".join(_FIELD_PATH.sub(_label, sentence) for sentence in kept))


def _is_for_agents(sentence: str) -> bool:
    names_a_tool = any(word in all_operations() for word in re.findall(r"\w+", sentence) if "_" in word)
    return names_a_tool or bool(_FLAG_OR_ARGUMENT.search(sentence))


def _label(path: re.Match[str]) -> str:
    return capfirst(re.findall(r"[a-z_]+", path[1])[-1].replace("_", " "))
