"""Claude Code."""

import os
import re

from wakeiq_client.adapters.base import Adapter, in_home
from wakeiq_client.events import COMPACTION, PROMPT, START, STOP, TOOL, Command, Event

# How the messages begin that it sends in the person's place. Its events, and older rows, have no other mark of them.
_NOTICES = (
    "[Request interrupted",
    "[Cross-session ",
    "Another Claude session sent a message",
    "A peer session sent a message",
    "Operation stopped by hook",
    "Caveat: The messages below",
    "Stop hook feedback",
    "The user wants to clarify",
)
_ENVELOPE = r"<(?:[\w-]+-(?:message|notification)|channel)(?<!command-message)[ >]|\[[A-Z -]+NOT USER INPUT\]"
# The elements that it puts beside the person's words. One in backticks, or never closed, is only mentioned.
_WRAPPER = (
    r"(?s)(?<!`)<(system-reminder|system_instruction|local-command-\w+|command-(?:name|message)|bash-\w+"
    r"|task-notification|ide_\w+|user-prompt-submit-hook)>(?:(?!<\1>).)*?</\1>"
    r'|(?<!`)</?command-args>|(?<!`)</?pasted_content id="[^"\n]{0,40}">'
)
# A plan that the person has approved begins the next session, between these.
_BEFORE_A_PLAN = "Implement the following plan:\n"
_AFTER_A_PLAN = r"If you need specific details from before exiting plan mode.*"


class ClaudeCode(Adapter):
    name, title, program = "claude-code", "Claude Code", "claude"
    resumes_with = "claude --resume "
    manifest_folder = ".claude-plugin"
    lists_both_servers = True
    gives_servers_up = True
    events = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PostToolUse": TOOL,
        "PostToolUseFailure": TOOL,
        "Stop": STOP,
        "SubagentStop": STOP,
        "SessionEnd": STOP,  # when it leaves, it may cut the last Stop's hook short
        "PostCompact": COMPACTION,
    }
    shell_tools = ("Bash", "PowerShell")
    reading_tools = ("Read",)
    editing_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    transcript_patterns = ("projects/**/*.jsonl",)

    def folder(self) -> str:
        return os.environ.get("CLAUDE_CONFIG_DIR") or in_home(".claude")

    def servers_file(self) -> str:
        return os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or in_home(), ".claude.json")

    def hooks_file(self) -> str:
        return os.path.join(self.folder(), "settings.json")

    def hook_command(self, words: list[str], *, on_windows: bool) -> dict:
        """On Windows its shell may be Git Bash or PowerShell, which quote differently. With `args` it uses none."""
        return {"command": words[0], "args": words[1:]} if on_windows else super().hook_command(words, on_windows=False)

    def hook_entries(self, command: dict, event_name: str) -> list[dict]:
        """It need not wait after an answer, an edit or a command that went well. What is added comes a step later."""
        handler = self.hook_handler(command)
        if event_name == "Stop":
            return [{"hooks": [handler | {"async": True}]}]
        if event_name != "PostToolUse":
            return super().hook_entries(command, event_name)
        return [
            {"matcher": "|".join(self.reading_tools), "hooks": [handler]},
            {"matcher": "|".join(self.shell_tools + self.editing_tools), "hooks": [handler | {"async": True}]},
        ]

    def prompt(self, payload: dict) -> str:
        return "" if is_notice(payload["prompt"]) else without_wrappers(payload["prompt"])

    def is_pasted(self, payload: dict) -> bool:
        return is_pasted(payload["prompt"])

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


def is_notice(text: str) -> bool:
    """Whether a message reads as one from the client or from another agent."""
    text = text.lstrip()
    if text.startswith(_NOTICES):
        return True
    is_only_mentioned = text.startswith("<") and "</" not in text
    return text.startswith(("<", "[")) and not is_only_mentioned and bool(re.match(_ENVELOPE, text))


def is_pasted(text: str) -> bool:
    """An approved plan counts too: the person sent it, and did not write it."""
    return "</pasted_content" in text or text.startswith(_BEFORE_A_PLAN)


def without_wrappers(text: str) -> str:
    """The person's own words in a message. Of a slash command, those are its arguments."""
    if "<" in text:  # else a hook need not compile the pattern
        text = re.sub(_WRAPPER, "", text)
    if text.startswith(_BEFORE_A_PLAN):
        text = re.sub(_AFTER_A_PLAN, "", text.removeprefix(_BEFORE_A_PLAN))
    return text.strip()
