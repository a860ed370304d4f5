"""The agent in VS Code."""

import os
import re

from wakeiq_client.adapters.base import Adapter, application_settings, in_home, split_last_line
from wakeiq_client.events import PROMPT, START, STOP, TOOL, Command


class VsCode(Adapter):
    name, title, program = "vscode", "VS Code", "code"
    servers_key = "servers"
    events = {"SessionStart": START, "UserPromptSubmit": PROMPT, "PostToolUse": TOOL, "Stop": STOP}
    shell_tools = ("run_in_terminal",)
    reading_tools = ("read_file",)
    editing_tools = ("create_file", "replace_string_in_file", "insert_edit_into_file", "apply_patch")
    also_runs_hooks_of = ("claude-code", "copilot")

    def folder(self) -> str:
        return os.path.join(application_settings(), "Code", "User")

    def servers_file(self) -> str:
        return os.path.join(self.folder(), "mcp.json")

    def hooks_file(self) -> str:
        return in_home(".copilot", "hooks", "wakeiq.json")

    def hook_entry(self, command: dict, event_name: str) -> dict:
        return self.hook_handler(command)  # it ignores matchers

    def recognises(self, payload: dict) -> bool:
        return "timestamp" in payload  # Claude Code sends none

    def command(self, payload: dict) -> Command:
        """It names the exit status only after a failure, and only in a terminal with shell integration."""
        line, told = payload["tool_input"]["command"], payload["tool_response"]
        output, last_line = split_last_line(told)
        ending = re.fullmatch(r"Command exited with code (\d+)", last_line)
        return Command(line, output, int(ending[1])) if ending else Command(line, told, None)
