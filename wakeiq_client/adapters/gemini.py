"""Gemini CLI."""

import os
import re

from wakeiq_client.adapters.base import HOOK_TIMEOUT_SECONDS, Adapter, in_home, split_last_line
from wakeiq_client.events import PROMPT, START, STOP, TOOL, Command

_REPORT_LINE = r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)"


class Gemini(Adapter):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    resumes_with = "gemini --resume "
    server_options = ("trust", "timeout", "includeTools", "excludeTools")
    events = {"SessionStart": START, "BeforeAgent": PROMPT, "AfterTool": TOOL, "AfterAgent": STOP}
    shell_tools = ("run_shell_command",)
    reading_tools = ("read_file",)
    editing_tools = ("replace", "write_file")
    transcript_patterns = ("tmp/*/chats/session-*.jsonl", "tmp/*/chats/session-*.json")

    def folder(self) -> str:
        return os.path.join(os.environ.get("GEMINI_CLI_HOME") or in_home(), ".gemini")

    def servers_file(self) -> str:
        return os.path.join(self.folder(), "settings.json")

    def hooks_file(self) -> str:
        return self.servers_file()

    def bridge_entry(self, command: list[str]) -> dict:
        return {"command": command[0], "args": command[1:]}

    def hook_handler(self, command: dict) -> dict:
        return super().hook_handler(command) | {"timeout": HOOK_TIMEOUT_SECONDS * 1000}

    def recognises(self, payload: dict) -> bool:
        return payload["hook_event_name"] in ("BeforeAgent", "AfterTool", "AfterAgent")

    def prompt(self, payload: dict) -> str:
        return without_hook_text(payload["prompt"])

    def command(self, payload: dict) -> Command:
        return shell_result(payload["tool_input"]["command"], payload["tool_response"]["llmContent"])

    def answer(self, payload: dict) -> str:
        """`prompt_response` is all that it said in this exchange, run together. The transcript has each message."""
        return "" if self.transcript(payload) else payload.get("prompt_response") or ""

    def is_headless(self, payload: dict) -> bool:
        """Only with `-p` does the briefing come back in front of the prompt."""
        return payload["prompt"].startswith("<hook_context>")


def without_hook_text(text: str) -> str:
    before, *wrapped = text.split("<hook_context>")
    return "".join([before, *(part.partition("</hook_context>")[2] for part in wrapped)]).strip()


def shell_result(line: str, told: str) -> Command:
    """What the model is told: the output, and then a line for each fact about the process."""
    output = told.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    facts = {}
    while True:
        before, last_line = split_last_line(output)
        if not (fact := re.fullmatch(_REPORT_LINE, last_line)) or fact[1] in facts:
            break
        output, facts[fact[1]] = before, fact[2]
    exit_code = facts.get("Exit Code", "0")  # left out after a success
    has_ended = output.startswith("Output: ") and "Signal" not in facts and exit_code.isdigit()
    return Command(line, output.removeprefix("Output: "), int(exit_code) if has_ended else None)
