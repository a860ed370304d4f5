"""What a tool wrote for its own use, and nobody would want recalled."""

import json
import re
from contextlib import suppress
from pathlib import Path

from brain.transfer.sources.markdown import blocks, folders
from brain.transfer.sources.markdown.document import Document

_TEMPLATE_FOLDER = re.compile(r"(?i)[\W\d_]*templates?")
# Each of Obsidian's settings files, and its setting that names a folder of templates.
_TEMPLATE_SETTINGS = {"templates.json": "folder", "plugins/templater-obsidian/data.json": "templates_folder"}
_TOOLS_FOLDERS = ("logseq/bak", "logseq/version-files")
_TOOLS_PROPERTIES = ("excalidraw_plugin",)
_UNFILLED = re.compile(r"<%.{0,200}?%>|\{\{ ?(?:date|time|title)\b")
_VIEW = re.compile(r"!\[\[[^\[\]\n]*\.base\b|```(?:dataview|base|query|tasks)")
# What Obsidian's plugins keep in a note: a list of its folder, or a board's settings.
_GENERATED = re.compile(r"(?s)%% Begin (Waypoint|Landmark) %%(?:(?!%%).)*+%% End \1 %%|%% kanban:settings[^%]*+%%")
_WELCOME = "This is your new *vault*."
_PREAMBLE = re.compile(
    r"""(?imx) ^ (?:
        this\ (?:file|document)\ (?:provides|contains|gives)\ (?:guidance|instructions|context)\b
            [^\n]{0,120} \b(?:this\ (?:repository|repo|project|codebase)) \.?
        | @[\w./~-]+                                    # includes another file
    ) [ \t]* $"""
)
_MEMORY_INDEX_LINE = re.compile(r"(?m)^[-*] +\[[^\]\n]*\]\([^)\n]*\.md\).*\n?")


class Scaffolding:
    """Of the folder that is imported. A folder of templates that is itself imported is meant."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._folders = [top / name for name in _TOOLS_FOLDERS]
        for name, setting in _TEMPLATE_SETTINGS.items():
            with suppress(OSError, ValueError, AttributeError):
                if named := json.loads((top / ".obsidian" / name).read_bytes()).get(setting, "").strip("/"):
                    self._folders.append(top / named)

    def has_path(self, path: Path) -> bool:
        within = path.relative_to(self._top).parts[:-1]
        is_template = any(map(_TEMPLATE_FOLDER.fullmatch, within)) or folders.is_about_decisions(path)
        return is_template or any(map(path.is_relative_to, self._folders))


def is_scaffolding(document: Document) -> bool:
    """A drawing, an unfilled template, a page that only shows other notes, or a tool's welcome."""
    if any(name in document.front for name in _TOOLS_PROPERTIES) or document.body.startswith(_WELCOME):
        return True
    if _UNFILLED.search(f"{document.title} {document.written}"):
        return True
    own = without_generated(document)
    is_a_view = own is not document or _VIEW.search(document.body)
    return bool(is_a_view) and not own.has_prose and not own.facts()


def without_generated(document: Document) -> Document:
    body, count = _GENERATED.subn("", document.body)
    return Document(document.path, document.front, body.strip()) if count else document


def without_memory_index(body: str) -> str:
    """MEMORY.md lists the files beside it, and may also hold facts of its own."""
    rest = _MEMORY_INDEX_LINE.sub("", body).strip()
    return rest if re.search(r"(?m)^[^#\s]", rest) else ""


def without_preamble(text: str) -> str:
    """A rule file's section without the sentence that `/init` writes. Nothing if no more than markup is left."""
    rest = _PREAMBLE.sub("", text).strip()
    return rest if re.search(r"\w", blocks.without_comments(rest)) else ""
