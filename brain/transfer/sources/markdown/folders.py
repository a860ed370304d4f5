"""Which files of a folder or a repository are worth importing, and what kind each is."""

import os
import re
from pathlib import Path

from wakeiq_client.shared import auto_memory

SUFFIXES = (".md", ".markdown", ".mdc")
_RULE_FILE = re.compile(
    r"""(?ix) (?:^|/) (?:
        (?: (?-i: AGENTS | CLAUDE | GEMINI ) | claude\.local | copilot-instructions | [^/]+\.instructions ) \.md
        | [^/]+\.mdc
        | \.(?: cursor | windsurf | cline ) rules
        | (?: \.(?: claude | cursor | windsurf ) /rules | \.clinerules ) /.+\.md
    ) $"""
)
_CHANGELOG = re.compile(
    r"(?i)(?:change[-_]?log|changes|history|news|releases|release[-_]?notes)(?:\.(?:md|markdown|rst|txt))?"
)
_DECISION_FOLDER = re.compile(r"(?i)adrs?|(?:architectur(?:e|al)[-_])?(?:decisions?|decision[-_](?:records?|log))")
_DECISION_NAME = re.compile(r"(?i)adr[-_ ]?\d")
# A record may well be about templates, as 0007-email-templates.md is.
_NO_DECISION = re.compile(
    r"(?i)^_?(?:readme|index)\.|(?:^|(?:\d|adr|decision|record|xx|nn)[-_. ]|^_)template(?!s?-[a-z]{4})"
)
_SPELLED_PATH = re.compile(r"-|[A-Za-z]--")  # from the root, or from a drive
_AGENTS_FOLDERS = (".claude", ".clinerules", ".cursor", ".github", ".windsurf")
_INSTALLED = ("node_modules", "site-packages", "venv", "worktrees")
# In a repository, what lies in these was built, or is another project's or a test's.
_NOT_OWN = ("vendor", "third_party", "target", "dist", "build", "fixtures", "__fixtures__", "testdata")


def is_rule_file(path: Path) -> bool:
    """In lower case, `agents.md` may be a page about agents, unless it lies at the root of a repository."""
    is_at_a_root = path.name.lower() in ("agents.md", "claude.md", "gemini.md") and (path.parent / ".git").exists()
    return is_at_a_root or bool(_RULE_FILE.search(path.as_posix()))


def is_changelog(path: Path) -> bool:
    return bool(_CHANGELOG.fullmatch(path.name))


def decision_folder(path: Path) -> Path | None:
    """Records may be sorted into folders of their own within it."""
    return next((parent for parent in path.parents[:2] if _DECISION_FOLDER.fullmatch(parent.name)), None)


def is_decision(path: Path) -> bool:
    is_named_so = decision_folder(path) or _DECISION_NAME.match(path.name)
    return bool(is_named_so) and path.suffix.lower() in (*SUFFIXES, ".rst") and not is_about_decisions(path)


def is_about_decisions(path: Path) -> bool:
    """Their template or their index."""
    return bool(decision_folder(path) and _NO_DECISION.search(path.name))


def is_readable(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or is_rule_file(path) or is_changelog(path) or is_decision(path)


def is_own_file(path: Path) -> bool:
    """Whether a path within a repository is outside what is hidden, installed, built or borrowed."""
    return not any(part.startswith((".", "/")) or part in (*_INSTALLED, *_NOT_OWN) for part in path.parts[:-1])


def files_in(folder: Path, *, is_code: bool) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        wanted = set(folders).difference(_INSTALLED, _NOT_OWN if is_code else ())
        folders[:] = [name for name in wanted if name[0] != "." or name in _AGENTS_FOLDERS]
        is_agents = not set(Path(parent).relative_to(folder).parts).isdisjoint(_AGENTS_FOLDERS)
        is_wanted = is_rule_file if is_agents else is_readable
        # macOS leaves ._name beside each file that it copies to another disk.
        found += filter(is_wanted, (Path(parent, name) for name in names if not name.startswith("._")))
    return sorted(path for path in found if not path.is_symlink() or _leads_to_markdown_in(folder, path))


def _leads_to_markdown_in(folder: Path, link: Path) -> bool:
    """A link in someone else's repository could point at any file of ours."""
    target = Path(os.path.realpath(link))
    return target.is_relative_to(folder) and target.suffix.lower() in SUFFIXES


def subject_of_memory_folder(folder: Path) -> Path | str:
    """The folder that `-home-me-my-app` stands for, if that is known; else the last word."""
    if folder.name != "memory" or not _SPELLED_PATH.match(spelled := folder.parent.name):
        return ""
    return Path(found) if (found := auto_memory.subject_of(folder)) else spelled.rpartition("-")[2]
