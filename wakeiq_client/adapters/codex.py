"""Codex. Its events lack a command's exit status and a compaction's summary, which its transcript has."""

import json
import os
import re
from contextlib import suppress

from wakeiq_client.adapters.base import BRIDGE_TIMEOUT_SECONDS, Adapter, in_home
from wakeiq_client.events import COMPACTION, PROMPT, START, STOP, TOOL, Command

_TAIL_BYTES = 2**21
_AFTER_THE_EDITORS_STATE = r"(?m)^## My request(?: for Codex)?:"
_PERSONS_COMMENTS = r"(?ms)^# Diff comments:.*?(?=^# |\Z)"
# A whole element, the tags around an image, or its rule files.
_ITS_OWN = r"(?s)<(\w+[_-][\w-]+|skill)\b[^>]{0,200}>.*</\1>\Z|</?image\b[^>]{0,1000}>\Z|# AGENTS\.md instructions"


class Codex(Adapter):
    name, title, program = "codex", "Codex", "codex"
    resumes_with = "codex resume "
    after_connecting = "Codex runs the hooks once you have trusted them under /hooks."
    manifest_folder = ".codex-plugin"
    servers_key = "mcp_servers"
    headers_key = "http_headers"
    server_defaults = {"startup_timeout_sec": BRIDGE_TIMEOUT_SECONDS}
    # It begins a turn without any server that takes over a second to start, and has no such setting for one server.
    bridge_settings = {"mcp_optional_startup_grace_ms": 10_000}
    server_options = (
        *("enabled", "required", "startup_timeout_sec", "tool_timeout_sec"),
        *("enabled_tools", "disabled_tools", "tools", "default_tools_approval_mode"),
    )
    events = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PostToolUse": TOOL,
        "Stop": STOP,
        "SubagentStop": STOP,
        "PostCompact": COMPACTION,
    }
    editing_tools = ("apply_patch",)
    transcript_patterns = ("*sessions/**/rollout-*.jsonl", "*sessions/**/rollout-*.jsonl.zst")  # archived ones too

    def folder(self) -> str:
        return os.environ.get("CODEX_HOME") or in_home(".codex")

    def servers_file(self) -> str:
        return os.path.join(self.folder(), "config.toml")

    def hooks_file(self) -> str:
        return os.path.join(self.folder(), "hooks.json")

    def bridge_entry(self, command: list[str]) -> dict:
        return {"command": command[0], "args": command[1:]}

    def http_entry(self, url: str) -> dict:
        return {"url": url}

    def recognises(self, payload: dict) -> bool:
        return "turn_id" in payload

    def prompt(self, payload: dict) -> str:
        return "" if is_its_own(payload["prompt"]) else without_editors_state(payload["prompt"])

    def command(self, payload: dict) -> Command:
        exit_status = None
        if call := payload.get("tool_use_id"):
            for row in _last_rows(payload, mentioning=call):
                item = row["payload"].get("item", {})
                if item.get("id") == call:
                    exit_status = item.get("exit_code")
        return Command(payload["tool_input"]["command"], payload["tool_response"], exit_status)

    def is_headless(self, payload: dict) -> bool:
        try:
            with open(self.transcript(payload), "rb") as file:
                return is_headless_header(json.loads(file.readline(_TAIL_BYTES))["payload"])
        except (OSError, ValueError, LookupError):  # only `codex exec` can go without a transcript
            return True

    def summary(self, payload: dict) -> str:
        rows = [row for row in _last_rows(payload, mentioning='"compacted"') if row["type"] == "compacted"]
        message = rows[-1]["payload"].get("message", "") if rows else ""
        # Its first line tells the next model what follows.
        return message.partition("\n")[2] if message.startswith("Another language model") else message


def is_its_own(text: str) -> bool:
    """Whether part of a user message reads as Codex's own. Its events, and older rows, have no other mark of that."""
    text = text.strip()
    return text.startswith(("<", "#")) and "## My request" not in text and bool(re.match(_ITS_OWN, text))


def without_editors_state(text: str) -> str:
    """An editor or the app puts its open files, selection and page before what the person typed."""
    text = text.strip()
    if not (text.startswith(("<", "#")) and (heading := re.search(_AFTER_THE_EDITORS_STATE, text))):
        return text
    comments = re.findall(_PERSONS_COMMENTS, text[: heading.start()])
    return "".join([*comments, text[heading.end() :]]).strip()


def is_headless_header(header: dict) -> bool:
    """`header` is the payload of a transcript's first row."""
    return header.get("originator") == "codex_exec" or header.get("source") in ("exec", "mcp")


def _last_rows(payload: dict, mentioning: str) -> list[dict]:
    """Only the transcript's end is read, so that its size does not matter."""
    try:
        with open(payload.get("transcript_path") or "", "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            lines = file.read().split(b"\n")
    except OSError:  # a session may keep none
        return []
    rows, wanted = [], mentioning.encode()
    for line in lines:
        if wanted in line:
            with suppress(ValueError):  # the first line is cut, and the last may still be being written
                rows.append(json.loads(line))
    return rows
