"""Gemini CLI's transcripts. A message's row is written again, with the same id, as its tool calls go on."""

import json
import os
from contextlib import suppress

from wakeiq_client.adapters.base import files_named
from wakeiq_client.adapters.gemini import Gemini, shell_result, without_hook_text
from wakeiq_client.git_settings import short_hash
from wakeiq_client.transcripts.reader import SLASH_COMMAND, Reader, UnknownType
from wakeiq_client.transcripts.stretch import INTERRUPTION, REJECTION, answered

_NOTICES = ("info", "warning", "error")
_CANCELLED = "Request cancelled."
# A history that it writes again begins with one of these.
_HISTORY = ("<session_context>", "<state_snapshot>")
_OWN_SHELL = "I ran the following shell command:\n```sh\n"  # after `!`, with the output
_ITS_OWN = (*_HISTORY, _OWN_SHELL, "System: Please continue.", "System: Potential loop", "[System: ")
_MOST_PROMPTS_KNOWN = 200
_ATTACHED_FILES = "--- Content from referenced files ---"


class GeminiReader(Reader):
    client = "gemini"

    @classmethod
    def recognises(cls, row: dict) -> bool:
        return "sessionId" in row and "projectHash" in row

    def read(self, path: str, most_bytes: float = float("inf")) -> bool:
        self._look_beside(path)
        return super().read(path, most_bytes)

    def _look_beside(self, path: str) -> None:
        """The transcript does not say where it ran. A file beside its folder does."""
        marker = os.path.join(os.path.dirname(os.path.abspath(path)), os.pardir, ".project_root")
        self._folder = ""
        with suppress(OSError), open(marker, encoding="utf-8", errors="replace") as file:
            self._folder = file.read().strip()

    def take(self, row: dict) -> None:
        if self.recognises(row):
            # A subagent's report is in its parent's transcript too, and is taken from there.
            self.is_subagent = row.get("kind") == "subagent"
            self.stretch.session = "" if self.is_subagent else row["sessionId"]
            self.stretch.began_in(self._folder)
        elif "$rewindTo" in row:
            self.stretch.rewound += self.exchanges.take_back_from(row["$rewindTo"])
        elif self.is_subagent or any(name.startswith("$") for name in row):  # changes to the history that it sends
            return
        elif row["type"] == "user":
            self._take_prompt(row)
        elif row["type"] == "gemini":
            self._take_answer(row)
        elif row["type"] not in _NOTICES:
            raise UnknownType(row["type"])
        elif row.get("content") == _CANCELLED:
            self.next_prompt_follows = self.next_prompt_follows or INTERRUPTION

    def _take_prompt(self, row: dict) -> None:
        text = _text(row.get("displayContent") or row["content"])
        if text.startswith("<hook_context>"):  # only with `-p` does the briefing come in front of the prompt
            self.stretch.is_headless = True
        typed = without_hook_text(text).partition(_ATTACHED_FILES)[0].strip()
        if typed.startswith(_HISTORY):
            self.notes["is_repeating"] = True
        if not typed or typed.startswith(_ITS_OWN) or SLASH_COMMAND.match(typed):
            return
        # After a compaction the latest messages are written again, under new ids.
        known, digest = self.notes.get("prompts", []), short_hash(typed)[:8]
        if not (self.notes.get("is_repeating") and digest in known):
            self.exchanges.begin(row["id"])
            if self.prompt(typed, row["timestamp"], row["id"]):
                self.notes["prompts"] = [*known, digest][-_MOST_PROMPTS_KNOWN:]

    def _take_answer(self, row: dict) -> None:
        # Those that it writes again, or makes up itself, are in parts and name no model.
        is_the_models = isinstance(row["content"], str) or "model" in row
        self.notes["is_repeating"] = not is_the_models
        is_new = is_the_models and row["id"] != self.notes.get("last_answer")
        if is_new and self.answer(_text(row["content"]), row["timestamp"], row["id"]):
            self.notes["last_answer"] = row["id"]
        for call in row.get("toolCalls", []):
            if call.get("status") == "cancelled":
                self.next_prompt_follows = REJECTION
                self.stretch.was_rejected(call.get("args", {}).get("command", ""))
            elif call.get("result"):
                self._take_call(call)

    def _take_call(self, call: dict) -> None:
        tool, arguments = call["name"], call["args"]
        told = call["result"][0]["functionResponse"]["response"].get("output", "")
        self.stretch.starts(arguments["command"] if tool in Gemini.shell_tools else "", arguments.get("dir_path") or "")
        if tool in Gemini.shell_tools and (error := call["result"][0]["functionResponse"]["response"].get("error")):
            self.stretch.was_refused(arguments["command"], without_hook_text(error))
        elif tool in Gemini.shell_tools:
            command = shell_result(arguments["command"], without_hook_text(told))
            self.stretch.ran(command.line, command.output, command.exit_status)
        elif tool in Gemini.reading_tools or tool in Gemini.editing_tools:
            for path in files_named(arguments):
                self.stretch.touched(path, changed=tool in Gemini.editing_tools, call=arguments)
        elif tool == "ask_user" and told.startswith("{"):
            given = json.loads(told)["answers"]
            pairs = [(arguments["questions"][int(place)]["question"], answer) for place, answer in given.items()]
            self.prompt(answered(pairs), call["timestamp"], call.get("id", ""))
        elif tool == "invoke_agent":
            self.answer(_report(told), call["timestamp"], call["id"])


class OlderGeminiReader(GeminiReader):
    """Earlier versions wrote a chat as one JSON object, whose messages are like today's rows."""

    def read(self, path: str, most_bytes: float = float("inf")) -> bool:
        self._look_beside(path)
        try:
            with open(path, "rb") as file:
                chat = json.load(file)
            messages = list(chat["messages"])
        except (ValueError, LookupError, TypeError, RecursionError):
            self.stretch.problems.append(("line 1", "it is not whole JSON"))
            return True
        self.take_or_report(chat, "its header")
        for number, message in enumerate(messages, 1):
            self.take_or_report(message, f"message {number}")
        return True


def _text(content: str | list[dict]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content if not part.get("thought"))


def _report(told: str) -> str:
    result = told.partition("\nResult:\n")[2]
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(result)["response"])
    return result
