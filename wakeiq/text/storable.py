"""Make a value from outside fit to be stored or sent on."""

import re
from collections.abc import Mapping
from typing import Any

from wakeiq import limits
from wakeiq.errors import TOO_DEEP, Refused
from wakeiq_client.shared import MASK, is_labelled_secret, mask

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_DEEPEST = limits.METADATA_LEVELS + 4


def storable(value: Any, kinds: set[str] | None, depth: int = 0) -> Any:
    """Drop what no database stores, and mask credentials where `kinds` collects them."""
    if isinstance(value, str):
        if not value.isascii() or "\x00" in value:
            value = _UNSTORABLE.sub(lambda found: "" if found[0] == "\x00" else "\ufffd", value)
        if kinds is not None:
            value, found_kinds = mask(value)
            kinds |= found_kinds
        return value
    if depth > _DEEPEST:
        raise Refused(TOO_DEEP)
    if isinstance(value, list):
        return [storable(item, kinds, depth + 1) for item in value]
    if isinstance(value, Mapping):
        if kinds is not None and (secret := [key for key, item in value.items() if is_labelled_secret(key, item)]):
            value = {**value, **dict.fromkeys(secret, MASK)}
            kinds.add("secret value")
        return {storable(key, kinds): storable(item, kinds, depth + 1) for key, item in value.items()}
    return value
