"""Where each client keeps its settings, and in what shape."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NAMES = ("claude-code", "codex", "cursor", "vscode", "gemini", "claude-desktop")


@dataclass(frozen=True)
class Client:
    servers_file: Path
    servers_key: str = "mcpServers"
    # What an entry says besides its address and token, or besides its command. None: it cannot use HTTP.
    http: dict[str, str] | None = field(default_factory=lambda: {"type": "http"})
    stdio: dict[str, str] = field(default_factory=lambda: {"type": "stdio"})
    headers_key: str = "headers"
    hooks_file: Path | None = None
    # Each event, and the tool that it is limited to.
    events: dict[str, str] = field(default_factory=dict)
    nests_hooks: bool = True
    hook_fields: dict[str, Any] = field(default_factory=lambda: {"type": "command", "timeout": 5})
    hooks_preamble: dict[str, Any] = field(default_factory=dict)
    afterwards: str = ""


def named(name: str) -> Client:
    home = Path.home()
    claude, codex = os.environ.get("CLAUDE_CONFIG_DIR"), Path(os.environ.get("CODEX_HOME") or home / ".codex")
    gemini = Path(os.environ.get("GEMINI_CLI_HOME") or home) / ".gemini/settings.json"
    common = {"SessionStart": "", "UserPromptSubmit": "", "PostToolUse": "Bash"}
    return {
        "claude-code": Client(
            Path(claude or home) / ".claude.json",
            hooks_file=Path(claude or home / ".claude") / "settings.json",
            events=common | {"PostToolUseFailure": "Bash", "PostCompact": ""},
        ),
        "codex": Client(
            codex / "config.toml",
            "mcp_servers",
            http={},
            stdio={},
            headers_key="http_headers",
            hooks_file=codex / "hooks.json",
            events=common,
            afterwards="Codex runs the hooks once you have trusted them under /hooks.",
        ),
        "cursor": Client(
            home / ".cursor/mcp.json",
            http={},
            hooks_file=home / ".cursor/hooks.json",
            events={"sessionStart": "", "postToolUse": "Shell"},
            nests_hooks=False,
            hook_fields={"timeout": 5},
            hooks_preamble={"version": 1},
        ),
        "vscode": Client(
            _application_settings() / "Code/User/mcp.json",
            "servers",
            hooks_file=home / ".copilot/hooks/wakeiq.json",
            events={"SessionStart": "", "PostToolUse": ""},
            nests_hooks=False,
        ),
        "gemini": Client(
            gemini,
            stdio={},
            hooks_file=gemini,
            events={"SessionStart": "", "BeforeAgent": "", "AfterTool": "run_shell_command"},
            hook_fields={"type": "command", "timeout": 5000},  # milliseconds here
        ),
        "claude-desktop": Client(_application_settings() / "Claude/claude_desktop_config.json", http=None, stdio={}),
    }[name]


def _application_settings() -> Path:
    systems = {"darwin": Path.home() / "Library/Application Support", "win32": os.environ.get("APPDATA")}
    return Path(systems.get(sys.platform) or os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
