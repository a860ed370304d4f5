"""Gemini CLI."""

import os
import re

from wakeiq.client.adapters.base import HOOK_TIMEOUT_SECONDS, Adapter, in_home, split_last_line
from wakeiq.client.events import COMMAND, PROMPT, START, Command

_REPORT_LINE = r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)"


class Gemini(Adapter):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    server_options = ("trust", "timeout", "includeTools", "excludeTools")
    events = {"SessionStart": START, "BeforeAgent": PROMPT, "AfterTool": COMMAND}
    shell_tools = ("run_shell_command",)

    def folder(self) -> str:
        return os.path.join(os.environ.get("GEMINI_CLI_HOME") or in_home(), ".gemini")

    def servers_file(self) -> str:
        return os.path.join(self.folder(), "settings.json")

    def hooks_file(self) -> str:
        return self.servers_file()

    def bridge_entry(self, command: list[str]) -> dict:
        return {"command": command[0], "args": command[1:]}

    def hook_handler(self, command: str) -> dict:
        return super().hook_handler(command) | {"timeout": HOOK_TIMEOUT_SECONDS * 1000}

    def recognises(self, payload: dict) -> bool:
        return payload["hook_event_name"] in ("BeforeAgent", "AfterTool")

    def prompt(self, payload: dict) -> str:
        """With `-p`, what hooks added at the start comes back in front of the prompt."""
        text = super().prompt(payload)
        return text.partition("</hook_context>")[2].strip() if text.startswith("<hook_context>") else text

    def command(self, payload: dict) -> Command:
        """What the model is told: the output, and then a line for each fact about the process."""
        told = payload["tool_response"]["llmContent"]
        output = told.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
        facts = {}
        for _ in range(4):
            before, last_line = split_last_line(output)
            if not (fact := re.fullmatch(_REPORT_LINE, last_line)) or fact[1] in facts:
                break
            output, facts[fact[1]] = before, fact[2]
        exit_code = facts.get("Exit Code", "0")  # left out after a success
        has_ended = output.startswith("Output: ") and "Signal" not in facts and exit_code.isdigit()
        exit_status = int(exit_code) if has_ended else None
        return Command(payload["tool_input"]["command"], output.removeprefix("Output: "), exit_status)
