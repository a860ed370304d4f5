"""GitHub Copilot CLI. It shares its hooks folder with VS Code, and each runs every file there."""

import json
import os
import re
import sys
from contextlib import suppress

from wakeiq_client.adapters.base import Adapter, in_home, split_last_line
from wakeiq_client.events import PROMPT, STOP, TOOL, Command

_MOST_SHELLS = 2  # between it and its hook
_HEADLESS_OPTIONS = {"-p", "--prompt", "--headless"}
# What the first paragraph of its system prompt says after `-p`, or when the prompt is piped in.
_NO_PERSON = "running in non-interactive mode"


class Copilot(Adapter):
    name, title, program = "copilot", "Copilot CLI", "copilot"
    resumes_with = "copilot --resume="
    manifest_folder = ".plugin"
    server_defaults = {"tools": ["*"]}
    server_options = ("tools", "timeout")
    hooks_preamble = {"version": 1}
    # Its SessionStart may come after the first prompt's event, too late to keep the two from giving the same notes.
    events = {"UserPromptSubmit": PROMPT, "PostToolUse": TOOL, "Stop": STOP}
    reading_tools = ("Read",)
    editing_tools = ("Edit", "Write")
    transcript_patterns = ("session-state/*/events.jsonl",)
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

    def hook_entry(self, command: dict, event_name: str) -> dict:
        return self.matcher(event_name) | self.hook_handler(command)

    def recognises(self, payload: dict) -> bool:
        # An agent that was started from Copilot's shell inherits the variable, hence the timestamp.
        return "tool_result" in payload or ("COPILOT_CLI" in os.environ and "timestamp" in payload)

    def session(self, payload: dict) -> str:
        return payload.get("parent_agent_id") or super().session(payload)

    def prompt(self, payload: dict) -> str:
        return "" if payload["prompt"].lstrip().startswith("<system_notification>") else payload["prompt"]

    def command(self, payload: dict) -> Command:
        return shell_result(payload["tool_input"]["command"], payload["tool_result"]["text_result_for_llm"])

    def is_headless(self, payload: dict) -> bool | None:
        """Its transcript says so only after the first prompt's event, so its process is asked, if there is a `ps`."""
        import subprocess

        try:
            pid, arguments = _own_process()
            return bool(pid) and not (_HEADLESS_OPTIONS.isdisjoint(arguments) and _reads_a_terminal(pid))
        except (OSError, subprocess.CalledProcessError):
            return _headless_by_transcript(self.transcript(payload))

    def transcript(self, payload: dict) -> str:
        """Only Stop names it."""
        own = os.path.join(self.folder(), "session-state", self.session(payload), "events.jsonl")
        return super().transcript(payload) or own

    def reply(self, payload: dict, text: str) -> dict:
        return {"additionalContext": text}

    def announcement(self, text: str) -> dict:
        return {}


def shell_result(line: str, told: str) -> Command:
    output, last_line = split_last_line(told)
    ending = re.fullmatch(r"<.* with exit code (\d+)>", last_line)
    return Command(line, output, int(ending[1])) if ending else Command(line, told, None)


def is_headless_prompt(system_prompt: str) -> bool:
    return _NO_PERSON in system_prompt.partition("\n")[0]


def _headless_by_transcript(path: str) -> bool | None:
    with suppress(OSError, ValueError), open(path, "rb") as file:  # it may be missing, or half written
        for row in (json.loads(line) for line in file if b'"system.message"' in line):
            if row["type"] == "system.message":
                return is_headless_prompt(row["data"]["content"])
    return None


def _own_process() -> tuple[str, list[str]]:
    """The id and the arguments of the nearest Copilot above this process. Empty if there is none."""
    pid = str(os.getppid())
    for _ in range(_MOST_SHELLS + 1):
        parent, *words = _printed("ps", "-ww", "-o", "ppid=,args=", "-p", pid).split()
        if any("copilot" in word for word in words[:2]) and "hook" not in words[:7]:
            return pid, [word.partition("=")[0] for word in words]
        pid = parent
    return "", []


def _reads_a_terminal(pid: str) -> bool:
    if sys.platform == "linux":
        source = os.readlink(f"/proc/{pid}/fd/0")
    else:
        source = _printed("lsof", "-a", "-p", pid, "-d", "0", "-Fn").rpartition("\nn")[2]
    return source.startswith(("/dev/pts/", "/dev/tty"))


def _printed(*command: str) -> str:
    import subprocess

    return os.fsdecode(subprocess.run(command, capture_output=True, check=True).stdout)
