"""One adapter for each agent. Nothing outside this package knows one agent from another."""

from wakeiq_client.adapters.base import Adapter
from wakeiq_client.adapters.claude_code import ClaudeCode
from wakeiq_client.adapters.claude_desktop import ClaudeDesktop
from wakeiq_client.adapters.codex import Codex
from wakeiq_client.adapters.copilot import Copilot
from wakeiq_client.adapters.cursor import Cursor
from wakeiq_client.adapters.gemini import Gemini
from wakeiq_client.adapters.opencode import OpenCode
from wakeiq_client.adapters.vscode import VsCode

# The first that recognises an event is taken for its sender, so VS Code, whose sign is the weakest, follows the rest.
_ALL = (ClaudeCode(), Codex(), Gemini(), Copilot(), OpenCode(), Cursor(), VsCode(), ClaudeDesktop())
BY_NAME: dict[str, Adapter] = {adapter.name: adapter for adapter in _ALL}


def sender(payload: dict, installed_for: str | None) -> Adapter:
    """The agent that sent an event. Some run other agents' hooks as well as their own."""
    owner = BY_NAME.get(installed_for or "")
    for adapter in _ALL:
        could_run_it = not owner or adapter is owner or owner.name in adapter.also_runs_hooks_of
        if could_run_it and adapter.recognises(payload):
            return adapter
    return owner or BY_NAME[ClaudeCode.name]
