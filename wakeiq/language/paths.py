"""The files that a text names."""

import re

_WORD = re.compile(r"[\w@.+/\\-]{3,300}")
_FILE_NAME = re.compile(r"[\w@.+-]*\.[A-Za-z][A-Za-z0-9]{0,11}|(?:Make|Docker|Gem|Proc|Just)file")
_MOST = 100


def normal_path(path: str) -> str:
    return path.strip().replace("\\", "/").removeprefix("./")


def named_paths(text: str) -> list[str]:
    """Whatever is spelled like a file's path or name. Only a repository can tell `config.py` from `os.path`."""
    found: dict[str, None] = {}
    for word in _WORD.findall(text):
        if "." in word or word.endswith("file"):
            path = normal_path(word.rstrip(".")).removeprefix("@")
            if not path.startswith("//") and _FILE_NAME.fullmatch(path.rpartition("/")[2]):
                found[path] = None
    return list(found)[:_MOST]


def endings(path: str) -> list[str]:
    """The ways to name a file, longest first: `a/b/c.py`, `b/c.py` and `c.py`."""
    parts = normal_path(path).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
