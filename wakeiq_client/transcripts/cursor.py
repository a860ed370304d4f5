"""Cursor's transcripts. They have no ids and no results of commands, and only some prompts have a time."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from wakeiq_client import local
from wakeiq_client.adapters.base import files_named
from wakeiq_client.transcripts import paths
from wakeiq_client.transcripts.reader import Reader, UnknownType
from wakeiq_client.transcripts.stretch import INTERRUPTION

_TIME = re.compile(r"<timestamp>\w+, (\w+ \d+, \d+, \d+:\d+\s[AP]M) \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)</timestamp>")
_HIDDEN_THINKING = "[REDACTED]"
_EDITING_TOOLS = ("Write", "StrReplace", "ApplyPatch", "Delete")


class CursorReader(Reader):
    client = "cursor"

    @classmethod
    def recognises(cls, row: dict) -> bool:
        return row.get("role") in ("user", "assistant") and isinstance(row.get("message"), dict) and "type" not in row

    def read(self, path: str, most_bytes: float = float("inf")) -> bool:
        if not self.offset:
            self._look_around(Path(path).absolute())
        return super().read(path, most_bytes)

    def _look_around(self, file: Path) -> None:
        self.is_subagent = file.parent.name == "subagents"
        self.stretch.session = file.parent.parent.name if self.is_subagent else file.stem
        self.stretch.began_in(_folder_of(file))
        self.notes["time"] = datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat()

    def take(self, row: dict) -> None:
        if row.get("type") == "turn_ended":
            self.next_prompt_follows = INTERRUPTION if row.get("status") == "aborted" else ""
            return
        role, content = row.get("role") or row["type"], row.get("message", {}).get("content", [])
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        text = "\n\n".join(block["text"] for block in blocks if block["type"] == "text")
        if role == "user":
            self._take_prompt(text)
        elif role == "assistant":
            self._take_answer(text, [block for block in blocks if block["type"] == "tool_use"])
        else:
            raise UnknownType(role)

    def _take_prompt(self, text: str) -> None:
        if found := _TIME.search(text.partition("<user_query>")[0]):
            written = f"{found[1]} {found[2] or '+'}{found[3] or '':0>2}{found[4] or '00'}"
            with suppress(ValueError):  # in another language
                self.notes["time"] = datetime.strptime(written, "%b %d, %Y, %I:%M %p %z").isoformat()
        if not self.is_subagent:
            self.prompt(typed_in(text), self.notes["time"])

    def _take_answer(self, text: str, calls: list[dict]) -> None:
        said = text.strip().removesuffix(_HIDDEN_THINKING)
        if self.is_subagent:
            self.report("" if calls else said, self.notes["time"])
        else:
            self.answer(said, self.notes["time"])
        self.stretch.time = self.notes["time"]
        for call in calls:
            tool, given = call["name"], call["input"]
            if tool == "Shell":
                self.stretch.starts(given["command"], given.get("working_directory") or "")
            elif tool in ("Read", "ReadFile", *_EDITING_TOOLS):
                for path in files_named(given):
                    self.stretch.touched(path, changed=tool in _EDITING_TOOLS, call=given)
            elif tool in ("Grep", "Glob"):
                self.stretch.starts("", given.get("path") or given.get("target_directory") or "")


def typed_in(text: str) -> str:
    """Cursor puts open files, rules and the time around the person's words, and sends some of those alone."""
    if "<user_query>" in text:
        return text.partition("<user_query>")[2].rsplit("</user_query>", 1)[0]
    return "" if text.lstrip().startswith("<") and text.rstrip().endswith(">") else text


def _folder_of(file: Path) -> str:
    """The transcript does not say where it ran. It lies in `projects/FOLDER/agent-transcripts`."""
    project = next((above.parent for above in file.parents if above.name == "agent-transcripts"), None)
    if not project:
        return ""
    trusted = local.read_json(os.path.join(project, ".workspace-trusted")).get("workspacePath")
    return trusted if isinstance(trusted, str) else paths.spelled_as(project.name, _spelling)


def _spelling(name: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", name).strip("-")
