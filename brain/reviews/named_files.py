"""Which paths a note relies on, and which of a branch's files each means. Plain rules: no database."""

import re
from collections.abc import Collection, Sequence

from contexts import search
from wakeiq.language import paths

_READ_CHARS = 20_000
_MOST = 30
_NEARBY_CHARS = 60
_A_TEST = re.compile(r"(?:^|/)(?:tests?/|__tests__/|spec/|test_)|[_.](?:test|spec)\.\w+$|Tests?\.\w+$")
_GONE = "removed|deleted|dropped|renamed|replaced|moved|merged|folded|consolidated|split"
_GONE_BEFORE = re.compile(
    rf"""\b(?: (?:{_GONE}|remove|delete|removing|deleting|former|no[ ]more)
            (?:[ ](?:the|old|unused|dead|obsolete|legacy|files?|entire|empty))* :?
        | (?:{_GONE}|migrated|extracted)\b[^.\n]{{0,40}}[ ](?:from|out[ ]of)
    ) [\s`*_"'(]* \Z""",
    re.VERBOSE | re.IGNORECASE,
)
_GONE_AFTER = re.compile(
    rf"""[\s`*_"')|:(—–-]* (?:(?:file|is|was|has[ ]been|will[ ]be|can[ ]be|now)[ ])*
    (?: (?:{_GONE}|gone|no[ ]longer[ ]exists)\b(?![ ](?:the|an?|its|`)) | → | -> )""",
    re.VERBOSE | re.IGNORECASE,
)


def is_test(path: str) -> bool:
    return bool(_A_TEST.search(path))


def relied_on(text: str, listed: Sequence[str]) -> list[str]:
    """Not those that the note itself says are gone: their deletion is no news to it."""
    text = text[:_READ_CHARS].replace("\\", "/")
    named = dict.fromkeys([*map(paths.normal_path, listed), *paths.named_paths(text)])
    return [path for path in named if path and not _is_said_to_be_gone(path, text)][:_MOST]


def _is_said_to_be_gone(path: str, text: str) -> bool:
    for match in re.finditer(re.escape(path), text):
        before = text[max(0, match.start() - _NEARBY_CHARS) : match.start()]
        if _GONE_BEFORE.search(before) or _GONE_AFTER.match(text[match.end() : match.end() + _NEARBY_CHARS]):
            return True
    return False


def meant_by(named: str, namesakes: Collection[str]) -> str | None:
    """The whole path, the end of exactly one, or an absolute path that ends in one."""
    if named in namesakes:
        return named
    if named.startswith("/") or named[1:3] == ":/":
        return max((path for path in namesakes if "/" in path and named.endswith(f"/{path}")), key=len, default=None)
    fitting = [path for path in namesakes if path.endswith(f"/{named}")]
    return fitting[0] if len(fitting) == 1 and named in search.terms.spellings(fitting[0]) else None
