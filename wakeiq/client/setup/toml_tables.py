"""Replace one table of a TOML file, leaving every other character as it was."""

import re
import tomllib
from typing import Any

import tomlkit


def put(text: str, parent: str, name: str, table: dict[str, Any] | None) -> str:
    """None removes it. Raises ValueError unless the result reads as the original with that one change.

    tomlkit's own editing can move the keys that follow a dotted key into the new table.
    """
    expected = tomllib.loads(text)
    if expected.setdefault(parent, {}).pop(name, None) == table:
        return text
    # A table runs to its last setting; the comments after that belong to what follows.
    own = rf"""{parent}\s*\.\s*["']?{name}["']?\s*"""
    settings = r"(?:(?:[ \t]*(?:#[^\r\n]*)?\r?\n)*[ \t]*[^\s#\[].*\n?)*"
    text = re.sub(rf"^(?:\r?\n)?[ \t]*\[\s*{own}[.\]].*\n?{settings}|^{own}[.=].*\n?", "", text, flags=re.MULTILINE)
    if table:
        expected[parent][name] = table
        added = "\n" * (bool(text) + (text[-1:] not in ("", "\n"))) + tomlkit.dumps({parent: {name: table}})
        text += added.replace("\n", "\r\n") if "\r\n" in text else added
    if {parent: {}} | tomllib.loads(text) != expected:
        raise ValueError(f"its `{parent}` is written in a form that cannot be edited safely")
    return text
