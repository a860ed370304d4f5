"""GitHub Copilot CLI. It shares its hooks folder with VS Code, and each runs every file there."""

import os
import re

from wakeiq.client.adapters.base import Adapter, in_home, split_last_line
from wakeiq.client.events import COMMAND, PROMPT, Command


class Copilot(Adapter):
    name, title, program = "copilot", "Copilot CLI", "copilot"
    server_defaults = {"tools": ["*"]}
    server_options = ("tools", "timeout")
    hooks_preamble = {"version": 1}
    # Its SessionStart comes after the first prompt's event, too late to keep the two from giving the same notes.
    events = {"UserPromptSubmit": PROMPT, "PostToolUse": COMMAND}
    first_prompt_starts_session = True
    also_runs_hooks_of = ("vscode",)

    def folder(self) -> str:
        return os.environ.get("COPILOT_HOME") or in_home(".copilot")

    def is_used(self) -> bool:
        return os.path.isdir(os.path.join(self.folder(), "session-state"))

    def servers_file(self) -> str:
        return os.path.join(self.folder(), "mcp-config.json")

    def hooks_file(self) -> str:
        return os.path.join(self.folder(), "hooks", "wakeiq-copilot.json")

    def hook_entry(self, command: str, event_name: str) -> dict:
        return self.matcher(event_name) | self.hook_handler(command)

    def recognises(self, payload: dict) -> bool:
        # An agent that was started from Copilot's shell inherits the variable, hence the timestamp.
        return "tool_result" in payload or ("COPILOT_CLI" in os.environ and "timestamp" in payload)

    def command(self, payload: dict) -> Command:
        line, told = payload["tool_input"]["command"], payload["tool_result"]["text_result_for_llm"]
        output, last_line = split_last_line(told)
        ending = re.fullmatch(r"<.* with exit code (\d+)>", last_line)
        return Command(line, output, int(ending[1])) if ending else Command(line, told, None)

    def reply(self, payload: dict, text: str) -> dict:
        return {"additionalContext": text}
