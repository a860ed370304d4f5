"""Marks of the lines that an edit wrote. They tell later which edit a line came from, and nothing of what it says."""

import zlib

MOST_LINES = 300  # of one edit
# So many lines share each mark that none can be guessed from it.
MARK_BITS = 20
# Shorter ones, such as `return nil`, are everywhere.
_SHORTEST_LINE = 10
# The arguments of each agent's editing tools.
_NEW = ("new_string", "new_str", "newString", "new_source", "content", "contents", "file_text")
_OLD = ("old_string", "old_str", "oldString")


def mark(line: str) -> int | None:
    """The same whatever its spacing. None for a line that tells nothing."""
    bare = "".join(line.split())
    return zlib.crc32(bare.encode(errors="replace")) % 2**MARK_BITS if len(bare) >= _SHORTEST_LINE else None


def by_call(arguments: dict | str, path: str) -> list[int]:
    """Of the lines that are new in a call of an editing tool. It may hold a patch in OpenAI's form."""
    if isinstance(arguments, str):
        return _marks(_added_by_patch(arguments, path))
    new, old = [], set()
    for edit in arguments.get("edits") or [arguments]:
        new += _lines(edit, _NEW)
        old.update(_marks(_lines(edit, _OLD), most=None))
    new += _added_by_patch(str(arguments.get("input", "")), path)
    return [one for one in _marks(new, most=None) if one not in old][:MOST_LINES]


def _lines(edit: dict, names: tuple[str, ...]) -> list[str]:
    return [line for name in names for line in str(edit.get(name, "")).split("\n")]


def _added_by_patch(patch: str, path: str) -> list[str]:
    added, is_of_the_file = [], False
    for line in patch.split("\n"):
        if line.startswith("*** ") and ": " in line:
            is_of_the_file = line.partition(": ")[2].strip() == path
        elif is_of_the_file and line.startswith("+"):
            added.append(line[1:])
    return added


def _marks(lines: list[str], most: int | None = MOST_LINES) -> list[int]:
    return [one for one in dict.fromkeys(map(mark, lines)) if one is not None][:most]
