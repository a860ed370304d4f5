"""OpenCode. It has plugins rather than hooks, so ours, opencode.js, runs the hook and makes the events."""

import json
import os

from wakeiq_client.adapters.base import BRIDGE_TIMEOUT_SECONDS, HOOK_TIMEOUT_SECONDS, Adapter, in_home, xdg_config
from wakeiq_client.events import COMPACTION, PROMPT, START, STOP, TOOL, Command


class OpenCode(Adapter):
    name, title, program = "opencode", "OpenCode", "opencode"
    resumes_with = "opencode --session "
    servers_key = "mcp"
    server_defaults = {"timeout": BRIDGE_TIMEOUT_SECONDS * 1000}
    server_options = ("enabled", "timeout")
    uses_plugin = True
    events = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PostToolUse": TOOL,
        "Stop": STOP,
        "PostCompact": COMPACTION,
    }
    shell_tools = ("bash",)
    reading_tools = ("read",)
    editing_tools = ("edit", "multiedit", "write", "apply_patch")

    def folder(self) -> str:
        return os.path.join(xdg_config(), "opencode")

    def servers_file(self) -> str:
        """It reads both, and makes the one with comments by itself. Ours must stay in one place."""
        plain, with_comments = (os.path.join(self.folder(), name) for name in ("opencode.json", "opencode.jsonc"))
        return with_comments if os.path.exists(with_comments) and not os.path.exists(plain) else plain

    def hooks_file(self) -> str:
        return os.path.join(self.folder(), "plugins", "wakeiq.js")

    def bridge_entry(self, command: list[str]) -> dict:
        return {"type": "local", "command": command}

    def bridge_arguments(self, entry: dict) -> list[str]:
        return entry.get("command", [])

    def http_entry(self, url: str) -> dict:
        return {"type": "remote", "url": url}

    def plugin(self, command: list[str]) -> str:
        with open(os.path.join(os.path.dirname(__file__), "opencode.js"), encoding="utf-8") as file:
            source = file.read()
        tools = [*self.shell_tools, *self.reading_tools, *self.editing_tools]
        hook = {"command": command, "tools": tools, "timeout": HOOK_TIMEOUT_SECONDS * 1000}
        return (
            f"// Written by `wakeiq connect opencode`, which replaces it.\nconst HOOK = {json.dumps(hook)};\n\n{source}"
        )

    def command(self, payload: dict) -> Command:
        return Command(payload["tool_input"]["command"], payload["output"], payload.get("exit_status"))

    def is_headless(self, payload: dict) -> bool:
        return bool(payload.get("is_headless"))

    def histories(self) -> list[tuple[str, str]]:
        data = os.environ.get("XDG_DATA_HOME") or in_home(".local", "share")
        return [(os.path.join(data, "opencode"), "opencode*.db")]

    def reply(self, payload: dict, text: str) -> dict:
        return {"text": text}
