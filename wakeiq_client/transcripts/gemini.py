"""Gemini CLI's transcripts. A message's row is written again, with the same id, as its tool calls go on."""

import json
import os
from contextlib import suppress

from wakeiq_client.adapters.base import files_named
from wakeiq_client.adapters.gemini import Gemini, shell_result, without_hook_text
from wakeiq_client.transcripts.reader import Reader, UnknownType
from wakeiq_client.transcripts.stretch import AGENT, PERSON, answered

_NOTICES = ("info", "warning", "error")
_ITS_OWN = (
    "<session_context>",
    "<state_snapshot>",
    "System: Please continue.",
    "System: Potential loop",
    "[System: ",
    "/",
)
_ATTACHED_FILES = "--- Content from referenced files ---"


class GeminiReader(Reader):
    client = "gemini"

    @classmethod
    def recognises(cls, row: dict) -> bool:
        return "sessionId" in row and "projectHash" in row

    def read(self, path: str, most_bytes: float = float("inf")) -> bool:
        """The transcript does not say where it ran. A file beside its folder does."""
        marker = os.path.join(os.path.dirname(os.path.abspath(path)), os.pardir, ".project_root")
        with suppress(OSError), open(marker, encoding="utf-8", errors="replace") as file:
            self.stretch.folder = self.stretch.folder or file.read().strip()
        return super().read(path, most_bytes)

    def take(self, row: dict) -> None:
        if self.recognises(row):
            # A subagent's report is in its parent's transcript too, and is taken from there.
            self.is_subagent = row.get("kind") == "subagent"
            self.stretch.session = "" if self.is_subagent else row["sessionId"]
        elif self.is_subagent or any(name.startswith("$") for name in row):  # changes to the history that it sends
            return
        elif row["type"] == "user":
            self._take_prompt(row)
        elif row["type"] == "gemini":
            self._take_answer(row)
        elif row["type"] not in _NOTICES:
            raise UnknownType(row["type"])

    def _take_prompt(self, row: dict) -> None:
        text = _text(row.get("displayContent") or row["content"])
        # Only with `-p` does the briefing come in front of the prompt.
        self.stretch.is_headless |= text.startswith("<hook_context>")
        typed = without_hook_text(text).partition(_ATTACHED_FILES)[0]
        is_path = typed.startswith("/") and typed.split()[0].count("/") > 1
        if is_path or not typed.startswith(_ITS_OWN):
            # With no key: after a compaction the latest messages are written again, under new ids.
            self.stretch.said(PERSON, typed, row["timestamp"])

    def _take_answer(self, row: dict) -> None:
        # Those that it writes again, or makes up itself, are in parts and name no model.
        is_the_models = isinstance(row["content"], str) or "model" in row
        if is_the_models and not any(turn["key"] == row["id"] for turn in self.stretch.turns[-3:]):
            self.stretch.said(AGENT, _text(row["content"]), row["timestamp"], row["id"])
        for call in row.get("toolCalls", []):
            if not call.get("result"):
                continue
            tool, arguments = call["name"], call["args"]
            told = call["result"][0]["functionResponse"]["response"].get("output", "")
            if tool in Gemini.shell_tools:
                command = shell_result(arguments["command"], without_hook_text(told))
                self.stretch.ran(command.line, command.output, command.exit_status)
            elif tool in Gemini.reading_tools or tool in Gemini.editing_tools:
                for path in files_named(arguments):
                    self.stretch.touched(path, changed=tool in Gemini.editing_tools)
            elif tool == "ask_user" and told.startswith("{"):
                given = json.loads(told)["answers"]
                pairs = [(arguments["questions"][int(place)]["question"], answer) for place, answer in given.items()]
                self.stretch.said(PERSON, answered(pairs), call["timestamp"])
            elif tool == "invoke_agent":
                self.stretch.said(AGENT, _report(told), call["timestamp"], call["id"])


def _text(content: str | list[dict]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content if not part.get("thought"))


def _report(told: str) -> str:
    result = told.partition("\nResult:\n")[2]
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(result)["response"])
    return result
