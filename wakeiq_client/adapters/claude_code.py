"""Claude Code."""

import os
import re

from wakeiq_client.adapters.base import Adapter, in_home
from wakeiq_client.events import COMPACTION, PROMPT, START, STOP, TOOL, Command, Event

# What it sends as if the person had typed it: whole messages, and elements beside their words.
_NOTICES = (
    "<task-notification>",
    "<agent-notification>",
    "[Request interrupted",
    "Operation stopped by hook",
    "Caveat: The messages below",
    "Stop hook feedback",
    "The user wants to clarify",
)
_WRAPPER = (
    r"(?s)<(system-reminder|local-command-\w+|command-(?:name|message)|bash-\w+|task-notification|ide_\w+"
    r"|user-prompt-submit-hook)>(?:.*?</\1>|.*)|</?command-args>"
)
# A plan that the person has approved begins the next session, between these.
_BEFORE_A_PLAN = "Implement the following plan:\n"
_AFTER_A_PLAN = r"If you need specific details from before exiting plan mode.*"


class ClaudeCode(Adapter):
    name, title, program = "claude-code", "Claude Code", "claude"
    events = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PostToolUse": TOOL,
        "PostToolUseFailure": TOOL,
        "Stop": STOP,
        "SubagentStop": STOP,
        "PostCompact": COMPACTION,
    }
    reading_tools = ("Read",)
    editing_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    transcripts_pattern = "projects/**/*.jsonl"

    def folder(self) -> str:
        return os.environ.get("CLAUDE_CONFIG_DIR") or in_home(".claude")

    def servers_file(self) -> str:
        return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or in_home(), ".claude.json")

    def hooks_file(self) -> str:
        return os.path.join(self.folder(), "settings.json")

    def hook_entries(self, command: str, event_name: str) -> list[dict]:
        """After an edit, or a command that went well, it need not wait. What the hook adds comes a step later."""
        if event_name != "PostToolUse":
            return super().hook_entries(command, event_name)
        handler = self.hook_handler(command)
        return [
            {"matcher": "|".join(self.reading_tools), "hooks": [handler]},
            {"matcher": "|".join(self.shell_tools + self.editing_tools), "hooks": [handler | {"async": True}]},
        ]

    def prompt(self, payload: dict) -> str:
        return typed(payload["prompt"])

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

    def read(self, payload: dict) -> Event | None:
        """A subagent with no type is the client's own, such as the one that compacts."""
        is_its_own = payload["hook_event_name"] == "SubagentStop" and payload.get("agent_type") == ""
        return None if is_its_own else super().read(payload)

    def is_headless(self, payload: dict) -> bool:
        # The variables may also have come down from another session, in whose shell this runs.
        session = self.session(payload)
        are_its_own = (
            "CLAUDE_PROJECT_DIR" in os.environ and os.environ.get("CLAUDE_CODE_SESSION_ID", session) == session
        )
        return are_its_own and os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    def summary(self, payload: dict) -> str:
        """The model's scratch notes come first, in <analysis>, and then the summary, in <summary>."""
        text = super().summary(payload).strip()
        if text.startswith("<analysis>"):
            text = text.partition("</analysis>")[2].strip() or text
        if "<summary>" in text and text.endswith("</summary>"):
            return text.partition("<summary>")[2].removesuffix("</summary>")
        return text.removeprefix("<summary>")


def typed(text: str) -> str:
    """The person's own words in a message. Of a slash command, those are its arguments."""
    if text.lstrip().startswith(_NOTICES):
        return ""
    if "<" in text:  # else a hook need not compile the pattern
        text = re.sub(_WRAPPER, "", text)
    if text.startswith(_BEFORE_A_PLAN):
        text = re.sub(_AFTER_A_PLAN, "", text.removeprefix(_BEFORE_A_PLAN))
    return text.strip()
