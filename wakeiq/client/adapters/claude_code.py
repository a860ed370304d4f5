"""Claude Code."""

import os
import re

from wakeiq.client.adapters.base import Adapter, in_home
from wakeiq.client.events import COMMAND, COMPACTION, PROMPT, START, Command


class ClaudeCode(Adapter):
    name, title, program = "claude-code", "Claude Code", "claude"
    events = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PostToolUse": COMMAND,
        "PostToolUseFailure": COMMAND,
        "PostCompact": COMPACTION,
    }

    def folder(self) -> str:
        return os.environ.get("CLAUDE_CONFIG_DIR") or in_home(".claude")

    def servers_file(self) -> str:
        return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or in_home(), ".claude.json")

    def hooks_file(self) -> str:
        return os.path.join(self.folder(), "settings.json")

    def command(self, payload: dict) -> Command | None:
        line = payload["tool_input"]["command"]
        if payload["hook_event_name"] == "PostToolUseFailure":
            error = payload["error"]
            heading = re.match(r"Exit code (\d+)\n?", error)
            return Command(line, error[heading.end() :], int(heading[1])) if heading else Command(line, error, 1)
        response = payload["tool_response"]
        if response.get("interrupted"):
            return None
        return Command(line, f"{response.get('stdout', '')}\n{response.get('stderr', '')}", 0)

    def summary(self, payload: dict) -> str:
        """The model's scratch notes come first, in <analysis>, and then the summary, in <summary>."""
        text = super().summary(payload).strip()
        if text.startswith("<analysis>"):
            text = text.partition("</analysis>")[2].strip() or text
        if "<summary>" in text and text.endswith("</summary>"):
            return text.partition("<summary>")[2].removesuffix("</summary>")
        return text.removeprefix("<summary>")
