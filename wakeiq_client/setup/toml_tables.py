"""Replace one table of a TOML file, leaving every other line as it was."""

import re
import tomllib
from typing import Any

import tomlkit

_OUR_LINE = " # added by `wakeiq connect`"


def put(text: str, parent: str, name: str, table: dict[str, Any] | None) -> str:
    """None removes it. Raises ValueError unless the result reads as the original with that one change."""
    expected = tomllib.loads(text)
    siblings = expected.setdefault(parent, {})
    if siblings.pop(name, None) == table:
        return text
    if table:
        siblings[name] = table
    document = tomlkit.parse(text)
    holder = document.get(parent)
    if isinstance(holder, tomlkit.items.InlineTable):
        document[parent] = _inline(siblings)
        text = document.as_string()
    else:
        if holder is not None and isinstance(holder.get(name), tomlkit.items.InlineTable):
            del holder[name]
            text = document.as_string()
        text = _without_table(text, parent, name)
        if table:
            text = _appended(text, {parent: {name: table}})
    if {parent: {}} | tomllib.loads(text) != expected:
        raise ValueError(f"its `{parent}` is written in a form that cannot be edited safely")
    return text


def put_defaults(text: str, settings: dict[str, Any]) -> str:
    """Top-level settings, unless the user has their own. Ours are marked, so that they can be taken out again."""
    theirs = "".join(line for line in text.splitlines(keepends=True) if not line.rstrip().endswith(_OUR_LINE))
    chosen, line_break = tomllib.loads(theirs), "\r\n" if "\r\n" in text else "\n"
    ours = [tomlkit.dumps({name: value}).strip() for name, value in settings.items() if name not in chosen]
    return "".join(line + _OUR_LINE + line_break for line in ours) + theirs


def _inline(values: dict[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update(values)
    return table


def _without_table(text: str, parent: str, name: str) -> str:
    """As text, since tomlkit would take the comments that follow a table away with it."""
    quoted_name = rf"""["']?{name}["']?\s*"""
    full_name = rf"{parent}\s*\.\s*{quoted_name}"
    blank_or_comment = r"[ \t]*(?:#[^\r\n]*)?\r?\n"
    setting = r"[ \t]*[^\s#\[].*\n?"
    settings = rf"(?:(?:{blank_or_comment})*{setting})*"  # the comments after the last belong to what follows
    as_table = rf"^(?:\r?\n)?[ \t]*\[\s*{full_name}[.\]].*\n?{settings}"
    as_dotted_keys = rf"^[ \t]*{full_name}[.=].*\n?"
    text = re.sub(f"{as_table}|{as_dotted_keys}", "", text, flags=re.MULTILINE)

    def without_our_keys(parent_table: re.Match[str]) -> str:
        return re.sub(rf"^[ \t]*{quoted_name}\..*\n?", "", parent_table[0], flags=re.MULTILINE)

    return re.sub(rf"^[ \t]*\[\s*{parent}\s*\].*\n?{settings}", without_our_keys, text, flags=re.MULTILINE)


def _appended(text: str, tables: dict[str, Any]) -> str:
    """At the end, since tomlkit's own insertion can move the keys that follow a dotted key into the new table."""
    added = tomlkit.dumps(tables)
    if text:
        added = f"\n{added}" if text.endswith("\n") else f"\n\n{added}"
    return text + (added.replace("\n", "\r\n") if "\r\n" in text else added)
