"""Cursor."""

import json
import os
import re

from wakeiq_client.adapters.base import HOOK_TIMEOUT_SECONDS, Adapter, application_settings, in_home
from wakeiq_client.events import PROMPT, START, STOP, TOOL, Command


class Cursor(Adapter):
    name, title, program = "cursor", "Cursor", "cursor"
    hooks_preamble = {"version": 1}
    events = {
        "sessionStart": START,
        "beforeSubmitPrompt": PROMPT,
        "postToolUse": TOOL,
        "postToolUseFailure": TOOL,
        "afterAgentResponse": STOP,
    }
    shell_tools = ("Shell",)
    reading_tools = ("Read",)
    editing_tools = ("Write",)
    also_runs_hooks_of = ("claude-code",)

    def folder(self) -> str:
        return in_home(".cursor")

    def servers_file(self) -> str:
        return os.path.join(self.folder(), "mcp.json")

    def hooks_file(self) -> str:
        return os.path.join(self.folder(), "hooks.json")

    def http_entry(self, url: str) -> dict:
        return {"url": url}

    def hook_entry(self, command: dict, event_name: str) -> dict:
        return self.matcher(event_name) | command | {"timeout": HOOK_TIMEOUT_SECONDS}

    def recognises(self, payload: dict) -> bool:
        return "cursor_version" in payload

    def working_folder(self, payload: dict) -> str:
        """Its hooks run in its own settings folder, and only a command's event has a `cwd`."""
        roots = payload.get("workspace_roots")
        if not roots:
            return super().working_folder(payload)
        # A root is the path of a URI, so on Windows it begins as in /c:/.
        return re.sub(r"\A/([A-Za-z]:)(?=/)", lambda drive: drive[1].upper(), roots[0])

    def session(self, payload: dict) -> str:
        return payload.get("conversation_id") or super().session(payload)

    def command(self, payload: dict) -> Command | None:
        line = payload["tool_input"]["command"]
        if payload["hook_event_name"] == "postToolUseFailure":
            was_run = payload.get("failure_type") != "permission_denied"
            return Command(line, payload["error_message"], 1) if was_run else None
        result = json.loads(payload["tool_output"])
        # Its documentation shows `stdout`, and it sends `output`.
        printed = [result[name] for name in ("output", "stdout", "stderr") if result.get(name)]
        return Command(line, "\n".join(printed), result.get("exitCode"))

    def answer(self, payload: dict) -> str:
        return payload["text"]

    def transcript(self, payload: dict) -> str:
        """Its own has no times and no results, so its events are what is kept."""
        return ""

    def histories(self) -> list[tuple[str, str]]:
        editor = os.path.join(application_settings(), "Cursor", "User", "globalStorage")
        return [(editor, "state.vscdb"), (self.folder(), "projects/*/agent-transcripts/**/*.jsonl")]

    def reply(self, payload: dict, text: str) -> dict:
        if payload["hook_event_name"] == "beforeSubmitPrompt":
            return {"continue": True, "additional_context": text}
        return {"additional_context": text}

    def announcement(self, text: str) -> dict:
        return {}
